"""Kendall's tau-a for all pairs of columns, by sorting many columns at once.

With the subjects in the order of one column, another column's discordant pairs are its inversions,
which a merge sort counts. Batcher's bitonic network compares the same places whatever the data, so
one vector instruction makes each comparison for a whole panel of columns: O(n log^2 n) a pair,
with no branches.
"""

from typing import Any

import numpy as np

from genlace.numerics.jit import kernel, subroutine
from genlace.numerics.lanes import LANES, load, order, repeat, store, widen
from genlace.numerics.types import Floats, Ints
from genlace.parallel import run_blocks, spans

_CACHE_LINE = 64
_MOST_IN_16_BITS = 2**15 - 2
_RUN = 8
# Rows whose places can be summed in 16 bits.
_CHUNK = 128


def kendall_tau(ranks: Floats) -> Floats:
    """Tau-a between the columns of `midranks`, each pair on the subjects that have both.

    A tied pair of subjects adds 0 but still counts, as the bridge functions need.

    >>> kendall_tau(np.array([[1, 1], [2.5, 2], [2.5, 3], [4, 4]])).round(2)
    array([[1.  , 0.83],
           [0.83, 1.  ]])
    """
    n, p = ranks.shape
    # Keys are even, which frees their lowest bit for a mark. A missing value sorts last.
    narrow, wide = (np.int16, np.int32) if n <= _MOST_IN_16_BITS else (np.int32, np.int64)
    keys = np.full((-(-p // LANES) * LANES, n), n + 1, dtype=narrow)
    keys[:p] = np.fmin(ranks.T, n + 1)
    keys -= n // 2 + 1
    keys *= 2
    absent = 2 * (n - n // 2)
    orders = np.argsort(keys[:p], axis=1, kind="stable")
    columns = np.take_along_axis(keys[:p], orders, axis=1)
    tau = np.empty((len(keys),) * 2)

    def fill(block: tuple[slice, slice]) -> None:
        rows, lanes = block
        panel = np.ascontiguousarray(keys[lanes].T)
        signs, counts = np.empty((2, rows.stop - rows.start, LANES), dtype=wide)
        room = _aligned_rows(2 * n + _RUN, narrow)
        _sum_signs(columns[rows], orders[rows], panel, absent, room, signs, counts)
        shares = signs / np.maximum(counts * (counts - 1) // 2, 1)
        tau[rows, lanes], tau[lanes, rows] = shares, shares.T

    height = max(LANES, 2**18 // max(n, 1))
    # Below the diagonal, the last panel, which is partly empty, meets the fewest columns.
    blocks = [
        (slice(top, min(top + height, p)), lanes)
        for lanes in spans(len(keys), LANES)
        for top in range(lanes.start, p, height)
    ]
    run_blocks(fill, blocks)
    np.fill_diagonal(tau, 1)
    return tau[:p, :p]


def _aligned_rows(count: int, dtype: type[np.integer]) -> Ints:
    """Rows of lanes that straddle no cache lines, which would halve the speed."""
    room = np.empty(count * LANES + _CACHE_LINE, dtype=dtype)
    skipped = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[skipped : skipped + count * LANES].reshape(count, LANES)


@subroutine
def _sort_few(keys: Ints, first: int, mark: Any) -> Any:
    """Sort a run by insertion, mark it, and count its inversions."""
    inversions = repeat(keys, 0)
    for newest in range(_RUN):
        key = newcomer = load(keys, first + newest) | mark
        for place in range(newest):
            sorted_key = load(keys, first + place)
            inversions = inversions + (newcomer < sorted_key)
            smaller, key = order(sorted_key, key)
            store(keys, first + place, smaller)
        store(keys, first + newest, key)
    return widen(inversions)


@subroutine
def _order_four(keys: Ints, row: int, gap: int, a: Any, b: Any, c: Any, d: Any) -> None:
    (a, c), (b, d) = order(a, c), order(b, d)
    (a, b), (c, d) = order(a, b), order(c, d)
    store(keys, row, a)
    store(keys, row + gap, b)
    store(keys, row + 2 * gap, c)
    store(keys, row + 3 * gap, d)


@subroutine
def _order_eight(keys: Ints, low: int, high: int, gap: int, mirrored: bool) -> None:
    """Three stages of the network, for one trip to memory: four rows from each of two places."""
    start, step = (high + 3 * gap, -gap) if mirrored else (high, gap)
    a, e = order(load(keys, low), load(keys, start))
    b, f = order(load(keys, low + gap), load(keys, start + step))
    c, g = order(load(keys, low + 2 * gap), load(keys, start + 2 * step))
    d, h = order(load(keys, low + 3 * gap), load(keys, start + 3 * step))
    _order_four(keys, low, gap, a, b, c, d)
    _order_four(keys, high, gap, e, f, g, h)


@subroutine
def _merge(keys: Ints, first: int, last: int, half: int) -> None:
    """Merge ``half`` sorted rows with the sorted ones after them."""
    gap = half // 4
    for row in range(gap):
        _order_eight(keys, first + row, first + half + gap - 1 - row, gap, True)
    gap //= 8
    while gap > 1:
        for base in range(first, last, 8 * gap):
            for row in range(base, base + gap):
                _order_eight(keys, row, row + 4 * gap, gap, False)
        gap //= 8
    # This may repeat a stage, which changes nothing.
    for row in range(first, last, 8):
        _order_eight(keys, row, row + 4, 1, False)


@subroutine
def _overtaken(keys: Ints, first: int, last: int, half: int, next_mark: Any) -> Any:
    """The inversions that a merge undid, from where its marked keys went. Marks them afresh."""
    zero, one, unmark = repeat(keys, 0), repeat(keys, 1), repeat(keys, ~1)
    # Counted from the end, a marked key's place has risen by the larger keys that it overtook.
    places = widen(zero)
    for chunk in range(first, last, _CHUNK):
        marks = sums = zero
        for row in range(chunk, min(chunk + _CHUNK, last)):
            key = load(keys, row)
            marks = marks + (key & one)
            sums = sums + marks
            store(keys, row, key & unmark | next_mark)
        below = widen(repeat(keys, max(last - chunk - _CHUNK, 0)))
        places = places + widen(sums) + widen(marks) * below
    moved = max(last - first - half, 0)
    return places - repeat(places, moved * (moved + 1) // 2)


@subroutine
def _sort(keys: Ints, start: int, stop: int, absent: int) -> Any:
    """Sort each lane of some rows, and count its inversions. The rows after them are used up."""
    inversions, padded = widen(repeat(keys, 0)), _RUN
    while padded < stop - start:
        padded *= 2
    for row in range(stop, start + padded):
        store(keys, row, repeat(keys, absent + 1))
    # Runs merge as soon as they can, while they are still in cache.
    for offset in range(0, padded, _RUN):
        if start + offset < stop:
            mark = repeat(keys, (offset & _RUN) != 0)
            inversions = inversions + _sort_few(keys, start + offset, mark)
        half, last = _RUN, min(start + offset + _RUN, stop)
        while offset & half:
            begin = offset + _RUN - 2 * half
            if start + begin + half < last:
                _merge(keys, start + begin, last, half)
            mark = repeat(keys, (begin & 2 * half) != 0)
            inversions = inversions + _overtaken(keys, start + begin, last, half, mark)
            half *= 2
    return inversions


@subroutine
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
    """For each sorted column and lane: concordant less discordant pairs, and shared subjects."""
    zero, one, missing = repeat(keys, 0), repeat(keys, 1), repeat(keys, absent)
    for index in range(len(columns)):
        total, start, size = widen(zero), 0, 0
        for row in range(len(panel)):
            size += columns[index, row] != absent
        for row in range(1, size + 1):
            store(keys, row - 1, load(panel, orders[index, row - 1]))
            if row == size or columns[index, row] != columns[index, row - 1]:
                # Subjects tied in this column add nothing: put them in order, and take them off.
                if row - start > 1:
                    _sort(keys, start, row, absent)
                    total = total - _untied_pairs(keys, start, row, missing)
                start = row
        seen = skipped = zero
        false_inversions = widen(zero)
        for row in range(size):
            present = load(keys, row) < missing
            false_inversions = false_inversions + widen(skipped * present)
            seen, skipped = seen + present, skipped + one - present
        discordant = _sort(keys, 0, size, absent) - false_inversions
        store(signs, index, total + _untied_pairs(keys, 0, size, missing) - discordant - discordant)
        store(counts, index, widen(seen))
