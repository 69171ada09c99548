"""The shape of a component's dependence, in bins that show no single subject."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genlace.estimators.cca.sides import SIDES, Side
from genlace.numerics.canonical import Weights, leading_axis
from genlace.numerics.distance import column_products
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats

COLUMNS = ["component", "by", "n", "score", "mean", "standard_error", "sd"]
_MOST_FEATURES, _MOST_COLUMNS = 50, 1_000
_SMALLEST_BIN, _MOST_BINS = 10, 12


def describe_dependence(sides: Sequence[Side], weights: Weights, component: int) -> pd.DataFrame:
    """Each side's score against the other's, for one pair of weight vectors.

    A score is the side's first principal axis, or the axis that covaries most with the other side,
    whichever pair depends more. The first shows curves; the second suits unlinked genes.
    """
    x, y = (_weighted_columns(side, vector) for side, vector in zip(sides, weights, strict=True))
    link = x @ y.T
    toward = leading_axis(link)
    left = np.column_stack([leading_axis(x) @ x, toward @ x])
    right = np.column_stack([leading_axis(y) @ y, toward @ link @ y])
    strength = column_products(left, right).correlation()
    first, second = np.unravel_index(strength.argmax(), strength.shape)
    scores = standardise(np.column_stack([left[:, first], right[:, second]])).T
    parts = [_binned(*scores).assign(by=SIDES[0]), _binned(*scores[::-1]).assign(by=SIDES[1])]
    return pd.concat(parts, ignore_index=True).assign(component=component)[COLUMNS]


def _weighted_columns(side: Side, weights: Floats) -> Floats:
    strongest = np.argsort(-np.abs(weights))[: min(np.count_nonzero(weights), _MOST_FEATURES)]
    columns = np.cumsum(side.sizes[strongest])
    strongest = strongest[: max(1, int((columns <= _MOST_COLUMNS).sum()))]
    values, starts, _ = side.load(strongest)
    squares = np.add.reduceat(np.vecdot(values, values), starts[:-1])
    scales = np.sqrt(np.abs(weights[strongest]) / np.maximum(squares, 1e-30))
    return values * np.repeat(scales, np.diff(starts))[:, None]


def _binned(score: Floats, other: Floats) -> pd.DataFrame:
    """Equal scores, such as one SNP's genotypes, stay together."""
    _, inverse, counts = np.unique(score.round(6), return_inverse=True, return_counts=True)
    wanted = max(_SMALLEST_BIN, score.size // _MOST_BINS) if counts.size > 3 else _SMALLEST_BIN
    bins, current, filled, left = np.empty(counts.size, int), 0, 0, score.size
    for level, count in enumerate(counts):
        if filled >= wanted and left >= wanted:
            current, filled = current + 1, 0
        bins[level], filled, left = current, filled + count, left - count
    table = pd.DataFrame({"score": score, "other": other}).groupby(bins[inverse])
    summary = table["other"].agg(n="size", mean="mean", standard_error="sem", sd="std")
    return summary.assign(score=table["score"].mean())
