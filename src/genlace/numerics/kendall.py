"""Kendall's tau-a for all pairs of columns, by sorting many columns at once.

With the subjects in the order of one column, another column's discordant pairs are its inversions,
which a merge sort counts. Batcher's merging network compares the same places whatever the data, so
one vector instruction makes each comparison for a whole panel of columns: O(n log^2 n) a pair,
with no branches.
"""

from typing import Any

import numpy as np

from genlace.numerics.jit import kernel
from genlace.numerics.lanes import LANES, load, order, repeat, store, widen
from genlace.numerics.types import Floats, Ints
from genlace.parallel import run_blocks, spans

_CACHE_LINE = 64


def kendall_tau(ranks: Floats) -> Floats:
    """Tau-a between the columns of `midranks`, each pair on the subjects that have both.

    A tied pair of subjects adds 0 but still counts, as the bridge functions need.

    >>> kendall_tau(np.array([[1, 1], [2.5, 2], [2.5, 3], [4, 4]])).round(2)
    array([[1.  , 0.83],
           [0.83, 1.  ]])
    """
    n, p = ranks.shape
    # Keys are even, which frees their lowest bit for a mark. A missing value sorts last.
    absent = 2 * (n + 1)
    narrow, wide = (np.int16, np.int32) if absent < 2**15 else (np.int32, np.int64)
    keys = np.full((-(-p // LANES) * LANES, n), absent, dtype=narrow)
    keys[:p] = np.fmin(ranks.T, n + 1)
    keys[:p] *= 2
    orders = np.argsort(keys[:p], axis=1, kind="stable")
    tau = np.zeros((p, len(keys)))

    def fill(block: tuple[slice, slice]) -> None:
        rows, lanes = block
        panel = np.ascontiguousarray(keys[lanes].T)
        signs, counts = np.empty((2, rows.stop - rows.start, LANES), dtype=wide)
        _sum_signs(keys[rows], orders[rows], panel, absent, _aligned_like(panel), signs, counts)
        tau[rows, lanes] = signs / np.maximum(counts * (counts - 1) // 2, 1)

    height = max(LANES, 2**18 // max(n, 1))
    panels = spans(len(keys), LANES)
    run_blocks(fill, [(rows, at) for at in panels for rows in spans(min(at.stop, p), height)])
    upper = np.triu(tau[:, :p], k=1)
    return upper + upper.T + np.eye(p)


def _aligned_like(panel: Ints) -> Ints:
    """Room for a panel whose rows straddle no cache lines, which would halve the speed."""
    room = np.empty(panel.size + _CACHE_LINE, dtype=panel.dtype)
    skipped = -room.ctypes.data % _CACHE_LINE // panel.itemsize
    return room[skipped : skipped + panel.size].reshape(panel.shape)


@kernel
def _sort(keys: Ints, start: int, stop: int) -> Any:
    """Sort each lane of some rows, and count its inversions."""
    zero, one, unmark = repeat(keys, 0), repeat(keys, 1), repeat(keys, ~1)
    inversions, half = widen(zero), 1
    for row in range(start + 1, stop, 2):
        store(keys, row, load(keys, row) | one)
    while half < stop - start:
        for first in range(start, stop, 2 * half):
            last, gap = min(first + 2 * half, stop), half
            while gap:
                # Runs of ``gap`` rows take turns, to be compared with the next run and skipped.
                row = base = first + (gap if gap < half else 0)
                while row + gap < last:
                    smaller, larger = order(load(keys, row), load(keys, row + gap))
                    store(keys, row, smaller)
                    store(keys, row + gap, larger)
                    row += 1 + ((row + 1 - base) & gap)
                gap >>= 1
            # The later half is marked, so an earlier key was overtaken by the marks now above it.
            marks, next_mark = zero, one if (first - start) & (2 * half) else zero
            for row in range(first, last):
                key = load(keys, row)
                marked = key & one
                inversions = inversions + widen(marks & (marked - one))
                marks = marks + marked
                store(keys, row, key & unmark | next_mark)
        half *= 2
    return inversions


@kernel
def _untied_pairs(keys: Ints, start: int, stop: int, absent: Any) -> Any:
    """In each sorted lane, the pairs of observed keys that differ."""
    seen = below = previous = repeat(keys, 0)
    pairs = widen(seen)
    for row in range(start, stop):
        key = load(keys, row)
        below = order(below, seen * (previous < key))[1]
        pairs = pairs + widen(below * (key < absent))
        seen, previous = seen + repeat(keys, 1), key
    return pairs


@kernel
def _sum_signs(
    columns: Ints, orders: Ints, panel: Ints, absent: int, keys: Ints, signs: Ints, counts: Ints
) -> None:
    """For each column and lane: concordant less discordant pairs, and the subjects with both."""
    zero, one, missing = repeat(keys, 0), repeat(keys, 1), repeat(keys, absent)
    for index in range(len(columns)):
        total, start, size = widen(zero), 0, 0
        while size < len(panel) and columns[index, orders[index, size]] != absent:
            store(keys, size, load(panel, orders[index, size]))
            rank = columns[index, orders[index, size]]
            size += 1
            if size == len(panel) or columns[index, orders[index, size]] != rank:
                # Subjects tied in this column add nothing: put them in order, and take them off.
                if size - start > 1:
                    _sort(keys, start, size)
                    total = total - _untied_pairs(keys, start, size, missing)
                start = size
        seen = skipped = zero
        false_inversions = widen(zero)
        for row in range(size):
            present = load(keys, row) < missing
            false_inversions = false_inversions + widen(skipped * present)
            seen, skipped = seen + present, skipped + one - present
        discordant = _sort(keys, 0, size) - false_inversions
        store(signs, index, total + _untied_pairs(keys, 0, size, missing) - discordant - discordant)
        store(counts, index, widen(seen))
