"""Weights from some subjects, and the correlation that they give in each of the others."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from genlace.numerics.canonical import Weights, dense_cca, nonnegative_cca, weighted_correlation
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks

_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Networks:
    """Subjects x methods x regions x regions moments, with each network's regions together."""

    moments: Floats
    members: list[slice]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.members)), 2))

    def cross_fit(self, subjects: Ints, training: Mask, label: str) -> Floats:
        """Methods x pairs x splits x subjects correlations, for splits x subjects ``training``."""
        shares = training / training.sum(axis=1, keepdims=True)

        def fit(pair: tuple[int, int]) -> Floats:
            found = np.empty((self.moments.shape[1], *training.shape))
            for method, out in enumerate(found):
                own = self._blocks(subjects, method, pair)
                means = [np.tensordot(shares, block, 1) for block in own]
                for split, mean in enumerate(zip(*means, strict=True)):
                    out[split] = weighted_correlation(*own, _solve(method, *mean))
            return found

        return np.stack(list(map_blocks(fit, self.pairs, label=label)), axis=1)

    def weights(self, method: int, pair: tuple[int, int]) -> Weights:
        """From all subjects, each side at unit length."""
        x, y = _solve(method, *(b.mean(axis=0) for b in self._blocks(slice(None), method, pair)))
        return Weights(x / np.linalg.norm(x), y / np.linalg.norm(y))

    def _blocks(self, subjects: Ints | slice, method: int, pair: tuple[int, int]) -> list[Floats]:
        a, b = (self.members[network] for network in pair)
        sides = (a, a), (a, b), (b, b)
        return [
            self.moments[subjects, method, rows, columns].astype(float) for rows, columns in sides
        ]


def _solve(method: int, xx: Floats, xy: Floats, yy: Floats) -> Weights:
    if method == 0:
        x, y = dense_cca(xx, xy, yy, ridge=_RIDGE)
        return Weights(x[:, 0], y[:, 0])
    weights = nonnegative_cca(xx, xy, yy, ridge=_RIDGE)
    # Where no distances covary in training, nothing favours one region over another.
    return Weights(*(side if side.any() else np.ones(side.size) for side in weights))
