"""Exact kernels for the centred distance products of single columns, without n x n matrices.

With a and b the distances of two columns, their centred product is

    sum(a_ij b_ij) - 2 sum(a_i. b_i.) / (n - 2) + a.. b.. / ((n - 1)(n - 2))

when U-centred, and has n for n - 1 and n - 2 when double-centred. Each pair of columns uses the
subjects that have both.
"""

from typing import NamedTuple, Self

import numpy as np

from genlace.numerics.jit import kernel, vector_kernel
from genlace.numerics.types import Floats, Ints

SNPS_AT_ONCE = 256
_STEPS = 4  # Subjects taken at once, so that the running sums stay in registers.
_ROUNDING = 1e-13


class SortedColumns(NamedTuple):
    """Columns x subjects, each column in ascending order with its missing values last."""

    order: Ints
    values: Floats
    """Less the column's median, so that a large offset costs no precision."""
    counts: Ints

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Sort a subjects x columns array."""
        rows = np.ascontiguousarray(values.T, dtype=float)
        order = np.argsort(rows, axis=1)
        ordered = np.take_along_axis(rows, order, axis=1)
        counts = rows.shape[1] - np.isnan(rows).sum(axis=1)
        return cls(order, ordered - np.take_along_axis(ordered, counts[:, None] // 2, 1), counts)

    def take(self, columns: slice) -> Self:
        """Some of the columns."""
        return type(self)(*(member[columns] for member in self))


@kernel
def _centre(products: float, rows: float, totals: float, n: float, unbiased: int) -> float:
    return products - (2 * rows - totals / (n - unbiased)) / (n - 2 * unbiased)


@kernel
def _variance(squares: float, rows: float, total: float, n: float, unbiased: int) -> float:
    """U-centring leaves nothing of a column with one odd value, except rounding."""
    centred = _centre(squares, rows, total * total, n, unbiased)
    return centred if centred > _ROUNDING * squares else 0.0


@kernel
def _row_sums(ordered: Floats, n: int, sums: Floats, unbiased: int) -> tuple[float, float]:
    """Fill each value's summed distance to the rest. Returns their total and centred square."""
    whole = squares = below = total = rows = 0.0
    for place in range(n):
        whole += ordered[place]
        squares += ordered[place] * ordered[place]
    for place in range(n):
        sums[place] = ordered[place] * (2 * place - n) + whole - 2 * below
        below += ordered[place]
        total += sums[place]
        rows += sums[place] * sums[place]
    return total, _variance(2 * (n * squares - whole * whole), rows, total, float(n), unbiased)


@kernel
def _earlier_distances(x: Floats, y: Floats, ranks: Ints, n: int, tree: Floats) -> float:
    """The sum over subjects, in ascending y, of y times the distances in x to earlier subjects.

    A binary tree over the ranks of x counts and sums the earlier, smaller values. It is walked a
    level at a time and without branches, whose mispredictions would cost more than the sums.
    """
    one, two, total = np.uint64(1), np.uint64(2), 0.0
    level = np.uint64(0)
    while (n - 1) >> np.int64(level):
        for node in range(2 * ((n >> np.int64(level)) + 2)):
            tree[node] = 0.0
        for place in range(n):
            index = np.uint64(ranks[place]) >> level
            own, sibling = two * index, two * (index ^ one)
            smaller = x[place] * tree[sibling] - tree[sibling + one]
            total += y[place] * np.int64(index & one) * smaller
            tree[own] += 1.0
            tree[own + one] += x[place]
        level += one
    total, earlier = 2 * total, 0.0
    for place in range(n):
        total += y[place] * (earlier - place * x[place])
        earlier += x[place]
    return total


