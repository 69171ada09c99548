"""The graphical lasso (Eq 9) along a path of penalties, with the diagonal unpenalised.

Block coordinate ascent on the covariance, one connected component at a time. Each fit starts from
the ones before it, and stands only if its own inverse meets the optimality conditions.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from genlace.numerics.lasso import scratch_space, sweep_columns
from genlace.numerics.precision import Fit, invert_definite, to_sparse
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks

TOLERANCE = 5e-5
_MOST_SWEEPS = 1000
_SMALLEST_BATCH = 64
_REFIT_TOLERANCE, _MOST_REFIT_SWEEPS = 1e-5, 200


def glasso_path(matrix: Floats, penalties: Floats) -> Iterator[Fit | None]:
    """One fit for each of the falling ``penalties``, or None where it did not converge."""
    order, links = _linkage_order(matrix)
    sample, back = matrix[np.ix_(order, order)], np.argsort(order)
    covariance, coefficients = np.diag(sample.diagonal()), np.zeros(sample.shape)
    reached = links.max()
    for penalty in penalties:
        shrink = min(penalty / reached, 1) if reached else 1
        batches = _batches(links, penalty)
        solve = partial(_solve_batch, sample, covariance, coefficients, penalty, shrink)
        parts = [part for part in map_blocks(solve, batches) if part]
        if len(parts) < len(batches):
            covariance, coefficients = np.diag(sample.diagonal()), np.zeros(sample.shape)
            reached = links.max()
            yield None
            continue
        reached = min(penalty, reached)
        precision = sparse.block_diag([part.precision for part in parts], format="csr")
        precision = precision[back][:, back]
        precision.sort_indices()
        yield Fit(precision, sum(part.log_determinant for part in parts))


def refit_on_support(matrix: Floats, support: sparse.csr_array) -> Fit | None:
    """The most likely precision matrix with only these edges, or None if there is none."""
    allowed = support.toarray() != 0
    np.fill_diagonal(allowed, False)
    # With no penalty and nothing admitted, a coefficient is in play for being non-zero.
    fitted, beta, room = matrix.copy(), 1e-12 * allowed, scratch_space(matrix)
    change = 1.0
    for _ in range(_MOST_REFIT_SWEEPS):
        change = sweep_columns(matrix, 0.0, np.inf, max(change / 100, 1e-8), fitted, beta, room)
        if not change > _REFIT_TOLERANCE:
            break
    if not change <= _REFIT_TOLERANCE:
        return None
    precision = _precision(fitted, beta)
    inverted = invert_definite(precision)
    return Fit(to_sparse(precision), inverted[1]) if inverted else None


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
    sample: Floats,
    covariance: Floats,
    coefficients: Floats,
    penalty: float,
    shrink: float,
    at: slice,
) -> Fit | None:
    """Solve one batch, and leave its covariance and coefficients for the next penalty."""
    sample, beta = sample[at, at].copy(), coefficients[at, at].copy()
    # Between the sample and the last solution lies a start that is feasible and positive definite.
    fitted = sample + shrink * (covariance[at, at] - sample)
    room, goal, change = scratch_space(sample), 4 * TOLERANCE, penalty * (1 - shrink) / 4
    for _ in range(_MOST_SWEEPS):
        change = sweep_columns(sample, penalty, penalty, max(change, goal) / 50, fitted, beta, room)
        if not np.isfinite(change):
            return None
        if change > goal:
            continue
        precision = _precision(fitted, beta)
        inverted = invert_definite(precision)
        error = _violation(sample, precision, inverted[0], penalty) if inverted else np.inf
        if inverted and error <= TOLERANCE:
            covariance[at, at], coefficients[at, at] = fitted, beta
            return Fit(to_sparse(precision), inverted[1])
        goal = max(change * max(TOLERANCE / error / 2, 0.01), 1e-13)
    return None


def _precision(covariance: Floats, coefficients: Floats) -> Floats:
    variances = covariance.diagonal() - np.einsum("jk,jk->j", covariance, coefficients)
    rows = coefficients / (-2 * variances[:, None])
    precision = rows + rows.T
    np.fill_diagonal(precision, 1 / variances)
    return precision


def _violation(sample: Floats, precision: Floats, inverse: Floats, penalty: float) -> float:
    """The largest breach of the optimality conditions."""
    gradient = inverse - sample
    edges = np.flatnonzero(precision != 0)
    due = penalty * np.sign(precision.ravel()[edges]) * (edges % (len(sample) + 1) != 0)
    beyond = max(gradient.max(), -gradient.min()) - penalty
    return max(beyond, np.abs(gradient.ravel()[edges] - due).max())
