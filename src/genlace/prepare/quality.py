"""Quality control of SNPs, measures and subjects.

Limits are relative to what is usual in the file, so inbred lines, mixed ancestry and sparse arrays
keep their SNPs while a failed assay stands out.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from genlace.data import Cohort, Genotypes, SnpNorms
from genlace.numerics.calls import Tally, tally
from genlace.numerics.regression import orthonormal_basis, standardise
from genlace.numerics.tails import robust_spread
from genlace.numerics.types import Floats, Ints, Mask

FEWEST_OBSERVED = 15
FEWEST_CARRIERS = 5
REASONS = np.array(
    [
        "",
        f"fewer than {FEWEST_OBSERVED} values",
        "constant",
        f"too rare: fewer than {FEWEST_CARRIERS} subjects differ from the rest",
        "low call rate",
        "far from Hardy-Weinberg proportions",
        "did not pass FILTER in the genotype file",
        "same position and alleles as an earlier SNP",
    ],
    dtype=object,
)
_REPEATED = len(REASONS) - 1
_NOT_AUTOSOMES = ("X", "Y", "XY", "MT")
_EXCESS_MISSING = 0.1
_HARDY_WEINBERG_Z = 7.0
_FEWEST_MISCALLED = 20


class Screen(NamedTuple):
    """The verdict on each SNP of a block."""

    fault: Ints
    """A place in `REASONS`; 0 for a SNP that is kept."""
    n: Ints
    allele_frequency: Floats


def is_autosomal(variants: pd.DataFrame) -> Mask:
    """Which SNPs everyone has two copies of. An unknown chromosome counts as one."""
    return ~variants["chromosome"].isin(_NOT_AUTOSOMES).to_numpy()


def snp_norms(counts: Tally, subjects: int) -> SnpNorms:
    """Learn what is usual from a genome-wide sample of SNPs."""
    missing_rate = float(np.median(1 - counts.called / subjects)) if counts.called.size else 0.0
    common = (np.abs(counts.frequency - 0.5) < 0.45) & ~counts.fractional
    if common.sum() < 20:
        return SnpNorms(missing_rate, 0.0, np.inf)
    inbreeding = 1 - counts.heterozygous[common] / _expected_heterozygotes(counts)[common]
    return SnpNorms(missing_rate, float(np.median(inbreeding)), robust_spread(inbreeding))


def too_many_missing(rates: Floats, usual: float, trials: int) -> Mask:
    """Missing rates that exceed the usual one by a tenth, and by more than chance."""
    return rates > usual + max(_EXCESS_MISSING, 5 * np.sqrt(usual * (1 - usual) / trials))


def screen_block(block: Floats, cohort: Cohort, snps: slice | Ints) -> Screen:
    """Judge ``block``, which is ``cohort.genotypes.read(snps)``."""
    counts, subjects = tally(block), len(block)
    uncommon = counts.uncommon
    continuous = cohort.genotypes.continuous[snps]
    uncommon[continuous] = [_uncommon(column) for column in block.T[continuous]]
    miscalled = _miscalled(block, counts, ~counts.fractional & ~continuous, cohort)
    if miscalled.any():
        miscalled &= is_autosomal(cohort.genotypes.variants.iloc[snps])
    faults = [
        counts.called < min(FEWEST_OBSERVED, subjects),
        uncommon == 0,
        uncommon < FEWEST_CARRIERS,
        too_many_missing(1 - counts.called / subjects, cohort.snp_norms.missing_rate, subjects)
        & ~continuous,
        miscalled,
        _failed_filter(cohort.genotypes.variants, snps),
    ]
    return Screen(
        fault=np.select(faults, range(1, len(faults) + 1)),
        n=counts.called.astype(np.int64),
        allele_frequency=np.where(continuous | (counts.called == 0), np.nan, counts.frequency),
    )


def repeated_snps(genotypes: Genotypes) -> Ints:
    """A fault for each SNP that repeats an earlier one's position and alleles, and 0 for others."""
    variants = genotypes.variants
    # Sorting out the few positions that recur costs far less memory than hashing them all.
    ordered = np.sort(variants["position"])
    recurring = variants[variants["position"].isin(ordered[1:][np.diff(ordered) == 0])]
    placed = recurring[(recurring["position"] > 0) & (recurring["counted_allele"] != "")]
    shared = placed[placed.duplicated(["chromosome", "position"], keep=False)]
    alleles = np.sort(shared[["counted_allele", "other_allele"]].to_numpy(dtype=str), axis=1)
    keys = shared[["chromosome", "position"]].assign(first=alleles[:, 0], second=alleles[:, 1])
    faults = np.zeros(len(variants), dtype=np.intp)
    faults[shared.index[keys.duplicated()]] = _REPEATED
    return faults


def screen_measures(measures: Floats) -> Ints:
    """A place in `REASONS` for each measure."""
    observed = len(measures) - np.isnan(measures).sum(axis=0)
    uncommon = np.array([_uncommon(column) for column in measures.T])
    faults = [observed < FEWEST_OBSERVED, uncommon == 0, uncommon < FEWEST_CARRIERS]
    return np.select(faults, [1, 2, 3])


def _failed_filter(variants: pd.DataFrame, snps: slice | Ints) -> Mask:
    marks = variants.get("failed_filter")
    return np.zeros(1, bool) if marks is None else marks.iloc[snps].eq(True).to_numpy()


def _uncommon(column: Floats) -> int:
    counts = np.unique_counts(column[~np.isnan(column)]).counts
    return int(counts.sum() - counts.max(initial=0))


def _expected_heterozygotes(counts: Tally) -> Floats:
    return counts.alleles * (1 - counts.frequency)


def _miscalled(block: Floats, counts: Tally, testable: Mask, cohort: Cohort) -> Mask:
    """SNPs whose heterozygotes neither the file's usual inbreeding nor ancestry can explain."""
    norms = cohort.snp_norms
    if norms.inbreeding > 0.5 or np.isinf(norms.inbreeding_spread):
        return np.zeros(block.shape[1], dtype=bool)
    expected = _expected_heterozygotes(counts)
    spread = np.maximum(norms.inbreeding_spread, np.maximum(counts.called, 1) ** -0.5)
    limit = np.maximum(_HARDY_WEINBERG_Z * spread * expected, _FEWEST_MISCALLED)
    miscalled = testable & (np.abs(counts.heterozygous - expected * (1 - norms.inbreeding)) > limit)
    if miscalled.any() and not cohort.ancestry.columns.empty:
        # Each subject's own allele frequency, from ancestry, predicts fewer heterozygotes.
        suspects = block[:, miscalled].astype(float)
        fitted = orthonormal_basis(cohort.ancestry.to_numpy()).T @ standardise(suspects)
        between = (fitted**2).sum(axis=0) * np.nanvar(suspects, axis=0) / 2
        shortfall = expected[miscalled] - between - counts.heterozygous[miscalled]
        miscalled[miscalled] = np.abs(shortfall) > limit[miscalled]
    return miscalled
