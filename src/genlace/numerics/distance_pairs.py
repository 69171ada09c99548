"""Exact kernels for the centred distance products of single columns, without n x n matrices.

With a and b the distances of two columns, their centred product is

    sum(a_ij b_ij) - 2 sum(a_i. b_i.) / (n - 2) + a.. b.. / ((n - 1)(n - 2))

when U-centred, and has n for n - 1 and n - 2 when double-centred. Each pair of columns uses the
subjects that have both.
"""

from typing import NamedTuple, Self

import numpy as np

from genlace.numerics.jit import subroutine, vector_kernel
from genlace.numerics.types import Floats, Ints

SNPS_AT_ONCE = 256
_STEPS = 4  # Subjects taken at once, so that the running sums stay in registers.
_RUN = 16
_UNIT, _ONLY = np.array([0.0, 1.0]), np.uint64(1)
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
        return type(self)(self.order[columns], self.values[columns], self.counts[columns])


@subroutine
def _centre(products: float, rows: float, totals: float, n: float, unbiased: int) -> float:
    return products - (2 * rows - totals / (n - unbiased)) / (n - 2 * unbiased)


@subroutine
def _variance(squares: float, rows: float, total: float, n: float, unbiased: int) -> float:
    """U-centring leaves nothing of a column with one odd value, except rounding."""
    centred = _centre(squares, rows, total * total, n, unbiased)
    return centred if centred > _ROUNDING * squares else 0.0


@subroutine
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


@subroutine
def _concordant(x: Floats, y: Floats, times: Floats, ranks: Ints, spare: Ints, n: int) -> float:
    """The sum of y_j (x_j - x_i) over the pairs in which i comes before j in both x and y.

    Arrays are in the order of x, and ``times`` is each subject's place in y. ``ranks`` lists them
    in the order of y, and is halved by x again and again, without branches, down to short runs.
    """
    total, half = 0.0, _RUN
    while 2 * half < n:
        half *= 2
    while half >= _RUN:
        for start in range(0, n, 2 * half):
            low, high = np.uint64(start), np.uint64(start + half)
            middle, count, below = high, 0.0, 0.0
            for place in range(np.uint64(start), np.uint64(min(start + 2 * half, n))):
                rank = ranks[place]
                upper = np.uint64(rank >= middle)
                total += _UNIT[upper] * y[rank] * (x[rank] * count - below)
                count, below = count + _UNIT[_ONLY - upper], below + _UNIT[_ONLY - upper] * x[rank]
                spare[low + upper * (high - low)] = rank
                low, high = low + (_ONLY - upper), high + upper
        ranks, spare, half = spare, ranks, half // 2
    for lag in range(1, min(_RUN, n)):
        later_x, later_y, later = x[lag:n], y[lag:n], times[lag:n]
        for i in range(n - lag):
            term = later_y[i] * (later_x[i] - x[i])
            total += term if (times[i] < later[i]) & ((i & (_RUN - 1)) < _RUN - lag) else 0.0
    return total


@subroutine
def _pair_sums(
    x: Floats, a: Floats, y: Floats, b: Floats, ranks: Ints, n: int
) -> tuple[float, float]:
    """The sum of a_i. b_i., and what `_concordant` leaves out of the sum of a_ij b_ij."""
    rows = rest = earlier = 0.0
    for place in range(n):
        rank = ranks[place]
        rows += a[rank] * b[place]
        rest += y[place] * (4 * (earlier - place * x[rank]) - 2 * a[rank])
        earlier += x[rank]
    return rows, rest


