"""Each column's neighbours, by forward selection on correlations that are computed on demand."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from genlace.numerics.jit import vector_kernel
from genlace.numerics.products import cross
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks, spans

NONE = -1
# A column that its predecessors explain almost wholly has nothing left to test or to add.
_LEAST_VARIANCE = 1e-3
_TARGETS_AT_ONCE = 16


class Neighbourhoods(NamedTuple):
    """One row for each target."""

    members: Ints
    """The chosen columns in the order of choice, padded with `NONE`."""
    dependent: Mask
    """Targets x members x members: whether the last drops out when the other is barred."""

    def renumbered(self, columns: Ints) -> Self:
        """The same, with each member's number looked up in ``columns``."""
        return self._replace(members=np.where(self.members == NONE, NONE, columns[self.members]))

    def apart_from(self, rows: Ints, others: Ints, groups: Ints) -> Ints:
        """The members of these rows, less those that owe their place to the group of ``others``.

        Chosen for how they fit beside a column, such members would flatter that column's test.
        """
        members = self.members[rows]
        own = (members != NONE) & (groups[members] == groups[others, None])
        pairs, slots = np.nonzero(own)
        members[pairs] = np.where(self.dependent[rows[pairs], slots], NONE, members[pairs])
        return members


def padded(rows: Sequence[Ints]) -> Ints:
    """Rows of unequal length as one array, filled up with `NONE`."""
    table = np.full((len(rows), max(map(len, rows), default=0)), NONE)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def select_neighbours(
    units: Floats, targets: Ints, groups: Ints, hurdles: Floats, most: Ints
) -> tuple[Neighbourhoods, Floats]:
    """Give each target the column that explains most of what is left, while one clears its hurdle.

    ``units`` are columns x subjects, each of length 1. ``hurdles`` are the squared partial
    correlations to beat, and broadcast to targets x columns. A target takes at most ``most``
    members, and none from its own group. Also returns each target's correlation with every column
    given its members, which is NaN for a member itself.
    """
    members = np.full((targets.size, int(most.max(initial=0))), NONE)
    partial = np.empty((targets.size, len(units)))
    hurdles = np.broadcast_to(hurdles, partial.shape)
    rows: Floats = np.empty((0, len(units)))
    row_of = np.full(len(units), NONE)

    def advance(places: Ints) -> list[int]:
        return [
            _select(
                (rows, row_of, groups),
                targets[place],
                np.array(hurdles[place]),
                members[place, : most[place]],
                partial[place],
            )
            for place in places
        ]

    waiting, wanted = np.arange(targets.size), targets
    while waiting.size:
        wanted = np.unique(wanted)
        row_of[wanted] = len(rows) + np.arange(wanted.size)
        fresh = cross(units[wanted].T, units.T)
        rows = np.concatenate([rows, fresh]) if len(rows) else fresh
        batches = [waiting[span] for span in spans(waiting.size, _TARGETS_AT_ONCE)]
        lacking = np.concatenate(list(map_blocks(advance, batches)))
        waiting, wanted = waiting[lacking != NONE], lacking[lacking != NONE]
    members = members[:, : (members != NONE).sum(axis=1).max(initial=0)]
    dependent = np.zeros((*members.shape, members.shape[1]), dtype=bool)
    for target, chosen, bars, answer in zip(targets, members, hurdles, dependent, strict=True):
        columns = np.append(chosen[chosen != NONE], target)
        _find_dependent(
            rows[np.ix_(row_of[columns], columns)], groups[columns], bars[columns], answer
        )
    return Neighbourhoods(members, dependent), partial


@vector_kernel
def _find_dependent(correlations: Floats, groups: Ints, hurdles: Floats, dependent: Mask) -> None:
    """Select again among the members, without each in turn. The target comes last."""
    count = groups.size - 1
    places, again, unused = np.arange(count + 1), np.empty(count, np.intp), np.empty(count + 1)
    for barred in range(count):
        open_groups = groups.copy()
        for member in range(count):
            again[member], dependent[barred, member] = NONE, True
            if groups[member] == groups[barred]:
                open_groups[member] = groups[count]
        _select((correlations, places, open_groups), count, hurdles, again, unused)
        for chosen in again:
            if chosen != NONE:
                dependent[barred, chosen] = False


@vector_kernel
def _select(
    known: tuple[Floats, Ints, Ints], target: int, hurdles: Floats, members: Ints, partial: Floats
) -> int:
    """Fill ``members`` and ``partial``, or return the column whose correlations are needed."""
    rows, row_of, groups = known
    size = partial.size
    covariance, variance = rows[row_of[target]].copy(), np.ones(size)
    factors = np.empty((members.size, size))
    for step in range(members.size):
        best, most, left = NONE, 0.0, covariance[target]
        for column in range(size):
            explained = covariance[column] ** 2
            if (
                explained > max(hurdles[column] * left, most) * variance[column]
                and variance[column] > _LEAST_VARIANCE
                and groups[column] != groups[target]
            ):
                # The margin lets the first of several identical columns win, whatever the rounding.
                best, most = column, explained / variance[column] * (1 + 1e-9)
        if best == NONE or left < _LEAST_VARIANCE:
            break
        if row_of[best] == NONE:
            return best
        members[step], factor = best, factors[step]
        for column in range(size):
            factor[column] = rows[row_of[best], column]
        for earlier in range(step):
            weight = factors[earlier, best]
            for column in range(size):
                factor[column] -= weight * factors[earlier, column]
        scale, shared = variance[best] ** -0.5, covariance[best] * variance[best] ** -0.5
        for column in range(size):
            factor[column] *= scale
            covariance[column] -= shared * factor[column]
            variance[column] -= factor[column] ** 2
    left = covariance[target]
    for column in range(size):
        testable = min(variance[column], left) > _LEAST_VARIANCE
        partial[column] = (
            covariance[column] / (variance[column] * left) ** 0.5 if testable else np.nan
        )
    return NONE
