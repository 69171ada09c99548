"""Euclidean distances within groups of columns, streamed so that features x n x n is never held.

A subject who lacks a whole feature has a centred distance of 0 to everyone, which adds nothing to
any product. Values are single precision; sums over many pairs are double.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import numpy as np

from genlace.numerics.distance import centring_terms
from genlace.numerics.jit import subroutine, vector_kernel
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans

_PAIRS_AT_ONCE = 2048
_FEATURES_AT_ONCE = 32
_ROUNDING = 1e-6


class Features(NamedTuple):
    """Groups of columns. Feature f has the rows ``starts[f]:starts[f + 1]`` of ``values``."""

    values: Floats
    """Columns x subjects, centred, with 0 where missing."""
    starts: Ints
    present: Floats
    """Features x subjects: 1 if the subject has any of the feature's columns, else 0."""

    @classmethod
    def of(cls, values: Floats, sizes: Ints) -> Self:
        """From subjects x columns with NaN for missing, and each feature's number of columns."""
        missing, starts = np.isnan(values.T), np.r_[0, np.cumsum(sizes)]
        rows = np.where(missing, 0, values.T)
        rows = rows - (rows.sum(1) / np.maximum((~missing).sum(1), 1)).astype(rows.dtype)[:, None]
        rows[missing] = 0
        present = ~np.logical_and.reduceat(missing, starts[:-1])
        return cls(_single(rows), starts, _single(present))

    @property
    def shape(self) -> tuple[int, int]:
        """Features and subjects."""
        return self.present.shape[0], self.present.shape[1]

    def span(self, features: slice) -> Self:
        """Neighbouring features, without a copy."""
        starts = self.starts[features.start : features.stop + 1]
        rows = self.values[starts[0] : starts[-1]]
        return type(self)(rows, starts - starts[0], self.present[features])

    def pick(self, features: Ints) -> Self:
        """Any features."""
        sizes = np.diff(self.starts)[features]
        rows = self.values[ranges(self.starts[features], sizes)]
        return type(self)(rows, np.r_[0, np.cumsum(sizes)], self.present[features])

    def of_subjects(self, subjects: Ints) -> Self:
        """The same features for these subjects, in this order."""
        return type(self)(
            self.values.take(subjects, 1), self.starts, self.present.take(subjects, 1)
        )


