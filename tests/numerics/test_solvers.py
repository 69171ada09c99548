"""Each solver against its optimality conditions and against another program."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.covariance import graphical_lasso
from sklearn.linear_model import Lasso

from genlace.numerics.clime import clime_columns, clime_path
from genlace.numerics.criteria import ebic, gaussian_loss, hbic
from genlace.numerics.glasso import glasso_path, refit_on_support
from genlace.numerics.latent import latent_matrix
from genlace.numerics.maxnorm import nearest_in_max_norm
from genlace.numerics.methods import SOLVERS
from genlace.numerics.nodewise import nodewise_path
from genlace.numerics.pearson import pearson_matrix
from genlace.numerics.precision import Fit
from genlace.numerics.projection import clip_eigenvalues
from genlace.parallel import compute_on

PENALTIES = np.geomspace(0.8, 0.04, 8)


def scores(n, p, seed=0, memory=0.6):
    """Columns that each follow the one before, as SNPs in linkage do."""
    z = np.random.default_rng(seed).normal(size=(n, p))
    for column in range(1, p):
        z[:, column] = memory * z[:, column - 1] + np.sqrt(1 - memory**2) * z[:, column]
    return (z - z.mean(axis=0)) / z.std(axis=0)


def indefinite(p, seed=0, memory=0.6):
    cuts = np.random.default_rng(seed).uniform(0, 1.5, p)
    calls = (scores(40, p, seed, memory) > cuts).astype(float)
    return latent_matrix(calls, np.ones(p, bool), bounded=seed % 2 == 0)


MATRICES = {
    "many subjects": lambda p: pearson_matrix(scores(200, p)),
    "singular": lambda p: pearson_matrix(scores(p // 2, p)),
    "strong linkage": lambda p: pearson_matrix(scores(80, p, memory=0.99)),
    "copies": lambda p: pearson_matrix(np.tile(scores(80, p // 2), 2)),
    "clipped": lambda p: clip_eigenvalues(indefinite(p)),
    "all alike": lambda p: np.full((p, p), 0.5) + np.eye(p) / 2,
    "identity": np.eye,
}


def glasso_violation(matrix, precision, penalty):
    gradient = np.linalg.inv(precision) - matrix
    limit = penalty * (1 - np.eye(len(matrix)))
    breach = np.where(precision, abs(gradient - limit * np.sign(precision)), abs(gradient) - limit)
    return breach.max()


@pytest.mark.parametrize("name", MATRICES)
def test_every_glasso_fit_is_optimal(name):
    matrix = MATRICES[name](150)
    for penalty, fit in zip(PENALTIES, glasso_path(matrix, PENALTIES), strict=True):
        precision = fit.precision.toarray()
        assert_array_equal(precision, precision.T)
        assert glasso_violation(matrix, precision, penalty) < 1e-4
        assert fit.log_determinant == pytest.approx(
            np.log(np.linalg.eigvalsh(precision)).sum(), abs=1e-4
        )


@given(st.integers(0, 2**16), st.integers(1, 25), st.floats(0.01, 1.2))
def test_a_cold_glasso_fit_is_optimal_too(seed, p, penalty):
    matrix = clip_eigenvalues(indefinite(p, seed, memory=0.9))
    [fit] = glasso_path(matrix, np.array([penalty]))
    assert glasso_violation(matrix, fit.precision.toarray(), penalty) < 1e-4


def test_glasso_matches_scikit_learn():
    matrix = MATRICES["many subjects"](20)
    [fit] = glasso_path(matrix, np.array([0.1]))
    expected = graphical_lasso(matrix, 0.1, tol=1e-9, enet_tol=1e-10)[1]
    assert_allclose(fit.precision.toarray(), expected, atol=3e-4)
    assert fit.precision.nnz > 60


@pytest.mark.parametrize(("n", "memory"), [(200, 0.6), (20, 0.6), (80, 0.98)])
def test_nodewise_matches_one_lasso_for_each_node(n, memory):
    data = scores(n, 30, memory=memory)
    fits = nodewise_path(data.T @ data / n, PENALTIES)
    for penalty, fit in zip(PENALTIES[1::3], fits[1::3], strict=True):
        rows = np.eye(30)
        for node, others in enumerate(~np.eye(30, dtype=bool)):
            lasso = Lasso(penalty, fit_intercept=False, tol=1e-12, max_iter=10**6)
            rows[node, others] = -lasso.fit(data[:, others], data[:, node]).coef_
            rows[node] /= np.mean(data[:, node] * (data @ rows[node]))
        expected = (rows + rows.T) / 2
        assert_allclose(fit.precision.toarray(), expected, atol=1e-3 * expected.max())


@pytest.mark.parametrize("noise", [1e-4, 3e-3, 1e-2])
def test_a_cold_nodewise_fit_copes_with_near_duplicates(noise):
    data = np.tile(scores(60, 10, memory=0.9), 4)
    matrix = pearson_matrix(data + np.random.default_rng(0).normal(0, noise, data.shape))
    [cold] = nodewise_path(matrix, np.array([0.02]))
    warm = nodewise_path(matrix, np.geomspace(1, 0.02, 30))[-1]
    # The weights of copies are not unique, but each regression's error is.
    assert_allclose(cold.precision.diagonal(), warm.precision.diagonal(), rtol=2e-3)


def highs_column(matrix, node, penalty):
    unit, signed = np.eye(len(matrix))[node], np.hstack([matrix, -matrix])
    bounds = np.concatenate([penalty + unit, penalty - unit])
    return optimize.linprog(np.ones(2 * len(matrix)), np.vstack([signed, -signed]), bounds)


@pytest.mark.parametrize("name", MATRICES)
def test_clime_matches_highs_column_by_column(name):
    matrix, penalties = MATRICES[name](16), np.array([1.5, 0.7, 0.5, 0.3, 0.1, 0.01])
    for penalty, columns in zip(penalties, clime_columns(matrix, penalties), strict=True):
        answers = [highs_column(matrix, node, penalty) for node in range(16)]
        if columns is None:
            assert any(not answer.success or answer.fun > 1e5 for answer in answers)
            break
        assert_allclose(abs(columns).sum(axis=1), [answer.fun for answer in answers], atol=1e-6)
        assert np.abs(columns @ matrix - np.eye(16)).max() < penalty + 1e-7


def test_clime_keeps_the_smaller_of_two_mirrored_entries():
    matrix, penalty = MATRICES["many subjects"](30), np.array([0.08])
    columns = clime_columns(matrix, penalty)[0].toarray()
    precision = clime_path(matrix, penalty)[0].precision.toarray()
    assert_array_equal(precision, precision.T)
    assert_array_equal(abs(precision), np.minimum(abs(columns), abs(columns.T)))


@pytest.mark.parametrize("solver", SOLVERS)
def test_paths_ignore_threads_and_follow_the_order_and_signs_of_columns(solver):
    matrix, rng = MATRICES["many subjects"](140), np.random.default_rng(0)
    order, signs = rng.permutation(140), rng.choice([-1, 1], 140)

    def move(square):
        return (square * np.outer(signs, signs))[np.ix_(order, order)]

    def solve(square, threads):
        with compute_on(threads=threads):
            return list(SOLVERS[solver](square, PENALTIES[:5]))[-1].precision.toarray()

    assert_array_equal(solve(matrix, 1), solve(matrix, 3))
    assert_allclose(solve(move(matrix), 1), move(solve(matrix, 1)), atol=3e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@given(seed=st.integers(0, 2**16))
def test_the_largest_correlation_as_penalty_leaves_no_edge(solver, seed):
    matrix = pearson_matrix(scores(50, 8, seed, memory=0))
    [fit] = SOLVERS[solver](matrix, np.abs(matrix - np.eye(8)).max(keepdims=True)[0])
    assert fit.precision.nnz == 8


def test_refit_is_the_maximum_likelihood_on_its_edges():
    matrix = MATRICES["singular"](40)
    ring = np.roll(np.eye(40), 1, axis=1) + np.roll(np.eye(40), 3, axis=1)
    support = ring + ring.T + np.eye(40) > 0
    precision = refit_on_support(matrix, sparse.csr_array(support)).precision.toarray()
    assert_array_equal(precision != 0, support)
    assert_allclose(np.linalg.inv(precision)[support], matrix[support], atol=1e-4)


def test_refit_copes_with_strong_linkage():
    matrix = pearson_matrix(scores(80, 60, memory=0.999)) + 0.01 * np.eye(60)
    apart = np.abs(np.subtract.outer(range(60), range(60)))
    precision = refit_on_support(matrix, sparse.csr_array(apart < 4)).precision.toarray()
    assert_allclose(np.linalg.inv(precision)[apart < 4], matrix[apart < 4], atol=1e-3)


def test_a_graph_denser_than_its_data_has_no_refit():
    assert refit_on_support(MATRICES["singular"](20), sparse.csr_array(np.ones((20, 20)))) is None


@pytest.mark.parametrize(
    ("n", "expected_hbic", "expected_ebic"), [(50, 2.8704, 2.9626), (500, 2.8444, 2.8572)]
)
def test_criteria_equal_a_calculation_by_hand(n, expected_hbic, expected_ebic):
    """skggm/skggm#138: the criteria scale with the subjects, not the variables."""
    matrix = np.array([[1, 0.6, 0.1], [0.6, 1, 0.2], [0.1, 0.2, 1]])
    precision = np.array([[2, -0.5, 0], [-0.5, 1, 0], [0, 0, 1]])
    fit = Fit(sparse.csr_array(precision), np.log(1.75))
    loss = gaussian_loss(matrix, fit)
    assert loss == pytest.approx(3.4 - np.log(1.75))
    assert hbic(loss, 1, n, 3) == pytest.approx(expected_hbic, abs=1e-4)
    assert ebic(loss, 1, n, 3) == pytest.approx(expected_ebic, abs=1e-4)