@kernel
def sorted_products(x: SortedColumns, y: SortedColumns, unbiased: int, out: Floats) -> None:
    """Fill ``out[:, j, k]`` with the centred xy, xx, yy and n of column j of x and k of y.

    Each pair takes O(n log n).
    """
    subjects = x.order.shape[1]
    in_y, rank_of = np.empty(subjects, np.int64), np.empty(subjects + 1, np.int64)
    ranks, tree = np.empty(subjects + 1, np.int64), np.empty(2 * subjects + 4)
    work = np.empty((5, subjects + 1))
    xs, ys, a, b, paired = work[0], work[1], work[2], work[3], work[4]
    for k in range(y.order.shape[0]):
        for place in range(subjects):
            in_y[y.order[k, place]] = place < y.counts[k]
        for j in range(x.order.shape[0]):
            n = 0
            for place in range(x.counts[j]):
                xs[n], rank_of[x.order[j, place]] = x.values[j, place], n
                n += in_y[x.order[j, place]]
            for place in range(x.counts[j], subjects):
                rank_of[x.order[j, place]] = -1
            n = 0
            for place in range(y.counts[k]):
                ys[n], ranks[n] = y.values[k, place], rank_of[y.order[k, place]]
                n += ranks[n] >= 0
            out[3, j, k] = n
            if n < 2:
                out[0, j, k] = out[1, j, k] = out[2, j, k] = 0.0
                continue
            a_total, out[1, j, k] = _row_sums(xs, n, a, unbiased)
            b_total, out[2, j, k] = _row_sums(ys, n, b, unbiased)
            rows = weighted = 0.0
            for place in range(n):
                paired[place] = xs[ranks[place]]
                rows += a[ranks[place]] * b[place]
                weighted += a[ranks[place]] * ys[place]
            products = 4 * _earlier_distances(paired, ys, ranks, n, tree) - 2 * weighted
            out[0, j, k] = _centre(products, rows, a_total * b_total, float(n), unbiased)


# Running sums of the sweep, each `SNPS_AT_ONCE` long, in one array so that none can alias another.
_ONE, _TWO, _SQUARES, _B_ONE, _B_TWO, _SLOPE, _B, _B_SUM, _B_SQUARES, _Y_SQUARES, _END = range(
    0, 11 * SNPS_AT_ONCE, SNPS_AT_ONCE
)


@vector_kernel
def _sweep(calls: Ints, walk: Ints, gaps: Floats, b: Floats, n: int, sums: Floats) -> None:
    for start in range(0, n, _STEPS):
        rows = calls[walk[start]], calls[walk[start + 1]], calls[walk[start + 2]]
        last = calls[walk[start + 3]]
        gap = gaps[start], gaps[start + 1], gaps[start + 2], gaps[start + 3]
        own = b[start], b[start + 1], b[start + 2], b[start + 3]
        for s in range(SNPS_AT_ONCE):
            four = rows[0][s], rows[1][s], rows[2][s], last[s]
            one, two, squares = sums[_ONE + s], sums[_TWO + s], sums[_SQUARES + s]
            b_one, b_two = sums[_B_ONE + s], sums[_B_TWO + s]
            for step in range(_STEPS):
                if four[step] > 0:
                    one, b_one = one + 1.0, b_one + own[step]
                if four[step] > 1:
                    two, b_two = two + 1.0, b_two + own[step]
                squares += gap[step] * (one * one + two * two)
            sums[_ONE + s], sums[_TWO + s], sums[_SQUARES + s] = one, two, squares
            sums[_B_ONE + s], sums[_B_TWO + s] = b_one, b_two


@vector_kernel
def _sweep_gapped(calls: Ints, walk: Ints, gaps: Floats, y: Floats, n: int, sums: Floats) -> None:
    """With missing calls the row sums b differ by SNP, so they run too, from 0 at the lowest y."""
    for start in range(0, n, _STEPS):
        rows = calls[walk[start]], calls[walk[start + 1]], calls[walk[start + 2]]
        last = calls[walk[start + 3]]
        gap = gaps[start], gaps[start + 1], gaps[start + 2], gaps[start + 3]
        own = y[start] ** 2, y[start + 1] ** 2, y[start + 2] ** 2, y[start + 3] ** 2
        for s in range(SNPS_AT_ONCE):
            four = rows[0][s], rows[1][s], rows[2][s], last[s]
            one, two, squares = sums[_ONE + s], sums[_TWO + s], sums[_SQUARES + s]
            b_one, b_two, slope = sums[_B_ONE + s], sums[_B_TWO + s], sums[_SLOPE + s]
            b, b_sum, b_squares = sums[_B + s], sums[_B_SUM + s], sums[_B_SQUARES + s]
            y_squares = sums[_Y_SQUARES + s]
            for step in range(_STEPS):
                if four[step] >= 0:
                    slope, y_squares = slope + 2.0, y_squares + own[step]
                    b_sum, b_squares = b_sum + b, b_squares + b * b
                if four[step] > 0:
                    one, b_one = one + 1.0, b_one + b
                if four[step] > 1:
                    two, b_two = two + 1.0, b_two + b
                squares += gap[step] * (one * one + two * two)
                b += gap[step] * slope
            sums[_ONE + s], sums[_TWO + s], sums[_SQUARES + s] = one, two, squares
            sums[_B_ONE + s], sums[_B_TWO + s], sums[_SLOPE + s] = b_one, b_two, slope
            sums[_B + s], sums[_B_SUM + s], sums[_B_SQUARES + s] = b, b_sum, b_squares
            sums[_Y_SQUARES + s] = y_squares


