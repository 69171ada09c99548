"""Reading each format beside its library alone, and choosing a few SNPs from very many."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.table import Row
from benchmarks.timing import time_call, time_command
from genlace import read_genotypes

DOSAGE_OF_TYPE = np.array([0, 1, 2, np.nan], np.float32)


def with_bed_reader(path):
    from bed_reader import open_bed

    bed = open_bed(path)
    labels = bed.iid, bed.sid, bed.chromosome, bed.bp_position, bed.allele_1, bed.allele_2
    return labels, bed.read(num_threads=1)


def with_pgenlib(path):
    from pgenlib import PgenReader, PvarReader

    pvar, pgen = PvarReader(bytes(path.with_suffix(".pvar"))), PgenReader(bytes(path))
    fields = pvar.get_variant_id, pvar.get_variant_chrom, pvar.get_variant_pos
    sites = range(pvar.get_variant_ct())
    labels = [list(map(field, sites)) for field in fields]
    labels += [[pvar.get_allele_code(site, allele) for site in sites] for allele in (0, 1)]
    values = np.empty((len(sites), pgen.get_raw_sample_ct()), np.float32)
    pgen.read_dosages_range(0, len(sites), values)
    values[values == -9] = np.nan
    return labels, values.T


def with_cyvcf2(path):
    from cyvcf2 import VCF

    sites = [
        ((site.ID, site.CHROM, site.POS, site.REF, site.ALT), DOSAGE_OF_TYPE.take(site.gt_types))
        for site in VCF(path, gts012=True, strict_gt=True)
    ]
    return sites, np.stack([values for _, values in sites]).T


def with_bgen(path):
    from bgen import BgenReader

    with BgenReader(path) as reader:
        sites = [((s.rsid, s.chrom, s.pos, s.alleles), s.alt_dosage) for s in reader]
    return sites, np.stack([values for _, values in sites]).T


def with_pandas(path):
    table = pd.read_csv(path, sep="\t")
    return table.columns, table.iloc[:, 6:].to_numpy(np.float32)


FORMATS = {
    ".bed": (["--make-bed"], "bed_reader", with_bed_reader),
    ".pgen": (["--make-pgen"], "pgenlib", with_pgenlib),
    ".vcf.gz": (["--export", "vcf", "bgz"], "cyvcf2", with_cyvcf2),
    ".bcf": (["--export", "bcf"], "cyvcf2", with_cyvcf2),
    ".bgen": (["--export", "bgen-1.2", "bits=8"], "bgen", with_bgen),
    ".raw": (["--export", "A"], "pandas", with_pandas),
}


def write_files(folder, subjects, snps):
    """Yield one random cohort in each format that can be read here."""
    plink2 = ["plink2", "--silent", "--threads", "1", "--memory", "1000", "--out"]
    dummy = ["--dummy", str(subjects), str(snps), "0.02", "acgt", "--seed", "1"]
    subprocess.run([*plink2, Path(folder, "source"), *dummy], check=True)
    for suffix, (flags, library, _) in FORMATS.items():
        if find_spec(library):
            source = ["--pfile", Path(folder, "source")]
            subprocess.run([*plink2, Path(folder, "cohort"), *source, *flags], check=True)
            yield suffix, Path(folder, f"cohort{suffix}")


def beside_library(suffix, path):
    _, library, read = FORMATS[suffix]
    ours = time_call(lambda: read_genotypes(path).read(), runs=3)
    alone = time_call(lambda: read(path)[1], library, runs=3)
    same = np.array_equal(ours.answer, alone.answer, equal_nan=True)
    work = f"Open and read {suffix}, 1,000 x 20,000"
    return Row(work, ours, baseline=alone, most_growth=1.3, accuracy="Equal" if same else "UNEQUAL")


def choose_from_a_million(suffix, path):
    script = (
        "import sys, genlace; "
        "snps = [f'snp{number}' for number in range(0, 1_000_000, 2_000)]; "
        "chosen = genlace.select_snps(genlace.read_genotypes(sys.argv[1]), snps=snps); "
        "assert chosen.read().shape == (100, 500)"
    )
    ours = time_command([sys.executable, "-c", script, path], "genlace", runs=1)
    return Row(f"Choose 500 SNPs from {suffix}, 100 x 1,000,000", ours, most_megabytes=1000)


def rows():
    if not shutil.which("plink2"):
        return
    for shape, row in ((1_000, 20_000), beside_library), ((100, 1_000_000), choose_from_a_million):
        with TemporaryDirectory() as folder:
            for suffix, path in write_files(folder, *shape):
                yield row(suffix, path)
