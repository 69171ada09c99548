"""The paper's pipeline: a correlation matrix, its projection, a solver's path, and one choice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from genlace.association.resampling import deal_folds
from genlace.errors import ConvergenceError, InputError
from genlace.estimators.graph.matrices import check_choice
from genlace.numerics.criteria import count_edges, ebic, gaussian_loss, hbic
from genlace.numerics.glasso import refit_on_support
from genlace.numerics.latent import latent_matrix
from genlace.numerics.methods import PROJECTIONS, SOLVERS, Projection, Solver
from genlace.numerics.pearson import pearson_matrix
from genlace.numerics.precision import Fit
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks, serial_blas

type Correlation = Literal["latent", "unbounded", "pearson"]
type Selection = Literal["hbic", "ebic", "stability", "fixed"]

CORRELATIONS: dict[Correlation, Callable[[Floats, Mask], Floats]] = {
    "latent": latent_matrix,
    "unbounded": partial(latent_matrix, bounded=False),
    "pearson": lambda values, ordinal: pearson_matrix(values),
}
_STABLE_SHARE = 0.8
_VARIABLES_PER_FALSE_EDGE = 20
_RISES_BEFORE_STOPPING = 3
_STAGE = 5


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


@dataclass(frozen=True)
class _Pipeline:
    ordinal: Mask
    n_nodes: int
    correlation: Correlation
    projection: Projection
    solver: Solver
    n_penalties: int

    def matrices(self, values: Floats) -> tuple[Floats, Floats]:
        """The nodes' correlations as estimated, and as the solver takes them."""
        estimate = CORRELATIONS[self.correlation](values, self.ordinal)
        repaired = PROJECTIONS[self.projection](estimate)
        return estimate[: self.n_nodes, : self.n_nodes], _given_the_rest(repaired, self.n_nodes)

    def penalties(self, matrix: Floats, n_subjects: int) -> Floats:
        """From the empty graph down to well inside the noise."""
        largest = max(np.abs(np.triu(matrix, k=1)).max(), 1e-3)
        return np.geomspace(largest, min(largest / 10, 0.5 / np.sqrt(n_subjects)), self.n_penalties)

    def fits(self, matrix: Floats, penalties: Floats) -> Iterator[Fit | None]:
        """The path, solved little further than it is read: its dense end costs the most."""
        # The graphical lasso is lazy already. The others start afresh at each call.
        stage = len(penalties) if self.solver == "glasso" else _STAGE
        for start in range(0, len(penalties), stage):
            yield from SOLVERS[self.solver](matrix, penalties[start : start + stage])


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
    splits, which keep ``clusters`` (families) whole. The path ends at the first fit past ``most_edges``.
    """
    check_choice("correlation", correlation, CORRELATIONS)
    check_choice("projection", projection, PROJECTIONS)
    check_choice("solver", solver, SOLVERS)
    check_choice("selection", selection, get_args(Selection.__value__))
    valid = penalty is not None and 0 < penalty < np.inf
    if not (valid if selection == "fixed" else penalty is None):
        raise InputError("The selection 'fixed' needs a positive penalty, and no other takes one.")
    n_subjects, n_nodes = len(values), len(ordinal) - n_covariates
    pipeline = _Pipeline(ordinal, n_nodes, correlation, projection, solver, n_penalties)
    estimate, matrix = pipeline.matrices(values)
    penalties = pipeline.penalties(matrix, n_subjects)
    if penalty is not None:
        penalties = np.append(penalties[penalties > penalty], penalty)
    criterion = {"fixed": None, "ebic": "ebic"}.get(selection, "hbic")
    path, fit = _score_path(
        matrix, n_subjects, penalties, pipeline.fits(matrix, penalties), criterion, most_edges
    )
    notes = _path_notes(path, criterion if selection != "stability" else None)
    chosen, stability = float(path.penalty[path.chosen].iloc[0]), None
    if selection == "stability":
        families = np.arange(n_subjects) if clusters is None else clusters
        stability, chosen = _stability(pipeline, values, families, n_splits, seed)
        fit, path["chosen"] = _stable_fit(matrix, stability), False
        notes.append(
            f"Links were kept if at least {_STABLE_SHARE:.0%} of {2 * n_splits} half-samples had "
            f"them among their {_edge_budget(n_nodes):,} strongest."
        )
    return PenalisedGraph(estimate, fit.precision, chosen, path, _edges(fit, stability), notes)


def _given_the_rest(matrix: Floats, n_nodes: int) -> Floats:
    """Partial correlations of the nodes, which is what leaving the rest unpenalised comes to."""
    if n_nodes == len(matrix):
        return matrix
    values, vectors = np.linalg.eigh(matrix[n_nodes:, n_nodes:])
    kept = values > 1e-6 * values[-1]
    explained = matrix[:n_nodes, n_nodes:] @ (vectors[:, kept] / np.sqrt(values[kept]))
    left = matrix[:n_nodes, :n_nodes] - explained @ explained.T
    # A node that the covariates explain whole is left with rounding error, and so with no edges.
    spread = np.sqrt(np.where(left.diagonal() > 1e-6, left.diagonal(), np.inf))
    left /= np.outer(spread, spread)
    np.fill_diagonal(left, 1)
    return left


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
    noise = 2 * np.sqrt(np.log(max(p, 2)) / n_subjects)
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
            "too close to singular. Use a larger penalty or another solver, or drop near-duplicates."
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


def _edges(fit: Fit, stability: sparse.csr_array | None = None) -> pd.DataFrame:
    upper = sparse.triu(fit.precision, k=1, format="csr").tocoo()
    source, target = upper.coords
    # CLIME can leave a diagonal entry at 0, and neither it nor nodewise bounds the ratio by 1.
    spread = np.sqrt(np.maximum(fit.precision.diagonal(), 1e-12))
    partial_correlation = np.clip(-upper.data / (spread[source] * spread[target]), -1, 1)
    edges = pd.DataFrame(
        {"source": source, "target": target, "partial_correlation": partial_correlation}
    )
    if stability is None:
        return edges
    return edges.assign(stability=stability.toarray()[source, target])


def _edge_budget(p: int) -> int:
    """Edges for each half-sample, from Meinshausen and Buhlmann's bound on the false ones."""
    allowed = max(1, p / _VARIABLES_PER_FALSE_EDGE)
    return max(1, int(np.sqrt(allowed * (2 * _STABLE_SHARE - 1) * p * (p - 1) / 2)))


