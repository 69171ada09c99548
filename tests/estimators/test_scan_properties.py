"""What must not change a scan's answers, for every statistic."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import genlace
from genlace.estimators.scan.statistics import STATISTICS
from validation.plain_cohorts import unrelated_calls

SEEDS = st.integers(0, 2**32 - 1)
FEW = settings(max_examples=4)
each_statistic = pytest.mark.parametrize("statistic", STATISTICS)


@cache
def cohort():
    """Gaps in all three tables, a skewed measure, a tied one and a strong link."""
    rng = np.random.default_rng(0)
    calls, values = unrelated_calls(rng, 120, 25), rng.standard_normal((120, 4))
    values[:, 0] += calls[:, 0]
    values[:, 1], values[:, 2] = np.exp(values[:, 1]), np.round(values[:, 2])
    tables = calls, values, rng.standard_normal((120, 2))
    for table in tables:
        table[rng.random(table.shape) < 0.02] = np.nan
    return [pd.DataFrame(table).add_prefix("s", axis=0).add_prefix("c") for table in tables]


def scanned(statistic, *tables):
    found = genlace.scan(*tables, statistic=statistic, summary_statistics=True)
    return found.tables["tests"].set_index(["snp", "measure"]).sort_index()


@cache
def original(statistic):
    return scanned(statistic, *cohort())


def assert_same(found, expected):
    assert found.index.equals(expected.index)
    assert_array_equal(found["n"], expected["n"])
    for column in ("correlation", "beta", "standard_error", "neg_log10_p", "allele_frequency"):
        assert_allclose(found[column], expected[column], rtol=1e-3, atol=1e-4, err_msg=column)


@each_statistic
@FEW
@given(seed=SEEDS, threads=st.integers(1, 3))
def test_order_of_subjects_and_columns_and_the_thread_count(statistic, seed, threads):
    rng = np.random.default_rng(seed)
    shuffled = [table.iloc[*map(rng.permutation, table.shape)] for table in cohort()]
    with genlace.compute_on(threads):
        assert_same(scanned(statistic, *shuffled), original(statistic))


@each_statistic
@FEW
@given(flipped=st.sets(st.sampled_from([f"c{number}" for number in range(25)]), min_size=1))
def test_flipping_alleles_flips_only_signs(statistic, flipped):
    calls, *others = cohort()
    found = scanned(statistic, calls.assign(**(2 - calls[list(flipped)])), *others)
    rows = found.index.isin(flipped, level="snp")
    found.loc[rows, ["beta"] if statistic == "distance" else ["beta", "correlation"]] *= -1
    found.loc[rows, "allele_frequency"] = 1 - found["allele_frequency"]
    assert_same(found, original(statistic))


@each_statistic
@FEW
@given(exponent=st.integers(-9, 9), shift=st.floats(-1e3, 1e3))
def test_units_change_only_the_linear_effects(statistic, exponent, shift):
    (calls, *others), scale = cohort(), 10.0**exponent
    found = scanned(statistic, calls, *((table + shift) * scale for table in others))
    found[["beta", "standard_error"]] /= scale if statistic == "linear" else 1
    assert_same(found, original(statistic))


@pytest.mark.parametrize("statistic", ["latent", "distance"])
@FEW
@given(curve=st.sampled_from([np.exp, np.cbrt, np.arctan, lambda values: values**3]))
def test_a_monotone_change_of_the_measures(statistic, curve):
    calls, brain, covariates = cohort()
    assert_same(scanned(statistic, calls, curve(brain), covariates), original(statistic))