@vector_kernel
def sorted_products(x: SortedColumns, y: SortedColumns, unbiased: int, out: Floats) -> None:
    """Fill ``out[:, j, k]`` with the centred xy, xx, yy and n of column j of x and k of y.

    Each pair takes O(n log n).
    """
    subjects = x.order.shape[1]
    places, work = np.empty((4, subjects + 1), np.uint64), np.empty((6, subjects + 1))
    in_y, rank_of, ranks, spare = places[0], places[1], places[2], places[3]
    xs, ys, a, b, paired, times = work[0], work[1], work[2], work[3], work[4], work[5]
    for k in range(y.order.shape[0]):
        for place in range(subjects):
            in_y[y.order[k, place]] = place < y.counts[k]
        for j in range(x.order.shape[0]):
            kept = np.uint64(0)
            for place in range(x.counts[j]):
                subject = np.uint64(x.order[j, place])
                xs[kept], rank_of[subject] = x.values[j, place], kept
                kept += in_y[subject]
            for place in range(x.counts[j], subjects):
                rank_of[x.order[j, place]] = subjects
            kept = np.uint64(0)
            for place in range(y.counts[k]):
                rank = rank_of[np.uint64(y.order[k, place])]
                ys[kept] = paired[rank] = y.values[k, place]
                ranks[kept], times[rank] = rank, place
                kept += np.uint64(rank != np.uint64(subjects))
            n = np.int64(kept)
            a_total, out[1, j, k] = _row_sums(xs, n, a, unbiased)
            b_total, out[2, j, k] = _row_sums(ys, n, b, unbiased)
            rows, products = _pair_sums(xs, a, ys, b, ranks, n)
            products += 8 * _concordant(xs, paired, times, ranks, spare, n)
            out[0, j, k] = _centre(products, rows, a_total * b_total, float(n), unbiased)
            out[3, j, k] = n


# Running sums of the sweep, each `SNPS_AT_ONCE` long, in one array so that none can alias another.
_ONE, _TWO, _WITHIN, _B_ONE, _B_TWO, _SLOPE, _B, _B_SUM, _B_SQUARES, _Y_SQUARES, _END = range(
    0, 11 * SNPS_AT_ONCE, SNPS_AT_ONCE
)


@subroutine
def _bit(code: int, bit: int) -> float:
    return 1.0 if code & bit else 0.0


@subroutine
def _sweep(calls: Ints, walk: Ints, y: Floats, b: Floats, n: int, sums: Floats) -> None:
    for at in range(0, n, _STEPS):
        rows = calls[walk[at]], calls[walk[at + 1]], calls[walk[at + 2]], calls[walk[at + 3]]
        ys, bs = (y[at], y[at + 1], y[at + 2], y[at + 3]), (b[at], b[at + 1], b[at + 2], b[at + 3])
        for s in range(SNPS_AT_ONCE):
            four = rows[0][s], rows[1][s], rows[2][s], rows[3][s]
            one, two, within = sums[_ONE + s], sums[_TWO + s], sums[_WITHIN + s]
            b_one, b_two = sums[_B_ONE + s], sums[_B_TWO + s]
            for step in range(_STEPS):
                first, second = _bit(four[step], 2), _bit(four[step], 4)
                within += (first * one + second * two) * ys[step]
                one, b_one = one + first, b_one + first * bs[step]
                two, b_two = two + second, b_two + second * bs[step]
            sums[_ONE + s], sums[_TWO + s], sums[_WITHIN + s] = one, two, within
            sums[_B_ONE + s], sums[_B_TWO + s] = b_one, b_two


@subroutine
def _sweep_gapped(calls: Ints, walk: Ints, y: Floats, n: int, sums: Floats) -> None:
    """With missing calls the row sums b differ by SNP, so they run too, from 0 at the lowest y."""
    for at in range(0, n, _STEPS):
        rows = calls[walk[at]], calls[walk[at + 1]], calls[walk[at + 2]], calls[walk[at + 3]]
        ys = y[at], y[at + 1], y[at + 2], y[at + 3], y[at + 4]
        for s in range(SNPS_AT_ONCE):
            four = rows[0][s], rows[1][s], rows[2][s], rows[3][s]
            one, two, within = sums[_ONE + s], sums[_TWO + s], sums[_WITHIN + s]
            b_one, b_two, slope = sums[_B_ONE + s], sums[_B_TWO + s], sums[_SLOPE + s]
            b, b_sum, b_squares = sums[_B + s], sums[_B_SUM + s], sums[_B_SQUARES + s]
            y_squares = sums[_Y_SQUARES + s]
            for step in range(_STEPS):
                known, first, second = _bit(four[step], 1), _bit(four[step], 2), _bit(four[step], 4)
                slope, y_squares = slope + known, y_squares + known * (ys[step] * ys[step])
                b_sum, b_squares = b_sum + known * b, b_squares + known * b * b
                within += (first * one + second * two) * ys[step]
                one, b_one = one + first, b_one + first * b
                two, b_two = two + second, b_two + second * b
                b += 2 * (ys[step + 1] - ys[step]) * slope
            sums[_ONE + s], sums[_TWO + s], sums[_WITHIN + s] = one, two, within
            sums[_B_ONE + s], sums[_B_TWO + s], sums[_SLOPE + s] = b_one, b_two, slope
            sums[_B + s], sums[_B_SUM + s], sums[_B_SQUARES + s] = b, b_sum, b_squares
            sums[_Y_SQUARES + s] = y_squares


