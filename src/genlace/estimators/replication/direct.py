"""Test a graph's links in a second cohort, each given the columns that its first test was given."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genlace.association.adjustment import adjust_measures
from genlace.association.null_model import MIN_DEGREES, NullModel
from genlace.association.pairs import PairTests
from genlace.association.streaming import plan_blocks
from genlace.data import Cohort
from genlace.numerics.regression import orthonormal_basis, residuals, standardise
from genlace.numerics.saddlepoint import guard_log_p
from genlace.numerics.tails import log_p_of_correlation, z_of_log_p
from genlace.numerics.types import Floats, Ints


def direct_tests(
    snps: Ints, measures: Sequence[str], given: Sequence[list[str]], cohort: Cohort
) -> PairTests:
    """One test for each link. ``given`` names the cohort's SNPs and measures to hold fixed."""
    adjusted = adjust_measures(cohort.brain, cohort.design)
    columns = pd.DataFrame(
        np.hstack([cohort.genotypes.read(), adjusted]),
        columns=[*cohort.genotypes.variants["id"], *cohort.brain.columns],
    )
    calls = columns.iloc[:, snps].to_numpy()
    pairs = np.stack([calls, columns[list(measures)].to_numpy()], axis=2)
    pairs[np.isnan(pairs).any(axis=2)] = np.nan
    for link, names in enumerate(given):
        held = np.hstack([cohort.design.to_numpy(float), standardise(columns[names].to_numpy())])
        pairs[:, link] = residuals(pairs[:, link], orthonormal_basis(held))

    model, spent = NullModel.fit(cohort, pairs[:, :, 1]), np.array([len(names) for names in given])
    n, (correlation, z, degrees, ratio) = np.zeros(snps.size, int), np.empty((4, snps.size))
    for block in plan_blocks(cohort, np.unique(snps)):
        own = np.flatnonzero(np.isin(snps, block.snps))
        rows, wanted = np.arange(own.size), own[:, None] == np.arange(snps.size)
        tests = model.test(pairs[:, own, 0], block.chromosome, wanted)[rows, own]
        left = np.where(
            tests.degrees - spent[own] < MIN_DEGREES, np.nan, tests.degrees - spent[own]
        )
        n[own], degrees[own], ratio[own] = tests.n, left, tests.spread_ratio
        correlation[own] = np.where(np.isnan(left), np.nan, tests.correlation)
        z[own] = _guarded_z(correlation[own], left, calls[:, own], own, model, block.chromosome)
    return PairTests(n, correlation, z, degrees, ratio)


def _guarded_z(
    correlation: Floats,
    degrees: Floats,
    calls: Floats,
    links: Ints,
    model: NullModel,
    chromosome: str | None,
) -> Floats:
    """The model saw residuals, which hide how rare an allele is, so the tails are checked here."""
    rows = np.ascontiguousarray(calls.T, np.float32)
    counts = model.genotype_counts(rows, np.arange(links.size), links)
    plain = correlation * np.sqrt((degrees + 1) / np.maximum(model.projection.counts[links] - 1, 1))
    log_p = log_p_of_correlation(correlation, degrees)
    log_p = guard_log_p(log_p, plain, counts, model.response(chromosome).atoms, links)
    return np.copysign(z_of_log_p(log_p), correlation)
