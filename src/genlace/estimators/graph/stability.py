"""Stability selection: keep the edges that are among the strongest in most half-samples."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from genlace.association.resampling import deal_folds
from genlace.errors import ConvergenceError
from genlace.estimators.graph.pipeline import Pipeline, edge_table, with_ridge
from genlace.numerics.criteria import count_edges
from genlace.numerics.glasso import refit_on_support
from genlace.numerics.precision import Fit
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks

_STABLE_SHARE = 0.8
_VARIABLES_PER_FALSE_EDGE = 20


class StableGraph(NamedTuple):
    """The stable edges, with the likeliest precision matrix that has only them."""

    fit: Fit
    edges: pd.DataFrame
    penalty: float
    """The median at which the half-samples stopped."""
    note: str


def select_stable(
    pipeline: Pipeline, values: Floats, matrix: Floats, clusters: Ints, n_splits: int, seed: int
) -> StableGraph:
    """Fit both halves of each split. ``matrix`` is the whole cohort's, as the solver takes it."""
    rng, strata = np.random.default_rng(seed), np.zeros(len(values), dtype=int)
    splits = [deal_folds(strata, clusters, 2, rng) for _ in range(n_splits)]
    halves = [np.flatnonzero(folds == half) for folds in splits for half in range(2)]
    select = partial(_strongest_edges, pipeline, values)
    chosen = pd.concat(map_blocks(select, halves, label="Refitting half-samples", portable=True))
    shares = np.zeros(matrix.shape)
    np.add.at(shares, (chosen.source, chosen.target), 1)
    shares /= len(halves)
    stable = sparse.csr_array(shares + shares.T >= _STABLE_SHARE)
    fit = refit_on_support(with_ridge(matrix, len(values)), stable)
    if fit is None:
        raise ConvergenceError(
            "The stable links have no precision matrix: their nodes are nearly collinear. "
            "Drop near-duplicates, or choose another selection rule."
        )
    edges = edge_table(fit)
    edges["stability"] = shares[edges.source, edges.target]
    note = (
        f"Links were kept if at least {_STABLE_SHARE:.0%} of {len(halves)} half-samples had "
        f"them among their {_edge_budget(len(matrix)):,} strongest."
    )
    return StableGraph(fit, edges, float(chosen.penalty.median()), note)


def _edge_budget(p: int) -> int:
    """Edges for each half-sample, from Meinshausen and Buhlmann's bound on the false ones."""
    allowed = max(1, p / _VARIABLES_PER_FALSE_EDGE)
    return max(1, int(np.sqrt(allowed * (2 * _STABLE_SHARE - 1) * p * (p - 1) / 2)))


def _strongest_edges(pipeline: Pipeline, values: Floats, subjects: Ints) -> pd.DataFrame:
    matrix, budget = pipeline.matrices(values[subjects])[1], _edge_budget(pipeline.n_nodes)
    penalties = pipeline.penalties(matrix, len(subjects))
    last, reached = Fit(sparse.eye_array(len(matrix), format="csr")), penalties[0]
    for penalty, fit in zip(
        penalties, pipeline.fits(matrix, penalties, len(subjects)), strict=True
    ):
        if fit is not None:
            last, reached = fit, penalty
        if count_edges(last.precision) >= budget:
            break
    edges = edge_table(last).assign(penalty=reached)
    return edges.loc[edges.partial_correlation.abs().nlargest(budget).index]