def _stability(
    pipeline: _Pipeline, values: Floats, clusters: Ints, n_splits: int, seed: int
) -> tuple[sparse.csr_array, float]:
    """The share of half-samples that select each edge, and their median penalty."""
    rng, strata = np.random.default_rng(seed), np.zeros(len(values), dtype=int)
    splits = [deal_folds(strata, clusters, 2, rng) for _ in range(n_splits)]
    halves = [np.flatnonzero(folds == half) for folds in splits for half in range(2)]
    select = partial(_strongest_edges, pipeline, values)
    chosen = pd.concat(map_blocks(select, halves, label="Refitting half-samples", portable=True))
    places = chosen.source.to_numpy(), chosen.target.to_numpy()
    counts = sparse.csr_array((np.ones(len(chosen)), places), shape=(pipeline.n_nodes,) * 2)
    return counts / len(halves), float(chosen.penalty.median())


def _strongest_edges(pipeline: _Pipeline, values: Floats, subjects: Ints) -> pd.DataFrame:
    matrix, budget = pipeline.matrices(values[subjects])[1], _edge_budget(pipeline.n_nodes)
    penalties = pipeline.penalties(matrix, len(subjects))
    last, reached = Fit(sparse.eye_array(len(matrix), format="csr")), penalties[0]
    for penalty, fit in zip(penalties, pipeline.fits(matrix, penalties), strict=True):
        if fit is not None:
            last, reached = fit, penalty
        if count_edges(last.precision) >= budget:
            break
    edges = _edges(last).assign(penalty=reached)
    return edges.loc[edges.partial_correlation.abs().nlargest(budget).index]


def _stable_fit(matrix: Floats, stability: sparse.csr_array) -> Fit:
    stable = stability >= _STABLE_SHARE - 1e-9
    # A touch of ridge lets the likelihood have a maximum even where two nodes are copies.
    fit = refit_on_support(matrix + 1e-3 * np.eye(len(matrix)), stable + stable.T)
    if fit is None:
        raise ConvergenceError(
            "The stable links have no precision matrix: their nodes are nearly collinear. "
            "Drop near-duplicates, or choose another selection rule."
        )
    return fit
