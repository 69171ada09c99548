"""The latent correlation against loops over subject pairs, SciPy's bivariate normal and brentq."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

from genlace.numerics.kendall import kendall_tau
from genlace.numerics.latent import latent_matrix, null_spread
from genlace.numerics.ranks import midranks
from genlace.parallel import compute_on


def both_above(first, second, rho):
    normal = stats.multivariate_normal(cov=[[1, rho], [rho, 1]], allow_singular=True)
    return normal.cdf([-first, -second])


def naive_pair(x, y, x_ordinal, y_ordinal):
    if y_ordinal and not x_ordinal:
        return naive_pair(y, x, y_ordinal, x_ordinal)

    def prepare(column, ordinal):
        if not ordinal:
            return column, np.sign, [0.0]
        codes = stats.rankdata(column, method="dense", nan_policy="omit") - 1
        seen = codes[~np.isnan(codes)]
        return (
            codes,
            np.positive,
            [stats.norm.isf(np.mean(seen > at)) for at in range(int(seen.max()))],
        )

    (x, x_step, x_cuts), (y, y_step, y_cuts) = prepare(x, x_ordinal), prepare(y, y_ordinal)
    pairs = np.array(list(combinations(np.flatnonzero(~np.isnan(x + y)), 2))).T
    statistic = np.mean(x_step(x[pairs[0]] - x[pairs[1]]) * y_step(y[pairs[0]] - y[pairs[1]]))
    if not x_ordinal:
        return np.sin(np.pi * statistic / 2)
    factor, shrink = (2, 1) if y_ordinal else (4, np.sqrt(0.5))

    def excess(rho):
        cuts = product(x_cuts, y_cuts)
        cells = (both_above(a, b, rho * shrink) - stats.norm.sf([a, b]).prod() for a, b in cuts)
        return factor * sum(cells) - statistic

    if excess(-0.9999) * excess(0.9999) > 0:
        return np.sign(statistic)
    return optimize.brentq(excess, -0.9999, 0.9999, xtol=1e-10)


def mixed_columns(seed, n, missing=0.0):
    """Two to five levels, with gaps, beside tied and skewed measures, at all strengths."""
    rng = np.random.default_rng(seed)
    loadings = np.array([0.98, -0.97, 0.6, -0.3, 0.9, 0.95, -0.7, 0.1])
    z = rng.normal(size=(n, 1)) * loadings + rng.normal(size=(n, 8)) * np.sqrt(1 - loadings**2)
    cuts = [[0.1, 1.0], [-0.2], [-1, -0.3, 0.4, 1.2], [1.3], [-0.6, 0.9]]
    levels = [np.digitize(z[:, index], at) ** 2 for index, at in enumerate(cuts)]
    values = np.column_stack([*levels, np.exp(z[:, 5]), z[:, 6].round(1), z[:, 7].round()])
    values[rng.random(values.shape) < missing] = np.nan
    return values, np.arange(8) < 5


def rare_genotypes(n, p, lowest, seed=0):
    rng = np.random.default_rng(seed)
    return rng.binomial(2, rng.uniform(lowest, 0.5, p), (n, p)).astype(float)


@pytest.mark.parametrize(("seed", "n", "missing"), [(0, 150, 0), (1, 120, 0.15), (2, 25, 0.1)])
def test_every_kind_of_pair_matches_the_naive_estimate(seed, n, missing):
    values, ordinal = mixed_columns(seed, n, missing)
    matrix = latent_matrix(values, ordinal, bounded=False)
    for j, k in combinations(range(len(ordinal)), 2):
        expected = naive_pair(values[:, j], values[:, k], ordinal[j], ordinal[k])
        assert matrix[j, k] == pytest.approx(expected, abs=1e-7 if abs(expected) < 1 else 1e-4)


@pytest.mark.parametrize("rho", [-0.99, -0.93, 0.91, 0.97, 0.995])
def test_strong_pairs_with_close_thresholds_are_exact(rho):
    z = np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], 400)
    values = np.digitize(z, [-0.5, 0.5]).astype(float)
    estimate = latent_matrix(values, np.ones(2, bool))[0, 1]
    assert estimate == pytest.approx(naive_pair(*values.T, True, True), abs=1e-7)


@given(st.integers(0, 2**16), st.integers(0, 70), st.integers(1, 40), st.sampled_from([0, 1, 9]))
def test_tau_matches_the_signs_of_all_subject_pairs(seed, n, p, digits):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, p)).round(digits)
    values[rng.random(values.shape) < rng.choice([0, 0.3], p)] = np.nan
    signs = np.sign(np.subtract(*values[np.array(np.triu_indices(n, k=1))]))
    seen, signs = np.isfinite(signs).astype(float), np.nan_to_num(signs)
    expected = signs.T @ signs / np.maximum(seen.T @ seen, 1)
    np.fill_diagonal(expected, 1)
    assert_allclose(kendall_tau(midranks(values)), expected, atol=1e-14)


@pytest.mark.parametrize("n", [129, 257, 855, 2049, 32_766, 32_767, 70_000])
def test_tau_holds_in_large_cohorts_with_ties_and_gaps(n):
    rng = np.random.default_rng(n)
    values = rng.normal(size=(n, 1)) * [1, -30, 1, -1] + rng.normal(size=(n, 4))
    values[:, 2], values[:, 3] = values[:, 2].round(), np.maximum(values[:, 3].round(2), 0)
    values[rng.random(values.shape) < [0, 0, 0.1, 0.3]] = np.nan
    tau = kendall_tau(midranks(values))
    for pair in combinations(range(4), 2):
        both = values[:, pair][np.isfinite(values[:, pair]).all(axis=1)].T
        size, ties = both.shape[1], [np.unique_counts(column).counts for column in both]
        untied = [1 - np.sum(counts * (counts - 1)) / (size * (size - 1)) for counts in ties]
        expected = stats.kendalltau(*both).statistic * np.sqrt(np.prod(untied))
        assert tau[pair] == pytest.approx(expected, abs=1e-12)


@given(st.integers(0, 2**16), st.integers(2, 60))
def test_order_scale_and_allele_flips_change_nothing_but_signs(seed, n):
    values, ordinal = mixed_columns(seed, n, missing=0.1)
    rng = np.random.default_rng(seed)
    columns, scale = rng.permutation(8), rng.choice([-3.0, 0.5], 8)
    moved = latent_matrix((values * scale + 2)[rng.permutation(n)][:, columns], ordinal[columns])
    expected = latent_matrix(values, ordinal) * np.sign(np.outer(scale, scale))
    assert_allclose(moved, expected[np.ix_(columns, columns)], atol=1e-6)
    assert_array_equal(moved, moved.T)
    assert np.all(np.abs(moved) <= 1)


def test_panels_and_threads_do_not_change_a_pair():
    values = np.hstack([rare_genotypes(60, 300, 0.1), np.random.default_rng(1).random((60, 270))])
    values[:5, [3, 400]] = np.nan
    ordinal, some = np.arange(570) < 300, [3, 7, 280, 299, 300, 400, 569]
    with compute_on(threads=1):
        alone = latent_matrix(values, ordinal)
    with compute_on(threads=3):
        assert_array_equal(latent_matrix(values, ordinal), alone)
    assert_allclose(
        alone[np.ix_(some, some)], latent_matrix(values[:, some], ordinal[some]), atol=1e-8
    )


def test_bounds_stop_rare_variants_from_looking_perfectly_linked():
    values, ordinal = rare_genotypes(197, 300, lowest=0.02), np.ones(300, bool)
    pairs = np.triu_indices(300, k=1)
    assert np.sum(np.abs(latent_matrix(values, ordinal, bounded=False)[pairs]) > 0.9) > 50
    assert np.abs(latent_matrix(values, ordinal)[pairs]).max() < 0.9


def test_bounds_invent_no_link_between_singletons():
    assert_array_equal(latent_matrix(np.eye(200)[:, :3], np.ones(3, bool)), np.eye(3))


def test_pairs_that_say_nothing_get_zero():
    nan = np.nan
    values = np.array([[1, nan, 0, nan], [1, nan, 1, nan], [1, nan, nan, 0], [1, nan, nan, 2]])
    for ordinal in product([False, True], repeat=4):
        assert_array_equal(latent_matrix(values, np.array(ordinal)), np.eye(4))


def test_null_spread_is_the_spread_of_unlinked_pairs():
    n, ordinal = 2000, np.arange(160) < 100
    values = np.hstack([rare_genotypes(n, 100, 0.1), np.random.default_rng(1).random((n, 60))])
    spread = null_spread(values, ordinal)
    z = latent_matrix(values, ordinal) * np.sqrt(n) / np.outer(spread, spread)
    for block in (z[:50, 50:100], z[:100, 100:], z[100:130, 130:]):
        assert block.std() == pytest.approx(1, abs=3.3 / np.sqrt(2 * block.size))
