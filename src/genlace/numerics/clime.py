"""CLIME (Eq 10) along its whole path, by a parametric dual simplex method for each column.

A column minimises |beta|_1 subject to |matrix @ beta - unit|_max <= penalty. Its basis pairs the
non-zero coefficients with as many tight constraints, and is small, so its inverse is kept whole.
As the penalty falls beta moves in a straight line, until the basis needs a pivot.
"""

import numpy as np
from scipy import sparse

from genlace.numerics.jit import subroutine, vector_kernel
from genlace.numerics.lasso import combine_rows
from genlace.numerics.precision import Fit, to_sparse
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans

_TOLERANCE = 1e-7
_SMALLEST_PIVOT = 1e-9
# Beyond this a column only grows along directions in which the matrix is singular.
_LARGEST_NORM = 1e5
_PIVOTS_PER_VARIABLE = 200
_BLOCK = 8


def clime_path(matrix: Floats, penalties: Floats) -> list[Fit | None]:
    """One fit for each of the falling ``penalties``, or None where a column has no solution.

    Of two mirrored entries the smaller in magnitude is kept.
    """
    return [
        None if columns is None else Fit(_keep_smaller(columns))
        for columns in clime_columns(matrix, penalties)
    ]


def clime_columns(matrix: Floats, penalties: Floats) -> list[sparse.csr_array | None]:
    """The solutions before they are made symmetric, one to a row."""
    # The path ends where any column's does, so no later column need go further.
    p, ends = len(matrix), [len(penalties)]

    def solve(block: slice) -> list[sparse.csr_array]:
        paths = np.zeros((block.stop - block.start, len(penalties), p))
        inverse, reached = np.zeros((p + 1, p + 1)), min(ends)
        for node, path in enumerate(paths, block.start):
            reached = _follow_column(matrix, node, penalties[:reached], inverse, path)
        ends.append(reached)
        return [to_sparse(paths[:, step]) for step in range(reached)]

    parts = list(map_blocks(solve, spans(p, _BLOCK)))
    solved = [sparse.vstack(rows, format="csr") for rows in zip(*parts, strict=False)]
    return solved + [None] * (len(penalties) - len(solved))


def _keep_smaller(columns: sparse.csr_array) -> sparse.csr_array:
    dense = columns.toarray()
    smaller = np.triu(np.where(np.abs(dense) <= np.abs(dense.T), dense, dense.T))
    return to_sparse(smaller + np.triu(smaller, k=1).T)


@subroutine
def _multiply(inverse: Floats, vector: Floats, size: int, product: Floats) -> None:
    for row in range(size):
        total = 0.0
        for k in range(size):
            total += inverse[row, k] * vector[k]
        product[row] = total


@subroutine
def _first_to_bound(
    values: Floats, rates: Floats, bound: float, closing: float, free: Floats, speeds: Floats
) -> tuple[float, int]:
    """When a free value first meets a bound that shrinks at ``closing``, and which one."""
    for k in range(len(values)):
        rising = (closing + rates[k]) * (closing + rates[k] > _SMALLEST_PIVOT)
        falling = (closing - rates[k]) * (closing - rates[k] > _SMALLEST_PIVOT)
        # With a floor on the room left, ties go to the largest pivot.
        up, down = max(bound - values[k], 1e-14), max(bound + values[k], 1e-14)
        speeds[k] = free[k] * max(rising / up, falling / down)
    fastest, which = 0.0, -1
    for k in range(len(values)):
        if speeds[k] > fastest:
            fastest, which = speeds[k], k
    return 1 / fastest, which


@subroutine
def _first_to_zero(values: Floats, rates: Floats, signs: Floats, size: int) -> tuple[float, int]:
    soonest, which = np.inf, -1
    for k in range(size):
        speed, room = -signs[k] * rates[k], max(signs[k] * values[k], 1e-14)
        if speed > _SMALLEST_PIVOT and room < soonest * speed:
            soonest, which = room / speed, k
    return soonest, which


@vector_kernel
def _is_optimal(
    matrix: Floats, node: int, penalty: float, basis: Ints, beta: Floats, dual: Floats, size: int
) -> bool:
    """Check from scratch that both programmes are feasible, and that their objectives meet."""
    product = np.empty(len(matrix))
    norm = bound = breach = 0.0
    for k in range(size):
        norm += abs(beta[k])
        bound += dual[k] * (basis[1, k] == node) - penalty * abs(dual[k])
    for side in range(2):
        combine_rows(matrix, basis[side], dual if side else beta, size, product)
        product[node] -= 1 - side
        for k in range(len(product)):
            breach = max(breach, abs(product[k]) - (1.0 if side else penalty))
    return (
        breach < _TOLERANCE and abs(norm - bound) < _TOLERANCE * (1 + norm) and norm < _LARGEST_NORM
    )


