"""Use one extra. `checks.install` runs this in the environment that it has just made."""

import sys
from pathlib import Path

import numpy as np

import genlace

SUBJECTS, COUNTS = ["a", "b", "c"], [0, 1, 2]


def expect_counts(path):
    np.testing.assert_allclose(genlace.read_genotypes(path).to_frame()["rs1"][SUBJECTS], COUNTS)


def vcf():
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *SUBJECTS]
    record = ["1", "100", "rs1", "A", "G", ".", ".", ".", "GT", "0/0", "0/1", "1/1"]
    Path("one.vcf").write_text(f"##fileformat=VCFv4.2\n{'\t'.join(columns)}\n{'\t'.join(record)}\n")
    expect_counts("one.vcf")


def pgen():
    from pgenlib import PgenWriter

    with PgenWriter(b"one.pgen", len(SUBJECTS), variant_ct=1, nonref_flags=False) as writer:
        writer.append_biallelic(np.array(COUNTS, dtype=np.int8))
    Path("one.pvar").write_text("#CHROM\tPOS\tID\tREF\tALT\n1\t100\trs1\tA\tG\n")
    Path("one.psam").write_text("\n".join(["#IID", *SUBJECTS, ""]))
    expect_counts("one.pgen")


def bgen():
    from bgen import BgenWriter

    with BgenWriter("one.bgen", len(SUBJECTS), samples=SUBJECTS) as writer:
        writer.add_variant("rs1", "rs1", "1", 100, ["A", "G"], np.eye(3)[COUNTS])
    expect_counts("one.bgen")


def cluster():
    import dask_jobqueue  # noqa: F401
    from distributed import LocalCluster

    cohort = genlace.simulate.cohort(300, 20)
    expected = genlace.scan(cohort.genotypes, cohort.brain).tables["hits"]
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as workers,
        genlace.compute_on(scheduler=workers.scheduler_address),
    ):
        hits = genlace.scan(cohort.genotypes, cohort.brain).tables["hits"]
    assert len(hits)
    assert hits.equals(expected)


if __name__ == "__main__":
    {"vcf": vcf, "pgen": pgen, "bgen": bgen, "cluster": cluster}[sys.argv[1]]()