@kernel
def _count_calls(calls: Ints, rows: Ints, sign: int, counts: Ints) -> None:
    """Add or remove subjects in the counts of calls of at least 0, 1 and 2."""
    for row in rows:
        for level in range(3):
            line, count = calls[row], counts[level]
            for s in range(SNPS_AT_ONCE):
                count[s] += np.int32(sign) if line[s] >= level else np.int32(0)


@kernel
def call_products(calls: Ints, y: SortedColumns, unbiased: int, out: Floats) -> None:
    """As `sorted_products`, in O(n), for (subjects + 1) x `SNPS_AT_ONCE` calls; -1 is missing.

    The distance between two calls is the sum of their differences in "at least 1" and "at least 2",
    so counts of those below each gap in y are all that is needed. The last row is padding, all -1.
    """
    subjects = y.order.shape[1]
    everyone, counts = np.zeros((3, SNPS_AT_ONCE), np.int32), np.zeros((3, SNPS_AT_ONCE), np.int32)
    _count_calls(calls, y.order[0], 1, everyone)
    gapped = False
    for s in range(out.shape[1]):
        gapped |= everyone[0, s] < subjects
    walk, sums = np.zeros(subjects + _STEPS, np.int64), np.zeros(_END)
    work = np.zeros((3, subjects + _STEPS))
    ys, gaps, b = work[0], work[1], work[2]
    for k in range(y.order.shape[0]):
        present = y.counts[k]
        for place in range(walk.size):
            walk[place] = y.order[k, place] if place < present else subjects
            ys[place] = y.values[k, place] if place < present else 0.0
            gaps[place] = y.values[k, place + 1] - ys[place] if place + 1 < present else 0.0
        for s in range(SNPS_AT_ONCE):
            for level in range(3):
                counts[level, s] = everyone[level, s]
        _count_calls(calls, y.order[k, present:], -1, counts)
        for s in range(_END):
            sums[s] = 0.0
        for s in range(SNPS_AT_ONCE):
            sums[_ONE + s], sums[_TWO + s] = -counts[1, s] / 2, -counts[2, s] / 2
            sums[_SLOPE + s] = -counts[0, s]
        b_total, yy = _row_sums(ys, present, b, unbiased)
        if gapped:
            _sweep_gapped(calls, walk, gaps, ys, present, sums)
        else:
            _sweep(calls, walk, gaps, b, present, sums)
        spread = ys[max(present - 1, 0)] - ys[0]
        for s in range(out.shape[1]):
            n, one, two = float(counts[0, s]), float(counts[1, s]), float(counts[2, s])
            b_one, b_two = sums[_B_ONE + s], sums[_B_TWO + s]
            if gapped:
                first = (spread * n - sums[_B + s]) / 2
                b_one, b_two = b_one + one * first, b_two + two * first
                b_total = sums[_B_SUM + s] + n * first
                b_rows = sums[_B_SQUARES + s] + first * (b_total + sums[_B_SUM + s])
                squares = 2 * (n * sums[_Y_SQUARES + s] - (first + n * ys[0]) ** 2)
                yy = _variance(squares, b_rows, b_total, n, unbiased)
            products = 2 * (b_one + b_two) + 4 * sums[_SQUARES + s] - spread * (one**2 + two**2)
            rows = (one + two) * b_total + (n - 2 * one) * b_one + (n - 2 * two) * b_two
            n0, n1, a0, a1, a2 = n - one, one - two, one + two, n - one + two, 2 * n - one - two
            a_total, a_rows = n0 * a0 + n1 * a1 + two * a2, n0 * a0**2 + n1 * a1**2 + two * a2**2
            out[0, s, k] = _centre(products, rows, a_total * b_total, n, unbiased)
            out[1, s, k] = _variance(2 * n1 * a1 + 8 * n0 * two, a_rows, a_total, n, unbiased)
            out[2, s, k], out[3, s, k] = yy, n
