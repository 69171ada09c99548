"""The graphical lasso (Eq 9) along a path of penalties, with the diagonal unpenalised.

Block coordinate ascent on the covariance, one connected component at a time. Each fit starts from
the ones before it, and stands only if its own inverse meets the optimality conditions.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from genlace.numerics.lasso import scratch_space, sweep_columns
from genlace.numerics.precision import Fit, invert_definite, to_sparse
from genlace.numerics.projection import is_semidefinite
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks

TOLERANCE = 8e-5
# A sweep that changes this many tolerances leaves about one.
_FIRST_GOAL = 4
_INNER_MARGIN = 20
# In units of rounding.
_FINEST_CHANGE = 200
_MOST_SWEEPS = 1000
_PLAIN_SWEEPS, _MOMENTUM = 4, 0.7
_SMALLEST_BATCH = 64
_REFIT_TOLERANCE, _FINEST_REFIT_CHANGE, _MOST_REFIT_SWEEPS = 1e-3, 1e-9, 5000


@dataclass
class _Trail:
    """The last two solutions, newest first, from which the next one is guessed."""

    penalties: list[float]
    covariances: list[Floats]
    coefficients: list[Floats]

    @classmethod
    def from_empty_graph(cls, sample: Floats, penalty: float) -> Self:
        covariances = [np.diag(sample.diagonal()) for _ in range(2)]
        return cls([penalty] * 2, covariances, [np.zeros_like(sample) for _ in range(2)])

    def guess(self, sample: Floats, penalty: float, at: slice) -> tuple[Floats, Floats]:
        """A covariance that is feasible and positive definite, and coefficients near its own."""
        last, before = self.penalties
        covariance, beta = self.covariances[0][at, at], self.coefficients[0][at, at]
        if before > last:
            stride = min((last - penalty) / (before - last), 1)
            ahead = _carry_on(sample, penalty, covariance, self.covariances[1][at, at], stride)
            if ahead is not None:
                moved = beta + stride * (beta - self.coefficients[1][at, at])
                return ahead, moved * (moved * beta > 0)
        # Between the sample and the last solution, both conditions always hold.
        return sample + penalty / max(last, penalty) * (covariance - sample), beta.copy()

    def keep(self, at: slice, covariance: Floats, coefficients: Floats) -> None:
        """Write a batch's solution over the older one."""
        self.covariances[1][at, at], self.coefficients[1][at, at] = covariance, coefficients

    def advance(self, penalty: float) -> None:
        """Make what was kept the newest."""
        self.penalties = [min(penalty, self.penalties[0]), self.penalties[0]]
        self.covariances.reverse()
        self.coefficients.reverse()


def glasso_path(matrix: Floats, penalties: Floats) -> Iterator[Fit | None]:
    """One fit for each of the falling ``penalties``, or None where it did not converge."""
    order, links = _linkage_order(matrix)
    sample = matrix[np.ix_(order, order)]
    single, largest = sample.astype(np.float32), float(links.max())
    trail = _Trail.from_empty_graph(single, largest)
    for penalty in penalties.tolist():
        batches = _batches(links, penalty)
        fits = map_blocks(partial(_solve_batch, (single, sample), trail, penalty), batches)
        parts = [fit for fit in fits if fit]
        if len(parts) < len(batches):
            trail = _Trail.from_empty_graph(single, largest)
            yield None
            continue
        trail.advance(penalty)
        entries = sparse.block_diag([part.precision for part in parts], format="coo")
        entries.coords = order[entries.row], order[entries.col]
        yield Fit(entries.tocsr(), sum(part.log_determinant for part in parts))


def refit_on_support(matrix: Floats, support: sparse.csr_array) -> Fit | None:
    """The most likely precision matrix with only these edges, or None if there is none."""
    allowed = support.toarray() != 0
    np.fill_diagonal(allowed, False)
    # With no penalty and nothing admitted, a coefficient is in play for being non-zero.
    fitted, beta, room = matrix.copy(), 1e-12 * allowed, scratch_space(matrix)
    change, goal = 0.01, _REFIT_TOLERANCE / 10
    for _ in range(_MOST_REFIT_SWEEPS):
        # Looser regressions would stall the sweeps where the matrix is nearly singular.
        slack = min(max(change, goal), 0.01) / 3000
        change = sweep_columns(matrix, 0.0, np.inf, slack, fitted, beta, room)
        if not np.isfinite(change):
            break
        if change <= goal:
            precision = _precision(fitted, beta)
            inverted = invert_definite(precision)
            if inverted and np.abs(inverted[0] - matrix)[precision != 0].max() < _REFIT_TOLERANCE:
                return Fit(to_sparse(precision), inverted[1])
            if (goal := change / 2) < _FINEST_REFIT_CHANGE:
                break
    return None


