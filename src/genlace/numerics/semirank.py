"""The statistics of Eq 1 and 2, each pair on the subjects that have both of its columns."""

import numpy as np

from genlace.numerics.jit import vector_kernel
from genlace.numerics.types import Floats, Ints

MISSING = -1


class LevelPanel:
    """A run of ordinal columns, held in the forms that their products need."""

    def __init__(self, codes: Ints, exact: type[np.floating]) -> None:
        """``codes`` is columns x subjects. ``exact`` holds their sums of products unrounded."""
        self.codes = codes
        self.filled = np.maximum(codes, 0).astype(exact)
        self.sums = self.filled.sum(axis=1, dtype=float)
        self.counts = np.count_nonzero(codes != MISSING, axis=1).astype(float)
        self.complete = bool(np.all(self.counts == codes.shape[1]))
        self.by_subject = np.ascontiguousarray(codes.T)

    def totals_beside(self, other: LevelPanel) -> tuple[Floats, Floats]:
        """Other x own columns: own sums and counts over the subjects that the other column has."""
        if other.complete:
            return self.sums[None], self.counts[None]
        lost = np.zeros((2, len(other.codes), len(self.codes)), dtype=np.int32)
        _sum_where_missing(self.by_subject, other.codes, lost[0], lost[1])
        return self.sums - lost[0], self.counts - lost[1]


def level_covariance(rows: LevelPanel, columns: LevelPanel) -> tuple[Floats, Floats]:
    """Sample covariances (half of Eq 1), and the number of subjects behind them."""
    column_sums, counts = columns.totals_beside(rows)
    row_sums, row_counts = rows.totals_beside(columns)
    counts = np.maximum(row_counts.T if rows.complete else counts, 1)
    centred = rows.filled @ columns.filled.T - row_sums.T * column_sums / counts
    return centred / np.maximum(counts - 1, 1), counts


def semirank_statistic(ranks: Floats, levels: LevelPanel) -> Floats:
    """Eq 2 between continuous columns, given as columns x subjects midranks, and ordinal ones."""
    counts = np.count_nonzero(~np.isnan(ranks), axis=1, keepdims=True)
    if levels.complete:
        signs = np.nan_to_num(2 * ranks - counts - 1)
        return 2 * (signs @ levels.filled.T) / np.maximum(counts * (counts - 1), 1)
    statistic = np.empty((len(ranks), len(levels.codes)))
    _walk_ranks(ranks, np.argsort(ranks, axis=1), counts.ravel(), levels.by_subject, statistic)
    return statistic


@vector_kernel
def _sum_where_missing(by_subject: Ints, others: Ints, sums: Ints, counts: Ints) -> None:
    for other in range(len(others)):
        for subject in range(len(by_subject)):
            if others[other, subject] == MISSING:
                for column in range(by_subject.shape[1]):
                    code = by_subject[subject, column]
                    sums[other, column] += max(code, 0)
                    counts[other, column] += code != MISSING


@vector_kernel
def _walk_ranks(
    ranks: Floats, orders: Ints, sizes: Ints, by_subject: Ints, statistic: Floats
) -> None:
    """Each pair has its own subjects, so meet them in rank order and keep running totals."""
    width = by_subject.shape[1]
    sums, counts = np.empty(width), np.empty(width)
    sums_below, counts_below = np.empty(width), np.empty(width)
    for index in range(len(ranks)):
        rank, order, size, total = ranks[index], orders[index], sizes[index], statistic[index]
        for column in range(width):
            total[column] = sums[column] = counts[column] = 0.0
        tied = False
        for place in range(size):
            codes = by_subject[order[place]]
            ties_next = place + 1 < size and rank[order[place + 1]] == rank[order[place]]
            if ties_next and not tied:
                for column in range(width):
                    sums_below[column], counts_below[column] = sums[column], counts[column]
            if tied:
                for column in range(width):
                    code, present = max(codes[column], 0), codes[column] != MISSING
                    total[column] += code * counts_below[column] - present * sums_below[column]
                    sums[column] += code
                    counts[column] += present
            else:
                for column in range(width):
                    code, present = max(codes[column], 0), codes[column] != MISSING
                    total[column] += code * counts[column] - present * sums[column]
                    sums[column] += code
                    counts[column] += present
            tied = ties_next
        for column in range(width):
            total[column] *= 2 / max(counts[column] * (counts[column] - 1), 1.0)
