"""From subjects to a path of precision matrices: correlate, project, adjust and solve."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from genlace.numerics.latent import covariate_rows, latent_matrix, null_spread
from genlace.numerics.methods import PROJECTIONS, SOLVERS, Projection, Solver
from genlace.numerics.pearson import pearson_matrix
from genlace.numerics.precision import Fit
from genlace.numerics.products import gram
from genlace.numerics.types import Floats, Mask

type Correlation = Literal["latent", "unbounded", "pearson"]

CORRELATIONS: dict[Correlation, Callable[[Floats, Mask], Floats]] = {
    "latent": latent_matrix,
    "unbounded": partial(latent_matrix, bounded=False),
    "pearson": lambda values, ordinal: pearson_matrix(values),
}
_STAGE = 5


@dataclass(frozen=True)
class Pipeline:
    """The steps that a cohort and each of its half-samples go through."""

    ordinal: Mask
    n_nodes: int
    correlation: Correlation
    projection: Projection
    solver: Solver
    n_penalties: int

    def matrices(self, values: Floats) -> tuple[Floats, Floats]:
        """The nodes' correlations as estimated, and as the solver takes them."""
        nodes, covariates = np.hsplit(values, [self.n_nodes])
        ordinal, latent = self.ordinal[: self.n_nodes], self.correlation != "pearson"
        estimate = CORRELATIONS[self.correlation](nodes, ordinal)
        matrix = _without_flukes(estimate, nodes, ordinal & latent)
        if covariates.size:
            rows = (
                covariate_rows(nodes, ordinal, covariates)
                if latent
                else pearson_matrix(values)[self.n_nodes :]
            )
            matrix = np.block([[matrix, rows[:, : self.n_nodes].T], [rows]])
        return estimate, _given_the_rest(PROJECTIONS[self.projection](matrix), self.n_nodes)

    def penalties(self, matrix: Floats, n_subjects: int) -> Floats:
        """From the empty graph down to well inside the noise."""
        largest = max(np.abs(np.triu(matrix, k=1)).max(), 1e-3)
        return np.geomspace(largest, min(largest / 10, 0.5 / np.sqrt(n_subjects)), self.n_penalties)

    def fits(self, matrix: Floats, penalties: Floats, n_subjects: int) -> Iterator[Fit | None]:
        """The path, solved little further than it is read: its dense end costs the most."""
        if self.solver == "clime":
            matrix = with_ridge(matrix, n_subjects)
        # The graphical lasso is lazy already. The others start afresh at each call.
        stage = len(penalties) if self.solver == "glasso" else _STAGE
        for start in range(0, len(penalties), stage):
            yield from SOLVERS[self.solver](matrix, penalties[start : start + stage])


def with_ridge(matrix: Floats, n_subjects: int) -> Floats:
    """Raise the diagonal until no eigenvalue is under 1 / sqrt(n), the noise in one entry.

    A projected matrix is singular. There CLIME's path can end before its first edge, and the
    likelihood of a graph need have no maximum.
    """
    [smallest] = linalg.eigvalsh(matrix, subset_by_index=[0, 0], check_finite=False)
    return matrix + max(n_subjects**-0.5 - smallest, 0) * np.eye(len(matrix))


def edge_table(fit: Fit) -> pd.DataFrame:
    """``source < target``, and ``partial_correlation``."""
    upper = sparse.triu(fit.precision, k=1, format="csr").tocoo()
    source, target = upper.coords
    # CLIME can leave a diagonal entry at 0, and neither it nor nodewise bounds the ratio by 1.
    spread = np.sqrt(np.maximum(fit.precision.diagonal(), 1e-12))
    partial_correlation = np.clip(-upper.data / (spread[source] * spread[target]), -1, 1)
    return pd.DataFrame(
        {"source": source, "target": target, "partial_correlation": partial_correlation}
    )


def largest_by_chance(n_variables: int, n_subjects: Floats | int) -> Floats:
    """About the largest Pearson correlation among unlinked variables."""
    return 2 * np.sqrt(np.log(max(n_variables, 2)) / np.asarray(n_subjects))


def _without_flukes(estimate: Floats, values: Floats, ordinal: Mask) -> Floats:
    """Zero what chance could explain in the pairs that under half of the subjects have.

    One penalty serves every pair, so the noise of these would make the graph's strongest edges.
    """
    present = ~np.isnan(values)
    if present.mean(axis=0).min() >= 0.75:
        return estimate
    shared, spread = gram(present.astype(np.float32)), null_spread(values, ordinal)
    chance = largest_by_chance(len(estimate), np.maximum(shared, 1)) * np.outer(spread, spread)
    flukes = (shared < len(values) / 2) & (np.abs(estimate) < chance)
    np.fill_diagonal(flukes, False)
    return np.where(flukes, 0, estimate)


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