@subroutine
def _count_calls(calls: Ints, rows: Ints, sign: int, counts: Ints) -> None:
    """Add or remove subjects in the counts of calls of at least 0, 1 and 2."""
    for row in rows:
        for level in range(3):
            line, count = calls[row], counts[level]
            for s in range(SNPS_AT_ONCE):
                count[s] += np.int32(sign) if line[s] & (1 << level) else np.int32(0)


@vector_kernel
def call_products(calls: Ints, y: SortedColumns, unbiased: int, out: Floats) -> None:
    """As `sorted_products`, in O(n), for (subjects + 1) x `SNPS_AT_ONCE` coded calls.

    The distance between two calls is the sum of their differences in "at least 1" and "at least 2".
    So one sweep up y, counting both, gives every sum. A code's three bits say that the call is
    known, at least 1, and 2. The last row is padding, and all 0.
    """
    subjects = y.order.shape[1]
    everyone, counts = np.zeros((3, SNPS_AT_ONCE), np.int32), np.zeros((3, SNPS_AT_ONCE), np.int32)
    _count_calls(calls, y.order[0], 1, everyone)
    gapped = False
    for s in range(out.shape[1]):
        gapped |= everyone[0, s] < subjects
    walk, sums = np.zeros(subjects + _STEPS, np.int64), np.zeros(_END)
    work = np.zeros((2, subjects + _STEPS))
    ys, b = work[0], work[1]
    for k in range(y.order.shape[0]):
        present = y.counts[k]
        for place in range(walk.size):
            walk[place] = y.order[k, place] if place < present else subjects
            ys[place] = y.values[k, max(min(place, present - 1), 0)]
        for s in range(SNPS_AT_ONCE):
            for level in range(3):
                counts[level, s] = everyone[level, s]
        _count_calls(calls, y.order[k, present:], -1, counts)
        for s in range(_END):
            sums[s] = 0.0
        for s in range(SNPS_AT_ONCE):
            sums[_ONE + s], sums[_TWO + s] = (1 - counts[1, s]) / 2, (1 - counts[2, s]) / 2
            sums[_SLOPE + s] = -counts[0, s] / 2
        b_total, yy = _row_sums(ys, present, b, unbiased)
        if gapped:
            _sweep_gapped(calls, walk, ys, present, sums)
        else:
            _sweep(calls, walk, ys, b, present, sums)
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
            products = 2 * (b_one + b_two) - 8 * sums[_WITHIN + s]
            rows = (one + two) * b_total + (n - 2 * one) * b_one + (n - 2 * two) * b_two
            n0, n1, a0, a1, a2 = n - one, one - two, one + two, n - one + two, 2 * n - one - two
            a_total, a_rows = n0 * a0 + n1 * a1 + two * a2, n0 * a0**2 + n1 * a1**2 + two * a2**2
            out[0, s, k] = _centre(products, rows, a_total * b_total, n, unbiased)
            out[1, s, k] = _variance(2 * n1 * a1 + 8 * n0 * two, a_rows, a_total, n, unbiased)
            out[2, s, k], out[3, s, k] = yy, n
