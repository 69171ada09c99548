"""The scan, from files to a finished result folder.

Peers that test one measure at a time run on a few, and their times are scaled to all.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from bed_reader import open_bed

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_command
from genlace.parallel import spans
from validation.large_cohort import write_large_cohort
from validation.study import SHARED_DATA

SUBJECTS, SNPS, MEASURES = 5_000, 100_000, 264
WORK = "Scan, 5,000 subjects x 100,000 SNPs x 264 measures"


def scan_command(files, out, *more, threads=1, name="genlace", warm=False):
    options = [f"--{option}={path}" for option, path in files.items()]
    run = ["genlace", "scan", *options, *more, "--out", out, "--overwrite", "--quiet"]
    return time_command([*run, "--threads", threads], name, runs=1, threads=threads, warm=warm)


def scan_call(files, out, threads):
    options = {"statistic": "linear", "out": out, "overwrite": True, "threads": threads}
    call = partial(genlace.run, "scan", **files, **options)
    return time_call(call, "one thread", runs=1, threads=threads, warm=False)


def read_and_multiply(bed, snps):
    measures = np.ones((SUBJECTS, MEASURES))
    with open_bed(bed, SUBJECTS, SNPS) as file:
        for span in spans(snps, 2_000):
            file.read(np.s_[:, span], dtype="float64", num_threads=1).T @ measures


def beside_plink(files, folder):
    """plink2 on the first chromosome, which holds the planted link."""
    inputs = "--pheno", files["brain"], "--covar", files["covariates"], "--out", folder / "plink"
    run = ["plink2", "--bfile", files["genotypes"].with_suffix(""), "--chr", 1, *inputs]
    options = "--glm", "hide-covar", "omit-ref", "--threads", 1, "--memory", 2_000
    if not (peer := time_command([*run, *options], "plink2 --glm", runs=1)):
        return peer, ""
    theirs = pd.read_table(folder / "plink.m0.glm.linear", index_col="ID")["T_STAT"]
    best = genlace.load_result(folder / "out").best.set_index("snp").query("measure == 'm0'")
    gap = (best["beta"] / best["standard_error"] - theirs).abs().max()
    return peer.scaled(SNPS / len(theirs), "1 of 22 chromosomes"), f"t within {gap:.0e}"


def unrelated_rows(folder):
    (folder / "tenth").mkdir()
    small = write_large_cohort(folder / "tenth", SUBJECTS, SNPS // 10, MEASURES)
    files = write_large_cohort(folder, SUBJECTS, SNPS, MEASURES)
    options = folder / "out", "--statistic=linear"
    tenth = scan_command(small, *options, name="a tenth of the SNPs", warm=True)
    ours = scan_command(files, *options, name="one thread")
    yield Row(WORK, ours, *beside_plink(files, folder), target=5)
    bare = time_call(
        lambda: read_and_multiply(files["genotypes"], SNPS // 10),
        "reading and float64 product",
        runs=1,
    )
    yield Row(WORK, ours, baseline=bare.scaled(10, "a tenth of the SNPs"), most_growth=2)
    yield Row(WORK, ours, baseline=tenth, most_growth=11)
    two = scan_command(files, *options, threads=2)
    yield Row(f"{WORK}, start-up included", two, ours, target=1.7)
    scan_call(small, folder / "out", threads=1)
    one, two = (scan_call(files, folder / "out", threads) for threads in (1, 2))
    yield Row(f"{WORK}, libraries loaded", two, one, target=1.7)


def mouse_row(folder):
    """GEMMA gets one kinship for free, leaves no chromosome out, and has no covariates to fit."""
    data = SHARED_DATA / "mouse_hs1940"
    files = {"genotypes": data / "mouse_hs1940.bed", "brain": data / "phenotypes.tsv"}
    ours = scan_command(files, folder / "mouse", "--statistic=linear")
    genotypes, traits = (
        genlace.read_genotypes(files["genotypes"]),
        genlace.read_table(files["brain"]),
    )
    # The trait with the median number of subjects stands for all.
    trait = traits[traits.count().sort_values().index[traits.shape[1] // 2]]
    trait.reindex(genotypes.subjects).to_csv(
        folder / "trait", header=False, index=False, na_rep="NA"
    )
    np.savetxt(folder / "kinship", np.cov(np.nan_to_num(genotypes.read(), nan=1)), "%.5f")
    run = ["gemma", "-bfile", data / "mouse_hs1940", "-p", folder / "trait", "-lmm", 1]
    peer = time_command([*run, "-k", folder / "kinship", "-outdir", folder], "GEMMA", runs=1)
    peer = peer and peer.scaled(traits.shape[1], f"1 of {traits.shape[1]} traits")
    return Row("Mixed-model scan of mouse_hs1940, all traits", ours, peer, target=10)


def rows():
    with TemporaryDirectory() as name:
        yield from unrelated_rows(Path(name))
        if SHARED_DATA.is_dir():
            yield mouse_row(Path(name))
