"""Distance correlation of every column with every other, each by its cheapest exact route."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from genlace.numerics.distance_pairs import (
    SNPS_AT_ONCE,
    SortedColumns,
    call_products,
    sorted_products,
)
from genlace.numerics.types import Floats, Mask
from genlace.parallel import map_blocks, run_blocks, spans

# Up to here a matrix product over all pairs of subjects beats sorting.
_MOST_SUBJECTS_FOR_PRODUCT = 400
_VALUES_AT_ONCE = 2**20
_COLUMNS_AT_ONCE = 64
_ROUNDING = 1e-13


class Products(NamedTuple):
    """Sums over pairs of subjects of products of centred distances, for each pair of columns."""

    xy: Floats
    xx: Floats
    yy: Floats
    n: Floats

    def correlation(self, *, unbiased: bool = True) -> Floats:
        """Squared distance correlation: 0 for a constant, and NaN with too few subjects."""
        with np.errstate(invalid="ignore"):
            scale = np.sqrt(self.xx) * np.sqrt(self.yy)
            ratio = np.clip(self.xy / np.where(scale > 0, scale, np.inf), -1, 1)
        return np.where(self.n >= (4 if unbiased else 2), ratio, np.nan)


def column_products(x: Floats, y: Floats, *, unbiased: bool = True) -> Products:
    """For subjects x columns arrays with NaN for missing. ``unbiased`` is U-centring."""
    x_calls, y_calls = are_calls(x), are_calls(y)
    if x_calls.all():
        return products_of_calls(x, SortedColumns.of(y), unbiased=unbiased)
    out = np.empty((4, x.shape[1], y.shape[1]))
    if x_calls.any():
        out[:, x_calls] = products_of_calls(x[:, x_calls], SortedColumns.of(y), unbiased=unbiased)
        out[:, ~x_calls] = column_products(x[:, ~x_calls], y, unbiased=unbiased)
    elif y_calls.any():
        xy, yy, xx, n = column_products(y, x, unbiased=unbiased)
        return Products(xy.T, xx.T, yy.T, n.T)
    elif 4 <= len(x) <= _MOST_SUBJECTS_FOR_PRODUCT and not np.isnan(x.sum() + y.sum()):
        out[0], xx, out[2] = _by_product(x, y, unbiased)
        out[1], out[3] = xx[:, None], len(x)
    else:
        _by_sorting(x, y, unbiased, out)
    return Products(*out)


def are_calls(values: Floats) -> Mask:
    """Which columns hold nothing but 0, 1, 2 and NaN."""
    return ((values == 0) | (values == 1) | (values == 2) | np.isnan(values)).all(axis=0)


def products_of_calls(calls: Floats, y: SortedColumns, *, unbiased: bool = True) -> Products:
    """For subjects x SNPs calls of 0, 1, 2 or NaN. Each pair takes O(n)."""
    out = np.empty((4, calls.shape[1], len(y.counts)))

    def fill(tile: tuple[slice, slice]) -> None:
        block = calls[:, tile[0]]
        padded = np.zeros((len(calls) + 1, SNPS_AT_ONCE), np.uint8)
        padded[:-1, : block.shape[1]] = (
            (block >= 0) + np.uint8(2) * (block >= 1) + np.uint8(4) * (block >= 2)
        )
        part = np.empty(out[:, *tile].shape)
        call_products(padded, y.take(tile[1]), int(unbiased), part)
        out[:, *tile] = part

    snps, measures = spans(out.shape[1], SNPS_AT_ONCE), spans(out.shape[2], 3 * _COLUMNS_AT_ONCE)
    run_blocks(fill, [(some, others) for some in snps for others in measures])
    return Products(*out)


def set_products(x: Floats, y: Floats, *, unbiased: bool = True) -> Products:
    """For Euclidean distances over all columns of two complete arrays, in O(n) memory."""
    n = len(x)

    def sum_rows(rows: slice) -> Floats:
        a, b = cdist(x[rows], x), cdist(y[rows], y)
        return np.array([a.sum(1), b.sum(1), np.vecdot(a, b), np.vecdot(a, a), np.vecdot(b, b)])

    a, b, ab, aa, bb = np.hstack(list(map_blocks(sum_rows, spans(n, _VALUES_AT_ONCE // n + 1))))
    terms = np.array([[ab.sum(), aa.sum(), bb.sum()], [a @ b, a @ a, b @ b]])
    totals = np.array([a.sum() * b.sum(), a.sum() ** 2, b.sum() ** 2])
    centred = terms[0] - (2 * terms[1] - totals / (n - unbiased)) / (n - 2 * unbiased)
    centred[1:] *= centred[1:] > _ROUNDING * terms[0, 1:]
    return Products(centred[0], centred[1], centred[2], np.array(n))


def centring_terms(row_sums: Floats, n: Floats | int, *, unbiased: bool = True) -> Floats:
    """The t, along the last axis, for which a_ij - t_i - t_j is the centred distance."""
    total = row_sums.sum(axis=-1, keepdims=True)
    return (row_sums - total / (2 * (n - unbiased))) / (n - 2 * unbiased)


def u_centre(distances: Floats) -> Floats:
    """U-centre a symmetric matrix with a zero diagonal, in place."""
    terms = centring_terms(distances.sum(axis=1), len(distances))
    distances -= terms
    distances -= terms[:, None]
    np.fill_diagonal(distances, 0)
    return distances


def _by_sorting(x: Floats, y: Floats, unbiased: bool, out: Floats) -> None:
    left = SortedColumns.of(x)
    right = left if y is x else SortedColumns.of(y)

    def fill(tile: tuple[slice, slice]) -> None:
        part = np.empty(out[:, *tile].shape)
        sorted_products(left.take(tile[0]), right.take(tile[1]), int(unbiased), part)
        if y is x:
            out[:, tile[1], tile[0]] = part[[0, 2, 1, 3]].mT
        out[:, *tile] = part

    rows, columns = (spans(size, _COLUMNS_AT_ONCE // 4) for size in out.shape[1:])
    run_blocks(fill, [(a, b) for a in rows for b in columns if y is not x or a.start <= b.start])


def _by_product(x: Floats, y: Floats, unbiased: bool) -> tuple[Floats, Floats, Floats]:
    """The cross products and each side's squares, from distances i < j a few rows at a time."""
    n, sides = len(x), [x] if y is x else [x, y]
    sides = [np.ascontiguousarray(side, dtype=float) for side in sides]
    first, second = np.triu_indices(n, 1)
    xy, squares = np.zeros((x.shape[1], y.shape[1])), [np.zeros(s.shape[1]) for s in sides]
    for pairs in spans(first.size, 512):
        distances = [side[first[pairs]] - side[second[pairs]] for side in sides]
        for total, some in zip(squares, distances, strict=True):
            total += 2 * np.einsum("ij,ij->j", np.abs(some, out=some), some)
        xy += distances[0].T @ distances[-1]
    rows = [_row_sums(side) for side in sides]
    terms = [2 * centring_terms(side, n, unbiased=unbiased) for side in rows]
    for total, side, term in zip(squares, rows, terms, strict=True):
        centred = total - np.vecdot(side, term)
        total[:] = np.where(centred > _ROUNDING * total, centred, 0)
    return 2 * xy - rows[0] @ terms[-1].T, squares[0], squares[-1]


def _row_sums(values: Floats) -> Floats:
    """Columns x subjects: each value's summed distance to the rest of its complete column."""
    order, ordered, _ = SortedColumns.of(values)
    running, sums = np.cumsum(ordered, axis=1), np.empty(order.shape)
    slopes = 2 * np.arange(1, len(values) + 1) - len(values)
    np.put_along_axis(sums, order, ordered * slopes + running[:, -1:] - 2 * running, axis=1)
    return sums
