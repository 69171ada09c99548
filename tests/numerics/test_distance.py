"""Distance correlation and its tests, against n x n references and simulated independence."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

import genlace
from genlace.errors import InputError
from genlace.numerics.distance_factors import factor_sums, factorise, leave_out, typical_error
from genlace.numerics.distance_features import Centred, Features, block_pairs, exact_sums


def centred(points, unbiased=True):
    """Eq 4, or double centring."""
    n, points = len(points), points.reshape(len(points), -1).astype(float)
    a = cdist(points, points)
    if not unbiased:
        return a - a.mean(0) - a.mean(1)[:, None] + a.mean()
    a = a - (a.sum(0) + a.sum(1)[:, None]) / (n - 2) + a.sum() / ((n - 1) * (n - 2))
    return a * (1 - np.eye(n))


def naive(x, y, unbiased=True):
    seen = ~np.isnan(np.column_stack([x, y])).any(axis=1)
    a, b = centred(x[seen], unbiased), centred(y[seen], unbiased)
    lengths = np.linalg.norm(a), np.linalg.norm(b)
    return np.vdot(a, b) / np.prod(lengths) if min(lengths) > 1e-9 else 0.0


def mixed_columns(n, rng):
    """Calls, rare calls, tied integers and floats, all dependent."""
    hidden = rng.standard_normal(n)
    noisy = hidden + rng.standard_normal((4, n))
    calls = np.digitize(noisy[0], [0, 1.5]), noisy[1] > 1.8
    return np.column_stack([*calls, (2 * noisy[2]).round(), noisy[3] ** 2, np.cos(hidden)])


@pytest.mark.parametrize("n", [5, 37, 421], ids=["tiny", "by product", "by sorting"])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("unbiased", [True, False])
def test_all_pairs_match_the_naive_reference(n, missing, unbiased):
    rng = np.random.default_rng(n)
    x = mixed_columns(n, rng)
    y = x[:, ::-1] + (rng.random(x.shape) < 0.2) * (x[:, ::-1] < 1)
    for side in (x, y):
        side[4:][rng.random(side[4:].shape) < missing] = np.nan
    expected = [[naive(a, b, unbiased) for b in y.T] for a in x.T]
    assert_allclose(genlace.distance_correlation(x, y, unbiased=unbiased), expected, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.float32, float])
def test_agrees_with_the_dcor_package(dtype):
    dcor = pytest.importorskip("dcor")
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.binomial(2, 0.3, 60), rng.integers(0, 120, 60)])
    y = np.column_stack([x[:, 0] + rng.integers(0, 4, 60), abs(x[:, 1] - 60.5)]).astype(dtype)
    left, right = x.astype(float), y.astype(float)
    for options, theirs in [
        ({}, dcor.u_distance_correlation_sqr),
        ({"unbiased": False, "squared": False}, dcor.distance_correlation),
    ]:
        expected = [[theirs(a, b, method="naive") for b in right.T] for a in left.T]
        ours = genlace.distance_correlation(x.astype(dtype), y, **options)
        assert_allclose(ours, expected, rtol=0, atol=1e-9)
        whole = genlace.distance_correlation(x.astype(dtype), y, sets=True, **options)
        assert whole == pytest.approx(theirs(left, right), abs=1e-9)


def test_many_columns_against_themselves():
    rng = np.random.default_rng(2)
    x = np.column_stack([rng.binomial(2, 0.4, (410, 260)), rng.standard_normal((410, 40))])
    found = genlace.distance_correlation(x)
    assert_allclose(found, found.T, atol=1e-12)
    assert_allclose(genlace.distance_correlation(x[:, 260:]), found[260:, 260:], atol=1e-12)
    for j, k in [(0, 259), (258, 299), (261, 298), (299, 299)]:
        assert found[j, k] == pytest.approx(naive(x[:, j], x[:, k]), abs=1e-9)


@given(arrays(float, (12, 2), elements=st.integers(0, 4)), st.permutations(range(12)))
def test_any_small_table_in_any_order(values, order):
    x, y = values.T
    found = genlace.distance_correlation(x[list(order)], y[list(order)])
    assert found == pytest.approx(naive(x, y), abs=1e-9)


@pytest.mark.parametrize("n", [50, 500])
@pytest.mark.parametrize(("scale", "offset"), [(-3, 2), (1, 2**40), (1e-100, 0), (1e100, 0)])
def test_flips_offsets_and_units_change_nothing(n, scale, offset):
    x = (mixed_columns(n, np.random.default_rng(3)) * [1, 1, 1, 64, 64]).round()
    changed = x * scale + offset
    for sets in (False, True):
        expected = genlace.distance_correlation(x[:, :4], x[:, 2:], sets=sets)
        found = genlace.distance_correlation(changed[:, :4], changed[:, 2:], sets=sets)
        assert_allclose(found, expected, atol=1e-9)


def test_constants_give_zero_and_too_few_subjects_nan():
    x = np.column_stack([np.ones(8), np.full(8, 7.3), [1, 5, 2, *[np.nan] * 5]])
    assert_allclose(genlace.distance_correlation(x, np.arange(8)), [0, 0, np.nan])
    assert_allclose(genlace.distance_test(x, np.arange(8)).p_value, [1, 1, np.nan])


def test_frames_are_matched_by_subject_and_keep_their_labels():
    frame = pd.DataFrame(mixed_columns(30, np.random.default_rng(4)), columns=list("abcde"))
    frame = frame.add_prefix("s", axis=0)
    found = genlace.distance_correlation(frame[["a", "c"]], frame.iloc[:2:-1, 3:])
    assert (list(found.index), list(found.columns)) == (["a", "c"], ["d", "e"])
    assert found.loc["c", "e"] == pytest.approx(naive(*frame[["c", "e"]].to_numpy()[3:].T))


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.arange(5), np.arange(6), "5 rows and Y has 6"),
        (np.arange(3), np.arange(3), "at least 4"),
        ([1, 2, 3, np.inf], np.arange(4), "infinite"),
        (list("abcd"), np.arange(4), "not a number"),
        (np.ones((4, 2, 2)), np.arange(4), "3 dimensions"),
    ],
)
def test_bad_input_is_named(x, y, message):
    with pytest.raises(InputError, match=message):
        genlace.distance_correlation(x, y)


@pytest.mark.parametrize("sets", [False, True])
def test_the_observed_statistic_counts_among_the_permutations(sets):
    """neurodata/hyppo#124"""
    x = np.arange(25)
    assert genlace.distance_test(x, x, n_permutations=100, sets=sets).p_value == 1 / 101
    assert genlace.distance_test(x, 0 * x, n_permutations=100, sets=sets).p_value == 1