@vector_kernel
def _follow_column(
    matrix: Floats, node: int, penalties: Floats, inverse: Floats, path: Floats
) -> int:
    """Fill the rows of ``path``, and return how many of the penalties have a solution."""
    p = len(matrix)
    basis = np.zeros((2, p + 1), dtype=np.intp)
    active, tight = basis[0], basis[1]
    small, wide = np.zeros((7, p + 1)), np.zeros((6, p))
    beta, signs, dual, sides = small[0], small[1], small[2], small[3]
    heading, turning, column = small[4], small[5], small[6]
    residual, price, rates, speeds, loose, idle = (
        wide[0],
        wide[1],
        wide[2],
        wide[3],
        wide[4],
        wide[5],
    )
    for k in range(p):
        loose[k] = idle[k] = 1.0
    residual[node], penalty, size, done = 1.0, 1.0, 0, 0
    while done < len(penalties) and penalties[done] >= 1:
        done += 1

    for _ in range(_PIVOTS_PER_VARIABLE * p):
        # Lower the penalty until a constraint tightens or a coefficient dies.
        _multiply(inverse, sides, size, heading)
        combine_rows(matrix, active, heading, size, rates)
        for k in range(p):
            rates[k] = -rates[k]
        step, row = _first_to_bound(residual, rates, penalty, 1.0, loose, speeds)
        dying, leaving = _first_to_zero(beta, heading, signs, size)
        fall = min(step, dying, penalty)
        while done < len(penalties) and penalties[done] >= penalty - fall:
            for k in range(size):
                column[k] = beta[k] + (penalty - penalties[done]) * heading[k]
                path[done, active[k]] = column[k] if abs(column[k]) > 1e-12 else 0.0
            if not _is_optimal(matrix, node, penalties[done], basis, column, dual, size):
                return done
            done += 1
        if done == len(penalties):
            break
        penalty -= fall
        for k in range(p):
            residual[k] += fall * rates[k]
        for k in range(size):
            beta[k] += fall * heading[k]
        if dying < step:
            direction, idle[active[leaving]] = -signs[leaving], 1.0
        else:
            # The constraint joins with its slack as a coefficient, which then leaves.
            leaving, direction = size, 1.0 if residual[row] > 0 else -1.0
            for k in range(size):
                inverse[k, size] = inverse[size, k] = 0.0
            for j in range(size):
                weight = matrix[row, active[j]]
                for k in range(size):
                    inverse[size, k] -= weight * inverse[j, k]
            inverse[size, size], tight[size], sides[size], dual[size] = 1.0, row, direction, 0.0
            loose[row] = 0.0
            size += 1

        # Move the dual solution until a coefficient may enter or a constraint loosens.
        for k in range(size):
            turning[k] = direction * inverse[leaving, k]
        combine_rows(matrix, tight, turning, size, rates)
        step, entering = _first_to_bound(price, rates, 1.0, 0.0, idle, speeds)
        loosening, released = _first_to_zero(dual, turning, sides, size)
        turn = min(step, loosening)
        if turn == np.inf:
            break
        for k in range(p):
            price[k] += turn * rates[k]
        growth = 0.0
        for k in range(size):
            dual[k] += turn * turning[k]
            growth += abs(dual[k])
            column[k] = matrix[entering, tight[k]] if step <= loosening else k == released
        # The norm is convex in the penalty, so it will grow at least this fast.
        if growth * (penalty - penalties[done]) > _LARGEST_NORM:
            break
        _multiply(inverse, column, size, heading)
        for k in range(size):
            column[k] = inverse[leaving, k] / heading[leaving]
        heading[leaving] -= 1
        for j in range(size):
            weight = heading[j]
            for k in range(size):
                inverse[j, k] -= weight * column[k]
        if step <= loosening:
            active[leaving], beta[leaving], idle[entering] = entering, 0.0, 0.0
            signs[leaving] = 1.0 if price[entering] > 0 else -1.0
            continue
        size -= 1
        loose[tight[released]] = 1.0
        for k in range(size + 1):
            inverse[leaving, k] = inverse[size, k]
        for k in range(size):
            inverse[k, released] = inverse[k, size]
        active[leaving], beta[leaving], signs[leaving] = active[size], beta[size], signs[size]
        tight[released], dual[released], sides[released] = tight[size], dual[size], sides[size]
    return done
