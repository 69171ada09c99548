"""The lasso on a Gram matrix, and the two sweeps built on it: nodewise and graphical.

Coordinate descent runs on a small copy of the rows and columns in play, which stays in cache. The
whole matrix is read only to refresh the fitted values and to look for coordinates to admit.
"""

import numpy as np

from genlace.numerics.jit import subroutine, vector_kernel
from genlace.numerics.types import Floats, Ints, Mask

_MOST_PASSES = 20_000
_ORDERED_PASSES = 12
_PASSES_PER_LEAP = 8
_NEARLY = 0.98
_PADDING = 32


@subroutine
def combine_rows(matrix: Floats, rows: Ints, weights: Floats, size: int, total: Floats) -> None:
    """``total = weights[:size] @ matrix[rows[:size]]``, four rows to a pass over ``total``."""
    for k in range(len(total)):
        total[k] = 0
    for at in range(0, size - 3, 4):
        a, b, c, d = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        w, x, y, z = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        for k in range(len(total)):
            total[k] += a * matrix[w, k] + b * matrix[x, k] + c * matrix[y, k] + d * matrix[z, k]
    for at in range(size - size % 4, size):
        a, w = weights[at], rows[at]
        for k in range(len(total)):
            total[k] += a * matrix[w, k]


@subroutine
def _gather(gram: Floats, members: Ints, known: int, size: int, block: Floats) -> None:
    """Grow ``block`` from ``known`` members to ``size``, four rows to a pass over the members."""
    for j in range(0, size, 4):
        w, x, y, z = members[j], members[j + 1], members[j + 2], members[j + 3]
        for k in range(np.uint32(known if j + 4 <= known else 0), np.uint32(size)):
            at = members[k]
            a, b, c, d = gram[w, at], gram[x, at], gram[y, at], gram[z, at]
            block[j, k], block[j + 1, k], block[j + 2, k], block[j + 3, k] = a, b, c, d


@subroutine
def _leap(
    block: Floats, slack: Floats, beta: Floats, drift: Floats, size: int, penalty: float
) -> None:
    """Carry on along ``drift`` to the minimum, or until a coefficient dies.

    Between near-duplicates, descent shifts the weight by the same tiny amount on every pass.
    """
    gain = curvature = 0.0
    length, dying = np.inf, -1
    for j in range(size):
        drift[j] *= beta[j] != 0
    for j in range(size):
        bend = 0.0
        for k in range(size):
            bend += np.float64(block[j, k]) * drift[k]
        curvature += bend * drift[j]
        gain += (slack[j] - (penalty if beta[j] > 0 else -penalty)) * drift[j]
        if drift[j] * beta[j] < 0 and -beta[j] / drift[j] < length:
            length, dying = -beta[j] / drift[j], j
    if gain < length * curvature:
        length, dying = gain / curvature, -1
    for j in range(size if 0 < length < np.inf and gain > 0 else 0):
        before = beta[j]
        beta[j] = 0.0 if j == dying else before + length * drift[j]
        for k in range(size):
            slack[k] -= (beta[j] - before) * block[j, k]


