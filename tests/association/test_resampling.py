"""Splits, permutations and the p-values that they give."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from genlace.association.resampling import Exchange, combine_splits, deal_folds, permutation_p
from genlace.numerics.permutations import permuted_dots, random_orders

cohorts = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 11)), min_size=1, max_size=30)


@given(cohorts)
def test_permutations_keep_strata_and_families(subjects):
    strata, families = np.array(subjects).T
    together = families == families[:, None]
    for order in Exchange.of(strata, families).draw(5, np.random.default_rng(0)):
        assert sorted(order) == list(range(len(subjects)))
        assert (strata[order] == strata).all()
        assert (together[np.ix_(order, order)] == together).all()


def test_every_allowed_permutation_is_equally_likely():
    exchange = Exchange.of(np.zeros(7, int), np.array([0, 0, 1, 1, 2, 3, 4]))
    counts = Counter(map(bytes, exchange.draw(9600, np.random.default_rng(0))))
    assert len(counts) == 2 * 2 * 2 * 6
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@given(cohorts)
def test_folds_keep_families_whole_and_sizes_even(subjects):
    strata, families = np.array(subjects).T
    folds = deal_folds(strata, families, 3, np.random.default_rng(0))
    assert len(set(zip(families, folds, strict=True))) == len(set(families))
    assert np.ptp(np.bincount(folds, minlength=3)) <= np.bincount(families).max()


@pytest.mark.parametrize("count", [3, 300], ids=["direct", "from a table"])
def test_permuted_sums_match_plain_indexing(count):
    rng = np.random.default_rng(0)
    left, right = rng.standard_normal((2, 150, 7), np.float32)
    orders = random_orders(count, 150, rng)
    expected = (left * right[orders]).sum(axis=(1, 2))
    assert permuted_dots(left, right, orders) == pytest.approx(expected, abs=1e-4)


def test_a_tie_lost_to_rounding_is_still_a_hit():
    assert permutation_p(0.1 + 0.2, np.array([0.3, 0.0, 0.0])) == 0.5


@pytest.mark.parametrize("correlation", [-1 / 11, 0, 0.5, 0.9, 1])
def test_combined_splits_hold_their_level_under_any_dependence(correlation):
    covariance = correlation + (1 - correlation) * np.eye(12)
    z = np.random.default_rng(0).multivariate_normal(np.zeros(12), covariance, 2000).T
    p_values = stats.norm.sf(z)
    combined = combine_splits(p_values)
    assert 0 < (combined <= 0.05).mean() <= 0.05
    ranks = np.arange(1, 13)[:, None]
    hommel = (np.sort(p_values, axis=0) * 12 / ranks).min(axis=0) * (1 / ranks).sum()
    assert (combined <= hommel + 1e-12).all()
