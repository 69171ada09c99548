"""Weights from some subjects, and the correlation that they give in each of the others."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from genlace.estimators.connectivity.moments import DISTANCE, LAYERS, LINEAR, METHODS, NONLINEAR
from genlace.numerics.canonical import Weights, dense_cca, nonnegative_cca, weighted_correlation
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks

_RIDGE = 0.01


class Correlations(NamedTuple):
    """What each split's weights give in each subject."""

    observed: Floats
    """Layers x pairs x splits x subjects, from the regions that the subject has."""
    shortfall: Floats
    """Methods x pairs x subjects: what lacking the others costs a held-out subject."""


@dataclass(frozen=True, eq=False)
class Networks:
    """Subjects x layers x regions x regions moments, with each network's regions together."""

    moments: Floats
    members: list[slice]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.members)), 2))

    def cross_fit(self, subjects: Ints, training: Mask, label: str) -> Correlations:
        """Fit every pair, for splits x subjects ``training``."""
        shares = training / training.sum(axis=1, keepdims=True)

        def fit(pair: tuple[int, int]) -> Correlations:
            found = np.empty((len(LAYERS), *training.shape))
            lost = np.zeros((len(METHODS), *training.shape))
            blocks = [self._blocks(subjects, layer, pair) for layer in LAYERS]
            for method in (LINEAR, DISTANCE):
                xx, xy, yy = blocks[method]
                means = [np.tensordot(shares, block, 1) for block in (xx, xy, yy)]
                for split, mean in enumerate(zip(*means, strict=True)):
                    weights = _solve(method, *mean)
                    found[method, split] = weighted_correlation(xx, xy, yy, weights)
                    lost[method, split] = _shortfall(blocks[method], ~training[split], weights)
                    if method == DISTANCE:
                        beyond = blocks[NONLINEAR][1]
                        found[NONLINEAR, split] = weighted_correlation(xx, beyond, yy, weights)
            return Correlations(found, lost.mean(axis=1, where=~training))

        fits = map_blocks(fit, self.pairs, label=label)
        return Correlations(*(np.stack(part, axis=1) for part in zip(*fits, strict=True)))

    def weights(self, method: int, pair: tuple[int, int]) -> Weights:
        """From all subjects, each side at unit length."""
        x, y = _solve(method, *(b.mean(axis=0) for b in self._blocks(slice(None), method, pair)))
        return Weights(x / np.linalg.norm(x), y / np.linalg.norm(y))

    def _blocks(self, subjects: Ints | slice, layer: int, pair: tuple[int, int]) -> list[Floats]:
        a, b = (self.members[network] for network in pair)
        sides = (a, a), (a, b), (b, b)
        return [
            self.moments[subjects, layer, rows, columns].astype(float) for rows, columns in sides
        ]


def _shortfall(blocks: list[Floats], held_out: Mask, weights: Weights) -> Floats | float:
    """How far the held-out subjects' mean matrix falls in correlation with each subject's gaps.

    A sum over fewer regions is noisier, and so correlates less whatever the connection.
    """
    a, b = (np.diagonal(block, axis1=1, axis2=2).round() for block in blocks[::2])
    if a.all() and b.all():
        return 0.0
    xx, xy, yy = (
        block[held_out].sum(axis=0) / np.maximum(rows[held_out].T @ columns[held_out], 1)
        for block, rows, columns in zip(blocks, (a, a, b), (a, b, b), strict=True)
    )
    # Each mean is over other subjects, so a correlation can stray past 1.
    whole, partial = (
        np.clip(weighted_correlation(xx, xy, yy, some), -1, 1)
        for some in (weights, Weights(a * weights.x, b * weights.y))
    )
    return whole - partial


def _solve(method: int, xx: Floats, xy: Floats, yy: Floats) -> Weights:
    if method == LINEAR:
        weights = Weights(*(side[:, 0] for side in dense_cca(xx, xy, yy, ridge=_RIDGE)))
    else:
        weights = nonnegative_cca(xx, xy, yy, ridge=_RIDGE)
    # Where nothing covaries in training, no region is favoured over another.
    return Weights(*(side if side.any() else np.ones(side.size) for side in weights))
