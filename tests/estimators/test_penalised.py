"""Choosing one graph from a penalty path."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genlace import ConvergenceError, InputError, compute_on
from genlace.estimators.graph.penalised import select_graph
from genlace.numerics.methods import SOLVERS

CHAIN = {(0, 1), (1, 2), (2, 3), (3, 4)}


def chain(n, p=5, seed=0):
    """Five linked columns, the first a genotype, and then noise."""
    z = np.random.default_rng(seed).normal(size=(n, p))
    for column in range(1, 5):
        z[:, column] = 0.6 * z[:, column - 1] + 0.8 * z[:, column]
    z[:, 0] = np.digitize(z[:, 0], [0, 1])
    return z, np.arange(p) == 0


def pairs(graph, stronger_than=0.0):
    edges = graph.edges[graph.edges.partial_correlation.abs() > stronger_than]
    return set(zip(edges.source, edges.target, strict=True))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("selection", ["hbic", "ebic", "stability", "fixed"])
def test_every_solver_and_rule_finds_a_chain_in_noise(solver, selection):
    penalty = 0.15 if selection == "fixed" else None
    options = {"solver": solver, "selection": selection, "penalty": penalty, "n_splits": 5}
    graph = select_graph(*chain(1000, 12), **options)
    assert pairs(graph, stronger_than=0.15) == CHAIN
    assert graph.edges.query("target <= 4 and target == source + 1").partial_correlation.gt(0).all()
    if selection == "stability":
        assert graph.edges.stability.between(0.8, 1).all()
        return
    [chosen] = graph.path[graph.path.chosen].itertuples()
    assert (chosen.edges, chosen.penalty) == (len(graph.edges), penalty or graph.penalty)
    assert penalty or getattr(chosen, selection) == graph.path[selection].min()


@pytest.mark.parametrize("correlation", ["unbounded", "pearson"])
def test_the_paper_s_own_steps_and_its_baseline_run(correlation):
    graph = select_graph(
        *chain(60, 80),
        correlation=correlation,
        projection="max-norm",
        selection="fixed",
        penalty=0.3,
    )
    assert pairs(graph) >= CHAIN


def test_the_choice_hardly_depends_on_the_grid():
    """skggm/skggm#110: and every score on the path is returned."""
    coarse, fine = (select_graph(*chain(500), n_penalties=size) for size in (20, 200))
    assert len(pairs(coarse) ^ pairs(fine)) <= 1
    assert len(fine.path) > 5 * len(coarse.path)
    assert np.isfinite(fine.path[["hbic", "ebic"]]).all(axis=None)


def test_a_covariate_explains_away_what_it_causes():
    rng = np.random.default_rng(0)
    age = rng.normal(size=(800, 1))
    values, ordinal = np.hstack([age + rng.normal(size=(800, 6)), age]), np.zeros(7, bool)
    assert len(select_graph(values[:, :6], ordinal[:6]).edges) == 15
    adjusted = select_graph(values, ordinal, n_covariates=1, selection="ebic")
    assert adjusted.edges.empty
    assert adjusted.precision.shape == adjusted.correlation.shape == (6, 6)
    assert "EBIC chose the empty graph" in adjusted.notes[0]


@pytest.mark.parametrize("correlation", ["latent", "pearson"])
def test_sites_explain_away_their_allele_frequencies_and_ratings(correlation):
    rng = np.random.default_rng(0)
    site = rng.integers(0, 6, 1000)
    calls = rng.binomial(2, rng.uniform(0.15, 0.7, (6, 12))[site])
    ratings = np.digitize(rng.normal(size=(1000, 4)) + rng.normal(size=(6, 4))[site], [-1, 0, 1])
    values, ordinal = np.hstack([calls, ratings**3, np.eye(6)[site, 1:]]), np.arange(21) < 16
    options = {"correlation": correlation, "selection": "fixed", "penalty": 0.15}
    assert len(select_graph(values[:, :16], ordinal[:16], **options).edges) > 5
    assert select_graph(values, ordinal, n_covariates=5, **options).edges.empty


@pytest.mark.parametrize("shared", [3, 30])
def test_pairs_with_few_subjects_in_common_make_no_edges_by_chance(shared):
    values, ordinal = chain(1000, 20)
    values[500 + shared :, 5:12] = values[:500, 12:] = np.nan
    assert pairs(select_graph(values, ordinal), stronger_than=0.15) == CHAIN


def test_a_strong_link_stands_on_a_minority_of_the_subjects():
    values, ordinal = chain(1000, 20)
    values[200:, 4] = np.nan
    assert pairs(select_graph(values, ordinal), stronger_than=0.15) == CHAIN


def test_a_choice_at_the_dense_end_is_flagged():
    values = stats.multivariate_normal(cov=[[1, 0.8], [0.8, 1]]).rvs(200, random_state=0)
    assert "smallest penalty" in select_graph(values, np.zeros(2, bool)).notes[0]


def test_failed_fits_are_skipped_and_counted_and_never_shown(monkeypatch):
    """fabian-sp/GGLasso#41: first some fits fail, then all."""
    solve = SOLVERS["glasso"]

    def fail_below(limit):
        def failing(matrix, penalties):
            fits = zip(penalties, solve(matrix, penalties), strict=True)
            return (fit if penalty > limit else None for penalty, fit in fits)

        monkeypatch.setitem(SOLVERS, "glasso", failing)

    fail_below(0.3)
    graph = select_graph(*chain(100))
    assert f"{graph.path.edges.isna().sum()} of {len(graph.path)} fits" in graph.notes[0]
    assert graph.penalty > 0.3 > graph.path.penalty.min()
    with pytest.raises(ConvergenceError, match="No usable graph"):
        select_graph(*chain(100), selection="fixed", penalty=0.1)
    fail_below(np.inf)
    with pytest.raises(ConvergenceError, match="No usable graph"):
        select_graph(*chain(100))


@pytest.mark.parametrize("projection", ["clip", "max-norm"])
def test_clime_has_a_path_on_a_singular_matrix(projection):
    values, ordinal = chain(60, 80)
    values[:, -1] = values[:, -2]
    options = {"projection": projection, "selection": "fixed", "penalty": 0.25}
    assert pairs(select_graph(values, ordinal, solver="clime", **options)) >= CHAIN | {(78, 79)}


def test_stability_survives_tiny_halves_and_ignores_threads():
    values, ordinal = chain(12, 10)
    values[:, 0] = np.arange(12) < 2
    graphs = []
    for threads in (1, 3):
        with compute_on(threads=threads):
            graphs.append(select_graph(values, ordinal, selection="stability", n_splits=10))
    pd.testing.assert_frame_equal(graphs[0].edges, graphs[1].edges, check_exact=True)
    assert np.isfinite(graphs[0].precision.data).all()


@pytest.mark.parametrize(
    "options", [{"selection": "fixed"}, {"penalty": 0.1}, {"selection": "fixed", "penalty": 0.0}]
)
def test_a_penalty_goes_with_the_fixed_rule_only(options):
    with pytest.raises(InputError, match="needs a positive penalty"):
        select_graph(*chain(50), **options)
