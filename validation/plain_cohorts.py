"""Small cohorts of unlinked SNPs, whose every property a check can choose."""

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.io.genotypes import write_plink


def as_genotypes(calls, chromosomes=1, counted="A", other="G"):
    """Subjects s0000... by SNPs rs0..., spread evenly over some chromosomes."""
    subjects, snps = calls.shape
    number = np.arange(snps)
    variants = pd.DataFrame(
        {
            "chromosome": (number * chromosomes // snps + 1).astype(str),
            "position": 1_000 * (number + 1),
            "counted_allele": counted,
            "other_allele": other,
        }
    )
    frame = pd.DataFrame(calls, index=[f"s{row:05}" for row in range(subjects)]).add_prefix("rs")
    return Genotypes.from_frame(frame, variants)


def as_table(values, genotypes, prefix="m"):
    """Columns m0... for the subjects of ``genotypes``."""
    return pd.DataFrame(values, index=genotypes.subjects.rename("IID")).add_prefix(prefix)


def unrelated_calls(rng, subjects, snps, frequencies=(0.1, 0.5)):
    """Calls in Hardy-Weinberg proportions."""
    chances = rng.uniform(*frequencies, snps)
    return sum(rng.random((subjects, snps), np.float32) < chances for _ in range(2)).astype("f4")


def sibling_calls(rng, families, size, snps):
    """Calls of ``size`` full siblings in each family, and each subject's family."""
    parents = rng.random((2, 2, families, 1, snps)) < rng.uniform(0.1, 0.5, snps)
    inherited = np.where(rng.random((2, families, size, snps)) < 0.5, *parents)
    return inherited.sum(axis=0).reshape(-1, snps).astype("f4"), np.arange(families).repeat(size)


def write_cohort(folder, genotypes, brain, covariates=None):
    """Write a cohort's files, and return the options that name them."""
    folder.mkdir(exist_ok=True)
    write_plink(genotypes, folder / "cohort")
    options = {"genotypes": folder / "cohort.bed"}
    for name, table in (("brain", brain), ("covariates", covariates)):
        if table is not None:
            options[name] = folder / f"{name}.tsv"
            table.to_csv(options[name], sep="\t", na_rep="NA")
    return options
