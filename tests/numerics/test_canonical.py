"""The canonical solvers, against general-purpose ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

from genlace.numerics.canonical import Weights, dense_cca, nonnegative_cca, weighted_correlation
from genlace.numerics.sparse_canonical import Profile, Rule, select_against, sparse_cca


def linked(n, p, q, loadings, seed=0):
    """Features x subjects of unit length. Each factor loads on three features of each side."""
    rng = np.random.default_rng(seed)
    x, y = rng.standard_normal((p, n)), rng.standard_normal((q, n))
    for place, loading in enumerate(loadings):
        factor = np.outer([1, 1, -1], loading * rng.standard_normal(n))
        for side in (x, y):
            side[3 * place : 3 * place + 3] += factor
    return [stats.zscore(side, axis=1) / np.sqrt(n) for side in (x, y)]


def solve(x, y, solver=sparse_cca, *, fdr, **options):
    profiles = (Profile(s.astype(np.float32), np.ones(len(s)), np.zeros(len(s))) for s in (x, y))
    cross, spread = (x @ y.T).astype(np.float32), x.shape[1] ** -0.5
    return solver(cross, *profiles, Rule(spread, fdr, signed=True), **options)


def test_dense_weights_solve_the_eigenproblem():
    x, y = linked(100, 7, 6, [1, 0.6])
    xx, xy, yy = x @ x.T, x @ y.T, y @ y.T
    squares, vectors = linalg.eigh(xy @ np.linalg.solve(yy, xy.T), xx)
    for place, pair in enumerate(dense_cca(xx, xy, yy, ridge=0, n_components=3).pairs(), 1):
        assert weighted_correlation(xx, xy, yy, pair) == pytest.approx(np.sqrt(squares[-place]))
        assert_allclose(np.abs(pair.x), np.abs(vectors[:, -place]), atol=1e-9)


def test_non_negative_weights_are_the_best_that_a_bounded_search_finds():
    x, y = linked(100, 5, 4, [1])
    grams = x @ x.T, x @ y.T, y @ y.T
    best = optimize.minimize(
        lambda w: -weighted_correlation(*grams, Weights(w[:5], w[5:])),
        np.ones(9),
        bounds=[(0, None)] * 9,
    )
    found = nonnegative_cca(*grams, ridge=0)
    assert min(found.x.min(), found.y.min()) == 0
    assert weighted_correlation(*grams, found) == pytest.approx(-best.fun, abs=1e-5)


def test_sparse_components_part_two_factors_with_their_signs():
    found = solve(*linked(400, 40, 30, [1.5, 0.8]), fdr=1e-4, n_components=2)
    for side in found:
        signs = np.sign(side * side[[0, 3], [0, 1]])
        assert signs[:6].T.tolist() == [[1, 1, -1, 0, 0, 0], [0, 0, 0, 1, 1, -1]]
        assert not signs[6:].any()
        assert_allclose(np.linalg.norm(side, axis=0), 1)


@pytest.mark.parametrize("fdr", [0.025, 0.3])
def test_selection_against_a_partner_is_benjamini_and_hochbergs(fdr):
    x, y = linked(400, 60, 30, [1, 0.8, 0.6, 0.5, 0.4])
    partners = Weights(*(np.resize([1.0, 1, -1], (len(side), 1)) for side in (x, y)))
    total = partners.y[:, 0] @ y
    r = x @ total / np.linalg.norm(total)
    kept = stats.false_discovery_control(2 * stats.norm.sf(np.abs(r) * np.sqrt(400))) <= fdr
    assert 1 < kept.sum() < 40
    found = solve(x, y, select_against, fdr=fdr, partners=partners).x[:, 0]
    assert_allclose(np.abs(found), np.abs(r * kept) / np.linalg.norm(r * kept), atol=1e-6)