def _linkage_order(matrix: Floats) -> tuple[Ints, Floats]:
    """Prim's order, and the strongest link from each variable to an earlier one.

    At any penalty the components are runs of this order, each starting at a link no stronger.
    """
    p = len(matrix)
    order, links = np.empty(p, dtype=int), np.empty(p)
    strongest, waiting = np.zeros(p), np.ones(p, dtype=bool)
    for place in range(p):
        order[place] = node = strongest.argmax()
        links[place], strongest[node], waiting[node] = strongest[node], -1, False
        np.maximum(strongest, np.abs(matrix[node]), out=strongest, where=waiting)
    return order, links


def _batches(links: Floats, penalty: float) -> list[slice]:
    """Runs of whole components. Small ones go together, to spare the cost of a call each."""
    batches, start = [], 0
    for stop in [*np.flatnonzero(links <= penalty), len(links)]:
        if stop - start >= _SMALLEST_BATCH or stop == len(links):
            batches.append(slice(start, stop))
            start = stop
    return batches


def _solve_batch(
    samples: tuple[Floats, Floats], trail: _Trail, penalty: float, at: slice
) -> Fit | None:
    """Sweep until the fit is optimal: in single precision, twice as fast, while that is enough."""
    fitted, beta = trail.guess(samples[0][at, at], penalty, at)
    variances = samples[1].diagonal()[at]
    # Absolute on a correlation matrix, and relative where the units are tiny or huge.
    tolerance = np.clip(TOLERANCE, 1e-8 * variances.min(), TOLERANCE * variances.min()).item()
    goal, change = _FIRST_GOAL * tolerance, penalty / 100
    for whole in samples:
        finest = _FINEST_CHANGE * np.finfo(whole.dtype).eps * variances.max()
        if goal < finest:
            continue
        parts = whole[at, at], fitted, beta
        sample, fitted, beta = (np.ascontiguousarray(part, whole.dtype) for part in parts)
        room, behind = scratch_space(sample), fitted
        for sweep in range(_MOST_SWEEPS):
            if sweep >= _PLAIN_SWEEPS:
                # With variables in strong linkage, plain sweeps crawl in one direction.
                ahead = _carry_on(sample, penalty, fitted, behind, _MOMENTUM)
                behind, fitted = fitted, fitted.copy() if ahead is None else ahead
            slack = max(change, goal) / _INNER_MARGIN
            change = sweep_columns(sample, penalty, penalty, slack, fitted, beta, room)
            if not np.isfinite(change):
                return None
            if change > goal:
                continue
            precision = _precision(fitted, beta)
            inverted = invert_definite(precision)
            error = _violation(sample, precision, inverted[0], penalty) if inverted else np.inf
            if inverted and error <= tolerance:
                trail.keep(at, fitted, beta)
                return Fit(to_sparse(precision), inverted[1])
            goal = change = max(change, slack) * max(tolerance / error / 2, 0.01)
            if goal < finest:
                break
    return None


def _carry_on(
    sample: Floats, penalty: float, covariance: Floats, behind: Floats, stride: float
) -> Floats | None:
    """A feasible covariance ``stride`` steps further from ``behind``, if it is still definite."""
    ahead = covariance - behind
    ahead *= stride
    ahead += covariance
    ahead -= sample
    np.clip(ahead, -penalty, penalty, out=ahead)
    ahead += sample
    return ahead if is_semidefinite(ahead) else None


def _precision(covariance: Floats, coefficients: Floats) -> Floats:
    variances = covariance.diagonal() - np.einsum("jk,jk->j", covariance, coefficients)
    rows = coefficients / (-2 * variances[:, None])
    precision = rows + rows.T
    np.fill_diagonal(precision, 1 / variances)
    return precision


def _violation(sample: Floats, precision: Floats, inverse: Floats, penalty: float) -> float:
    """The largest breach of the optimality conditions."""
    gradient = np.subtract(inverse, sample, out=inverse)
    edges = np.flatnonzero(precision != 0)
    due = np.copysign(penalty, precision.ravel()[edges])
    due[np.searchsorted(edges, np.arange(len(sample)) * (len(sample) + 1))] = 0
    beyond = max(gradient.max(), -gradient.min()) - penalty
    return float(max(beyond, np.abs(gradient.ravel()[edges] - due).max()))