@given(st.integers(0, 2**16), st.integers(3, 40))
def test_projections_are_semidefinite_and_max_norm_is_the_nearer(seed, p):
    matrix = indefinite(p, seed)
    clipped, nearest = clip_eigenvalues(matrix), nearest_in_max_norm(matrix)
    assert_array_equal(clipped.diagonal(), 1)
    for projected in (clipped, nearest):
        assert_array_equal(projected, projected.T)
        assert np.linalg.eigvalsh(projected)[0] > -1e-9
    assert np.abs(nearest - matrix).max() <= np.abs(clipped - matrix).max()


@pytest.mark.parametrize("seed", [0, 1])
def test_max_norm_reaches_a_convex_solver_s_optimum(seed):
    cvxpy = pytest.importorskip("cvxpy")
    matrix, nearest = indefinite(30, seed), cvxpy.Variable((30, 30), PSD=True)
    optimum = cvxpy.Problem(cvxpy.Minimize(cvxpy.max(cvxpy.abs(nearest - matrix)))).solve(
        "CLARABEL"
    )
    assert optimum > 0.02
    assert np.abs(nearest_in_max_norm(matrix) - matrix).max() == pytest.approx(optimum, abs=1e-3)


def test_pearson_uses_the_subjects_that_have_both():
    values = scores(30, 6)
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    both = ~np.isnan(values[:, [1, 4]]).any(axis=1)
    assert pearson_matrix(values)[1, 4] == pytest.approx(np.corrcoef(values[both].T)[1, 4])
