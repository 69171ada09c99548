"""Choose one graph from a path of penalties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from genlace.errors import ConvergenceError, InputError
from genlace.estimators.graph.matrices import check_choice
from genlace.estimators.graph.pipeline import (
    CORRELATIONS,
    Correlation,
    Pipeline,
    edge_table,
    largest_by_chance,
    with_ridge,
)
from genlace.estimators.graph.stability import select_stable
from genlace.numerics.criteria import count_edges, ebic, gaussian_loss, hbic
from genlace.numerics.glasso import refit_on_support
from genlace.numerics.methods import PROJECTIONS, SOLVERS, Projection, Solver
from genlace.numerics.precision import Fit
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import serial_blas

type Selection = Literal["hbic", "ebic", "stability", "fixed"]

_RISES_BEFORE_STOPPING = 3


@dataclass(frozen=True, eq=False)
class PenalisedGraph:
    """A graph chosen from a penalty path. Nodes are numbered as the columns were."""

    correlation: Floats
    """As estimated: before projection, and before covariates are taken out."""
    precision: sparse.csr_array
    penalty: float
    """Under stability selection, the median at which the half-samples stopped."""
    path: pd.DataFrame
    """``penalty, edges, hbic, ebic, chosen``. A fit that failed has no edges and no scores."""
    edges: pd.DataFrame
    """``source < target``, ``partial_correlation``, and ``stability`` under that selection."""
    notes: list[str]


@serial_blas()
def select_graph(
    values: Floats,
    ordinal: Mask,
    *,
    n_covariates: int = 0,
    correlation: Correlation = "latent",
    projection: Projection = "clip",
    solver: Solver = "glasso",
    selection: Selection = "hbic",
    penalty: float | None = None,
    n_penalties: int = 40,
    most_edges: float = np.inf,
    n_splits: int = 25,
    clusters: Ints | None = None,
    seed: int = 0,
) -> PenalisedGraph:
    """Fit a penalised graph to subjects x columns, whose last ``n_covariates`` are only given.

    ``selection="fixed"`` takes ``penalty``. ``"stability"`` fits both halves of ``n_splits``
    splits, which keep ``clusters`` (families) whole. The path ends at the first fit with more
    than ``most_edges``.
    """
    check_choice("correlation", correlation, CORRELATIONS)
    check_choice("projection", projection, PROJECTIONS)
    check_choice("solver", solver, SOLVERS)
    check_choice("selection", selection, get_args(Selection.__value__))
    valid = penalty is not None and 0 < penalty < np.inf
    if not (valid if selection == "fixed" else penalty is None):
        raise InputError("The selection 'fixed' needs a positive penalty, and no other takes one.")
    n_subjects, n_nodes = len(values), len(ordinal) - n_covariates
    pipeline = Pipeline(ordinal, n_nodes, correlation, projection, solver, n_penalties)
    estimate, matrix = pipeline.matrices(values)
    penalties = pipeline.penalties(matrix, n_subjects)
    if penalty is not None:
        penalties = np.append(penalties[penalties > penalty], penalty)
    criterion = {"fixed": None, "ebic": "ebic"}.get(selection, "hbic")
    fits = pipeline.fits(matrix, penalties, n_subjects)
    scored = matrix if solver == "glasso" else with_ridge(matrix, n_subjects)
    path, fit = _score_path(scored, n_subjects, penalties, fits, criterion, most_edges)
    if selection == "stability":
        families = np.arange(n_subjects) if clusters is None else clusters
        fit, edges, chosen, note = select_stable(pipeline, values, matrix, families, n_splits, seed)
        notes = [*_path_notes(path, None), note]
        return PenalisedGraph(
            estimate, fit.precision, chosen, path.assign(chosen=False), edges, notes
        )
    chosen, notes = float(path.penalty[path.chosen].iloc[0]), _path_notes(path, criterion)
    return PenalisedGraph(estimate, fit.precision, chosen, path, edge_table(fit), notes)


def _score_path(
    matrix: Floats,
    n_subjects: int,
    penalties: Floats,
    fits: Iterator[Fit | None],
    criterion: str | None,
    most_edges: float,
) -> tuple[pd.DataFrame, Fit]:
    """Score fits until ``criterion`` is plainly past its minimum. With none, choose the last."""
    p, rows = len(matrix), []
    best: tuple[float, int, Fit] | None = None
    rises, previous = 0, np.inf
    # While penalties are above the largest chance correlation, a rise may be only a pause.
    noise = largest_by_chance(p, n_subjects)
    for step, (penalty, fit) in enumerate(zip(penalties, fits, strict=True)):
        row = {"penalty": penalty, "edges": np.nan, "hbic": np.nan, "ebic": np.nan}
        if fit is not None:
            row["edges"] = edges = count_edges(fit.precision)
            if np.isnan(fit.log_determinant):
                # The criteria need a determinant: the likeliest fit with these edges stands in.
                fit = refit_on_support(matrix, fit.precision) or fit
            terms = gaussian_loss(matrix, fit), edges, n_subjects, p
            row["hbic"], row["ebic"] = hbic(*terms), ebic(*terms)
        rows.append(row)
        score = row[criterion] if criterion else 0 if step == len(penalties) - 1 else np.nan
        if fit is not None and score < (best[0] if best else np.inf):
            best = score, step, fit
        rises, previous = 0 if score <= previous else rises + 1, np.fmin(score, np.inf)
        if row["edges"] > most_edges or (
            best
            and rises >= _RISES_BEFORE_STOPPING
            and penalty < min(noise, 0.8 * penalties[best[1]])
        ):
            break
    if best is None:
        raise ConvergenceError(
            f"No usable graph was found down to penalty {penalties[-1]:.3g}: the correlations are "
            "too close to singular. Use a larger penalty or another solver, or drop "
            "near-duplicates."
        )
    path = pd.DataFrame(rows).astype({"edges": "Int64"})
    return path.assign(chosen=path.index == best[1]), best[2]


def _path_notes(path: pd.DataFrame, criterion: str | None) -> list[str]:
    notes = []
    if failed := path.hbic.isna().sum():
        notes.append(f"{failed} of {len(path)} fits on the penalty path failed and were skipped.")
    if criterion and path.edges[path.chosen].iloc[0] == 0:
        notes.append(f"{criterion.upper()} chose the empty graph: no link is worth its cost.")
    elif criterion and path.chosen[path.hbic.notna()].iloc[-1]:
        notes.append(
            f"{criterion.upper()} chose the smallest penalty that was fitted, so a denser graph "
            "might score better."
        )
    return notes