@subroutine
def _descend(
    block: Floats,
    slack: Floats,
    beta: Floats,
    turns: Ints,
    drift: Floats,
    size: int,
    penalty: float,
    tolerance: float,
) -> bool:
    """Minimise over the working set. ``slack`` comes in as the target, and is used up."""
    width = -(-size // _PADDING) * _PADDING
    for j in range(size):
        weight, turns[j] = beta[j], j
        for k in range(width):
            slack[k] -= weight * block[j, k]
    seed = 1
    for count in range(_MOST_PASSES):
        # In a fixed order, descent crawls when one factor runs through all the variables.
        for turn in range(size if count >= _ORDERED_PASSES else 0):
            seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
            other = seed * (turn + 1) >> 32
            turns[turn], turns[other] = turns[other], turns[turn]
        if count % _PASSES_PER_LEAP == 0:
            if count > _PASSES_PER_LEAP:
                _leap(block, slack, beta, drift, size, penalty)
            for j in range(size):
                drift[j] = 0
        largest = 0.0
        for turn in range(size):
            j = turns[turn]
            pull = slack[j] + beta[j] * block[j, j]
            updated = (pull - min(max(pull, -penalty), penalty)) * (1 / block[j, j])
            step = block.dtype.type(updated - beta[j])
            if abs(step) * block[j, j] > tolerance / 4 or (updated == 0 and step != 0):
                beta[j] = updated
                drift[j] += step
                largest = max(largest, abs(step) * block[j, j])
                for k in range(width):
                    slack[k] -= step * block[j, k]
        if largest < tolerance:
            return True
    return False


@vector_kernel
def _solve(
    gram: Floats,
    target: Floats,
    node: int,
    penalty: float,
    entry: float,
    tolerance: float,
    coefficients: Floats,
    fitted: Floats,
    room: Floats,
) -> bool:
    """Regress ``node`` on the rest, from ``coefficients`` and a guess at ``gram @ coefficients``.

    Both are left at the solution. ``room`` is scratch space, square and padded.
    """
    p = len(target)
    members, inside = np.zeros(p + 4, dtype=np.uint32), np.zeros(p, dtype=np.bool_)
    beta, slack = np.empty(p, dtype=gram.dtype), np.zeros(p + _PADDING, dtype=gram.dtype)
    turns, drift = np.empty(p, dtype=np.uint32), np.empty(p, dtype=gram.dtype)
    size = gathered = 0
    for k in range(p):
        members[size], beta[size] = k, coefficients[k]
        inside[k] = coefficients[k] != 0 or k == node
        size += coefficients[k] != 0
    solved = False
    while True:
        # To admit a few too many at first is cheaper than to go round again.
        threshold = entry + tolerance if solved else _NEARLY * entry
        for k in range(p):
            pull = target[k] - fitted[k]
            if abs(pull) > threshold and not inside[k]:
                # Its first step at once keeps out the many that merely resemble it.
                excess = pull - min(max(pull, -penalty), penalty)
                # Rounding alone must make no edge.
                step = gram.dtype.type(excess / gram[k, k] * (abs(excess) > tolerance / 4))
                members[size], beta[size], inside[k] = k, step, True
                size += 1
                for other in range(p if step else 0):
                    fitted[other] += step * gram[k, other]
        if solved and size == gathered:
            break
        _gather(gram, members, gathered, size, room)
        for j in range(size):
            slack[j] = target[members[j]]
        gathered = size
        solved = _descend(room, slack, beta, turns, drift, size, penalty, tolerance)
        combine_rows(gram, members, beta, size, fitted)
        if not solved:
            break
    for j in range(size):
        coefficients[members[j]] = beta[j]
    return solved


@vector_kernel
def regress_nodes(
    gram: Floats,
    first: int,
    penalties: Floats,
    tolerance: float,
    paths: Floats,
    solved: Mask,
    room: Floats,
) -> None:
    """Fill penalties x nodes x variables ``paths``, for the nodes from ``first``."""
    p = len(gram)
    fitted, earlier = np.empty(p, dtype=gram.dtype), np.empty(p, dtype=gram.dtype)
    for index in range(paths.shape[1]):
        node = first + index
        for k in range(p):
            fitted[k] = earlier[k] = 0
        for step in range(len(penalties)):
            beta = paths[step, index]
            # The path is piecewise linear in the penalty, so carry on along its last piece.
            stride = 0.0
            if step > 1:
                stride = (penalties[step - 1] - penalties[step]) / (
                    penalties[step - 2] - penalties[step - 1]
                )
                stride = min(stride, 1.0)
            for k in range(p if step else 0):
                last = paths[step - 1, index, k]
                beta[k] = last + stride * (last - paths[max(step - 2, 0), index, k]) * (last != 0)
                fitted[k], earlier[k] = fitted[k] + stride * (fitted[k] - earlier[k]), fitted[k]
            if not _solve(
                gram,
                gram[node],
                node,
                penalties[step],
                penalties[step],
                tolerance,
                beta,
                fitted,
                room,
            ):
                solved[step] = False


@vector_kernel
def sweep_columns(
    sample: Floats,
    penalty: float,
    entry: float,
    tolerance: float,
    covariance: Floats,
    coefficients: Floats,
    room: Floats,
) -> float:
    """Update each column of the graphical lasso's covariance. Returns the largest change."""
    p = len(sample)
    fitted, largest = np.empty(p, dtype=sample.dtype), 0.0
    for node in range(p):
        for k in range(p):
            fitted[k] = covariance[node, k]
        beta = coefficients[node]
        if not _solve(
            covariance, sample[node], node, penalty, entry, tolerance, beta, fitted, room
        ):
            return np.nan
        fitted[node] = sample[node, node]
        for k in range(p):
            largest = max(largest, abs(fitted[k] - covariance[node, k]))
            covariance[node, k] = covariance[k, node] = fitted[k]
    return largest


def scratch_space(gram: Floats) -> Floats:
    """The ``room`` that these kernels need. Only the corner in use ever takes up memory."""
    # An odd number of cache lines to a row spreads that corner over the whole cache.
    width = (len(gram) // _PADDING + 1) * _PADDING + 64 // gram.itemsize
    return np.zeros((len(gram) + 4, width), dtype=gram.dtype)
