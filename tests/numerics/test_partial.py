import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from genlace.numerics.fdr import q_values, simes
from genlace.numerics.forward import NONE, select_neighbours
from genlace.numerics.partial import LatentNoise, partial_tests
from genlace.numerics.regression import orthonormal_basis, residuals, standardise


def noise_of(variances):
    return LatentNoise(np.array(variances, float), np.full(len(variances), -1), np.empty((0, 0)))


def left_over(values, given_rows):
    design = np.column_stack([np.ones(values.size), *given_rows])
    return values - design @ np.linalg.lstsq(design, values)[0]


def naive_partial(scores, first, second, others):
    rests = [left_over(scores[column], scores[others]) for column in (first, second)]
    return np.corrcoef(rests)[0, 1]


def many_triples(rng, count, subjects, link=0.7):
    """Rows x, y, hidden in turn, where x and y are independent given hidden."""
    hidden = rng.standard_normal((count, subjects))
    ends = link * hidden + np.sqrt(1 - link**2) * rng.standard_normal((2, count, subjects))
    scores = np.stack([*ends, hidden], axis=1).reshape(-1, subjects)
    columns = np.arange(3 * count).reshape(count, 3)
    return scores, columns[:, :2], columns[:, 2:]


@given(st.integers(0, 10_000), st.integers(0, 5))
def test_partial_correlation_and_slope_equal_least_squares(seed, count):
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((7, 7)) @ rng.standard_normal((7, 60))
    scores[:2][rng.random((2, 60)) < 0.1] = np.nan
    others = np.arange(2, 2 + count)
    found = partial_tests(
        scores, np.array([[0, 1]]), np.append(others, NONE)[None], noise_of([0] * 7)
    )
    both = scores[:, ~np.isnan(scores).any(axis=0)]
    assert found.n[0] == both.shape[1]
    assert found.correlation[0] == pytest.approx(naive_partial(both, 0, 1, others), abs=1e-8)
    design = np.column_stack([both[0], np.ones(both.shape[1]), *both[others]])
    assert found.slope[0] == pytest.approx(np.linalg.lstsq(design, both[1])[0][0], rel=1e-6)


def test_null_z_is_standard_normal():
    scores, pairs, hidden = many_triples(np.random.default_rng(0), 2000, 150)
    z = partial_tests(scores, pairs, hidden, noise_of([0] * len(scores))).z
    assert abs(z.mean()) < 0.1
    assert 0.9 < z.std() < 1.05


def test_a_noisy_stand_in_leaves_no_link_once_its_noise_is_known():
    rng = np.random.default_rng(1)
    scores, pairs, hidden = many_triples(rng, 300, 1000)
    scores[2::3] = np.sqrt(0.7) * scores[2::3] + np.sqrt(0.3) * rng.standard_normal((300, 1000))
    noise = noise_of([0, 0, 0.3] * 300)
    as_measured = partial_tests(scores, pairs, hidden, noise, as_measured=np.ones((300, 1), bool))
    assert as_measured.z.mean() > 5
    assert (np.abs(partial_tests(scores, pairs, hidden, noise).z) > 1.96).mean() < 0.07


@pytest.mark.parametrize("missing", [0.25, 0.7])
def test_gaps_in_what_is_conditioned_on_leave_no_link(missing):
    rng = np.random.default_rng(2)
    scores, pairs, hidden = many_triples(rng, 300, 1000)
    scores[2::3][rng.random((300, 1000)) < missing] = np.nan
    found = partial_tests(scores, pairs, hidden, noise_of([0] * 900))
    assert (found.n == 1000).all() if missing < 0.5 else (found.n < 400).all()
    assert (np.abs(found.z) > 1.96).mean() < 0.08


def test_families_do_not_inflate_z():
    rng = np.random.default_rng(3)
    families = np.arange(100).repeat(4)
    scores = rng.standard_normal((2000, 100))[:, families] + 0.3 * rng.standard_normal((2000, 400))
    arguments = (
        scores,
        np.arange(2000).reshape(-1, 2),
        np.empty((1000, 0), int),
        noise_of([0] * 2000),
    )
    assert partial_tests(*arguments).z.std() > 1.5
    assert partial_tests(*arguments, clusters=families).z.std() < 1.08


def test_a_pair_with_too_few_subjects_is_untested():
    scores = np.random.default_rng(4).standard_normal((2, 40))
    scores[0, 8:] = np.nan
    found = partial_tests(scores, np.array([[0, 1]]), np.empty((1, 0), int), noise_of([0, 0]))
    assert found.n[0] == 8
    assert np.isnan(found.z[0])


@given(st.integers(0, 10_000))
def test_forward_selection_equals_a_loop_over_regressions(seed):
    rng = np.random.default_rng(seed)
    mixing = np.eye(10) + rng.standard_normal((10, 10)) * (rng.random((10, 10)) < 0.2)
    units = standardise((mixing @ rng.standard_normal((10, 80))).T).T / np.sqrt(80)
    groups, hurdle, most = np.arange(10) // 2, 0.08, 3
    (members, _), partial = select_neighbours(
        np.ascontiguousarray(units), np.arange(3), groups, np.array(hurdle), np.full(3, most)
    )
    for target in range(3):
        chosen, rest = [], list(np.flatnonzero(groups != groups[target]))
        while True:
            left = {column: naive_partial(units, target, column, chosen) for column in rest}
            best = max(left, key=lambda column: abs(left[column]))
            if len(chosen) == most or left[best] ** 2 <= hurdle:
                break
            chosen.append(rest.pop(rest.index(best)))
        assert [member for member in members[target] if member != NONE] == chosen
        np.testing.assert_allclose(partial[target, rest], list(left.values()), atol=1e-8)


def test_a_member_that_needs_another_is_left_out_of_the_others_test():
    cause, helper, noise, other = np.random.default_rng(7).standard_normal((4, 2000))
    target = 3 * cause + 0.6 * helper + 0.5 * noise
    units = standardise(np.column_stack([target, cause, helper, other])).T / np.sqrt(2000)
    groups = np.arange(4)
    near, _ = select_neighbours(units.copy(), groups[:1], groups, np.array(0.1), np.array([3]))
    given = near.apart_from(np.zeros(3, int), groups[1:], groups)
    assert given.tolist() == [[NONE, NONE], [1, NONE], [1, 2]]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.integers(0, 20))
def test_q_values_equal_scipy(p, unseen):
    expected = stats.false_discovery_control(p + [1.0] * unseen)[: len(p)]
    np.testing.assert_allclose(q_values(np.array(p), len(p) + unseen), expected, atol=1e-300)


def test_simes_is_uniform_under_the_null_and_skips_gaps():
    rng = np.random.default_rng(5)
    p = np.where(rng.random((9, 4000)) < 0.1, np.nan, rng.random((9, 4000)))
    for combined in simes(p, np.array([0, 1, 1, 0, 1, 1, 0, 1, 1])):
        assert stats.kstest(combined[~np.isnan(combined)], "uniform").pvalue > 0.001


def test_residuals_use_only_the_subjects_that_have_a_column():
    rng = np.random.default_rng(6)
    design, values = rng.standard_normal((50, 3)), rng.standard_normal((50, 2))
    values[:12, 1] = np.nan
    found = residuals(values, orthonormal_basis(design))
    np.testing.assert_allclose(found[:, 0], left_over(values[:, 0], design.T))
    np.testing.assert_allclose(found[12:, 1], left_over(values[12:, 1], design[12:].T), atol=1e-7)
    assert np.isnan(found[:12, 1]).all()