class Centred(NamedTuple):
    """Features with what U-centres their distances and scales them to a unit sum of squares."""

    features: Features
    terms: Floats
    scales: Floats
    """0 for a feature that U-centring leaves nothing of."""

    @classmethod
    def of(cls, features: Features) -> Self:
        """Pass once over all pairs of subjects."""

        def centre(some: slice) -> tuple[Floats, Floats]:
            part = features.span(some)
            sums, squares = np.zeros(part.shape), np.zeros(part.shape[0])
            _sum_distances(part, sums, squares, np.empty(part.shape[1], np.float32))
            counts = np.maximum(part.present.sum(axis=1, keepdims=True, dtype=float), 4)
            terms = centring_terms(sums, counts)
            centred = squares - 2 * np.vecdot(sums, terms)
            return terms, np.where(centred > _ROUNDING * squares, centred, np.inf) ** -0.5

        parts = map_blocks(centre, spans(features.shape[0], _FEATURES_AT_ONCE))
        return cls(features, *(_single(np.concatenate(side)) for side in zip(*parts, strict=True)))

    def pick(self, features: Ints) -> Self:
        """Any features."""
        return type(self)(self.features.pick(features), self.terms[features], self.scales[features])

    def of_subjects(self, subjects: Ints) -> Self:
        """Some subjects, still centred and scaled as among all."""
        return type(self)(
            self.features.of_subjects(subjects), self.terms.take(subjects, 1), self.scales
        )

    def tile(self, rows: slice, columns: slice) -> Floats:
        """Features x rows x columns of the centred distances."""
        shape = len(self.scales), rows.stop - rows.start, columns.stop - columns.start
        out = np.empty(shape, np.float32)
        _fill(self, rows.start, columns.start, out)
        return out

    def weighted(self, weights: Floats, n_rows: int) -> Floats:
        """The weighted sum of the centred distances from the first subjects to all."""
        count, n = self.features.shape
        rows = spans(n_rows, max(1, 2**18 // (count * n)))
        return np.vstack(
            [np.tensordot(_single(weights), self.tile(r, slice(0, n)), 1) for r in rows]
        )


def block_pairs(n_blocks: int) -> list[tuple[int, int]]:
    """The order in which sums over two blocks of subjects are stored."""
    return list(combinations_with_replacement(range(n_blocks), 2))


def exact_sums(
    x: Centred, y: Centred, blocks: list[slice], out: Floats, families: Ints | None = None
) -> None:
    """Fill `block_pairs` x features x features with sums of products over the subject pairs.

    Added up, they are the squared distance correlations. Any set of blocks is a sum of some.
    Pairs within ``families``, each of which lies in one block, are left out.
    """

    def tile(pair: tuple[int, int]) -> Floats:
        first, second = blocks[pair[0]], blocks[pair[1]]
        total = np.zeros(out.shape[1:])
        step = max(1, _PAIRS_AT_ONCE // (second.stop - second.start))
        for start in range(first.start, first.stop, step):
            rows = slice(start, min(start + step, first.stop))
            left = x.tile(rows, second)
            right = left if y is x else y.tile(rows, second)
            if families is not None and first == second:
                right *= families[rows, None] != families[second]
            total += left.reshape(len(left), -1) @ right.reshape(len(right), -1).T
        return total if first == second else 2 * total

    for place, sums in enumerate(map_blocks(tile, block_pairs(len(blocks)), label="Distances")):
        out[place] = sums


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Several ranges, end to end.

    >>> ranges(np.array([5, 0]), np.array([2, 1]))
    array([5, 6, 0])
    """
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def _single(values: np.ndarray) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float32)


# Indices are unsigned below, as the check for negative ones would stop the loops vectorising.


@subroutine
def _distances(
    values: Floats, low: int, high: int, i: int, at: int, size: int, row: Floats
) -> None:
    start, count = np.uint64(at), np.uint64(size)
    if high - low == 1:
        own = values[low, i]
        for j in range(count):
            row[j] = abs(values[low, start + j] - own)
        return
    for j in range(count):
        row[j] = 0
    fours = high - (high - low) % 4
    for c in range(low, fours, 4):
        first, second, third, fourth = (
            values[c, i],
            values[c + 1, i],
            values[c + 2, i],
            values[c + 3, i],
        )
        for j in range(count):
            p, q = values[c, start + j] - first, values[c + 1, start + j] - second
            r, s = values[c + 2, start + j] - third, values[c + 3, start + j] - fourth
            row[j] += p * p + q * q + r * r + s * s
    for c in range(fours, high):
        own = values[c, i]
        for j in range(count):
            p = values[c, start + j] - own
            row[j] += p * p
    for j in range(count):
        row[j] = np.sqrt(row[j])


@vector_kernel
def _sum_distances(features: Features, sums: Floats, squares: Floats, row: Floats) -> None:
    values, starts, present = features
    for f in range(sums.shape[0]):
        for i in range(1, sums.shape[1]):
            if present[f, i]:
                _distances(values, starts[f], starts[f + 1], i, 0, i, row)
                total = square = 0.0
                for j in range(i):
                    distance = np.float64(row[j] * present[f, j])
                    sums[f, j] += distance
                    total, square = total + distance, square + distance * distance
                sums[f, i] += total
                squares[f] += 2 * square


@vector_kernel
def _fill(centred: Centred, first_row: int, first_column: int, out: Floats) -> None:
    (values, starts, present), terms, scales = centred
    size, start = out.shape[2], np.uint64(first_column)
    row = np.empty(size, np.float32)
    for f in range(out.shape[0]):
        for place in range(out.shape[1]):
            i = first_row + place
            _distances(values, starts[f], starts[f + 1], i, first_column, size, row)
            own, scale = terms[f, i], scales[f] * present[f, i]
            for j in range(np.uint64(size)):
                out[f, place, j] = (
                    (row[j] - own - terms[f, start + j]) * present[f, start + j] * scale
                )
            if 0 <= i - first_column < size:
                out[f, place, i - first_column] = 0
