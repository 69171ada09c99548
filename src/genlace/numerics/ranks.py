"""Ranks and normal scores, column by column, around missing values."""

import numpy as np
from scipy.special import ndtri

from genlace.numerics.jit import kernel
from genlace.numerics.types import Floats, Ints
from genlace.parallel import run_blocks, spans


@kernel
def _fill_midranks(rows: Floats, orders: Ints, ranks: Floats) -> None:
    n = rows.shape[1]
    for index in range(rows.shape[0]):
        row, order, start = rows[index], orders[index], 0
        while start < n and not np.isnan(row[order[start]]):
            stop = start + 1
            while stop < n and row[order[stop]] == row[order[start]]:
                stop += 1
            for place in range(start, stop):
                ranks[index, order[place]] = (start + stop + 1) / 2
            start = stop


def midranks(values: Floats) -> Floats:
    """Rank each column from 1. Ties share their mean rank, and NaN stays NaN.

    >>> midranks(np.array([[5.0], [np.nan], [2.0], [5.0]])).ravel()
    array([2.5, nan, 1. , 2.5])
    """
    ranks = np.full(values.shape[::-1], np.nan)

    def rank(columns: slice) -> None:
        rows = np.array(values[:, columns].T, dtype=float, order="C")
        _fill_midranks(rows, np.argsort(rows, axis=1), ranks[columns])

    run_blocks(rank, spans(values.shape[1], max(1, 2**18 // max(len(values), 1))))
    return ranks.T


def normal_scores(values: Floats) -> Floats:
    """The standard normal quantile of each value's rank in its column. NaN stays NaN."""
    ranks = midranks(values)
    ranks /= len(ranks) + 1 - np.isnan(ranks).sum(axis=0)
    return ndtri(ranks, out=ranks)


def largest_tie(values: Floats) -> Floats:
    """The share of each column's observed values that equal its commonest one."""
    shares = np.zeros(values.shape[1])
    for index, column in enumerate(values.T):
        counts = np.unique_counts(column[~np.isnan(column)]).counts
        shares[index] = counts.max(initial=0) / max(int(counts.sum()), 1)
    return shares