@pytest.mark.parametrize("snps", [True, False])
def test_pair_p_values_hold_in_the_tail_where_eq_6_does_not(snps):
    rng = np.random.default_rng(5)
    x = rng.binomial(2, rng.uniform(0.05, 0.5, 250), (150, 250)) if snps else rng.random((150, 250))
    y = rng.lognormal(size=(150, 160))
    p = genlace.distance_test(x, y).p_value
    for level in (0.05, 0.001):
        assert 0.4 * level * p.size < (p < level).sum() <= stats.binom.isf(0.001, p.size, level)
    assert (genlace.distance_test(x, y, preset="paper").p_value < 0.001).mean() > 0.008


def test_the_paper_preset_is_eq_6():
    x, y = np.random.default_rng(6).standard_normal((2, 20, 30))
    r, freedom = naive(x, y + x), 20 * 17 / 2 - 1
    expected = stats.t.sf(np.sqrt(freedom) * r / np.sqrt(1 - r**2), freedom)
    found = genlace.distance_test(x, y + x, sets=True, preset="paper")
    assert found == pytest.approx((r, expected), rel=1e-6, abs=0)


def test_the_test_of_sets_is_calibrated_and_finds_a_curve():
    rng, options = np.random.default_rng(7), {"sets": True, "n_permutations": 39}
    draws = rng.standard_t(3, (300, 2, 20, 3))
    p = [genlace.distance_test(*pair, random_state=rng, **options).p_value for pair in draws]
    low, high = stats.binom.interval(0.999, len(p), 0.05)
    assert low <= np.sum(np.less_equal(p, 0.05)) <= high
    x = rng.standard_normal((100, 2))
    assert genlace.distance_test(x, x**2, **options).p_value == 1 / 40


class TestGroups:
    rng = np.random.default_rng(8)
    sizes, blocks = np.array([1, 6, 1, 3]), (slice(0, 70), slice(70, 130), slice(130, 200))
    values = rng.standard_normal((200, 11)) + rng.standard_normal((200, 1))
    values[:, :7] = np.digitize(values[:, :7], [0, 1.5])
    groups = tuple(np.split(values, np.cumsum(sizes)[:-1], axis=1))
    features = Features.of(values, sizes)

    def tiles(self, fill, side):
        out = np.empty((6, 4, 4), np.float32)
        fill(side, side, self.blocks, out)
        return out

    def test_each_pair_of_blocks_holds_its_share_of_the_correlations(self):
        unit = np.array([centred(g) / np.linalg.norm(centred(g)) for g in self.groups])
        found = self.tiles(exact_sums, Centred.of(self.features))
        for tile, (a, b) in zip(found, block_pairs(3), strict=True):
            part = unit[:, self.blocks[a], self.blocks[b]]
            assert_allclose(tile, np.einsum("fij,gij->fg", part, part) * (1 + (a != b)), atol=1e-5)

    def test_factors_come_close_and_know_their_error(self):
        sample = self.rng.permutation(200)
        factors = factorise(self.features, sample)
        exact = self.tiles(exact_sums, Centred.of(self.features))
        assert_allclose(self.tiles(factor_sums, factors).sum(0), exact.sum(0), atol=0.015)
        assert 0 < typical_error(self.features, factors, sample) < 0.01

    def test_both_routes_leave_out_the_same_relatives(self):
        families, unit = np.arange(200) // 10, Centred.of(self.features)
        related = families[:, None] == families
        distances = unit.tile(slice(0, 200), slice(0, 200)) * ~related
        expected = np.einsum("fij,gij->fg", distances, distances, dtype=float)
        exact = self.tiles(partial(exact_sums, families=families), unit)
        assert_allclose(exact.sum(0), expected, atol=1e-5)
        factors = factorise(self.features, np.arange(200))
        sums = self.tiles(factor_sums, factors).sum(0)
        leave_out(factors, factors, np.array(np.triu(related, 1).nonzero()), sums)
        assert_allclose(sums, expected, atol=0.015)

    def test_a_subject_who_lacks_a_feature_adds_nothing_to_it(self):
        values = self.values[:, 7:8].copy()
        values[:20] = np.nan
        found = Centred.of(Features.of(values, np.array([1]))).tile(slice(0, 200), slice(0, 200))[0]
        expected = np.pad(centred(values[20:]), (20, 0))
        assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-6)
