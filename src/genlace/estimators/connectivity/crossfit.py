"""Weights from some subjects, and the correlation that they give in each of the others."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from genlace.estimators.connectivity.moments import DISTANCE, LAYERS, LINEAR, NONLINEAR
from genlace.numerics.canonical import Weights, dense_cca, nonnegative_cca, weighted_correlation
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks

_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Networks:
    """Subjects x layers x regions x regions moments, with each network's regions together."""

    moments: Floats
    members: list[slice]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.members)), 2))

    def cross_fit(self, subjects: Ints, training: Mask, label: str) -> Floats:
        """Layers x pairs x splits x subjects correlations, for splits x subjects ``training``."""
        shares = training / training.sum(axis=1, keepdims=True)

        def fit(pair: tuple[int, int]) -> Floats:
            found = np.empty((len(LAYERS), *training.shape))
            blocks = [self._blocks(subjects, layer, pair) for layer in LAYERS]
            for method in (LINEAR, DISTANCE):
                xx, xy, yy = blocks[method]
                means = [np.tensordot(shares, block, 1) for block in (xx, xy, yy)]
                for split, mean in enumerate(zip(*means, strict=True)):
                    weights = _solve(method, *mean)
                    found[method, split] = weighted_correlation(xx, xy, yy, weights)
                    if method == DISTANCE:
                        beyond = blocks[NONLINEAR][1]
                        found[NONLINEAR, split] = weighted_correlation(xx, beyond, yy, weights)
            return found

        return np.stack(list(map_blocks(fit, self.pairs, label=label)), axis=1)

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


def _solve(method: int, xx: Floats, xy: Floats, yy: Floats) -> Weights:
    if method == LINEAR:
        weights = Weights(*(side[:, 0] for side in dense_cca(xx, xy, yy, ridge=_RIDGE)))
    else:
        weights = nonnegative_cca(xx, xy, yy, ridge=_RIDGE)
    # Where nothing covaries in training, no region is favoured over another.
    return Weights(*(side if side.any() else np.ones(side.size) for side in weights))
