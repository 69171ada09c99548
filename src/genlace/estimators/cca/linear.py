"""Linear CCA, plain and sparse, on a cohort in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from genlace.data.limits import Limit
from genlace.estimators.cca.distance import sketched_correlation
from genlace.estimators.cca.method import FEATURE_PAIRS, SPARSITIES, Probe
from genlace.estimators.cca.sides import Side
from genlace.estimators.cca.splits import EVERYONE, Blocks, Layout
from genlace.numerics.canonical import Weights, dense_cca, leading_axis
from genlace.numerics.distance_features import Features
from genlace.numerics.products import cross
from genlace.numerics.sparse_canonical import Profile, Rule, select_against, sparse_cca
from genlace.numerics.types import Floats, Ints

_RIDGES = (10.0, 0.3, 1e-4)
_SKETCH_SUBJECTS = 1024
_DENSE_FEATURES = Limit(2_000, "features on one side", "Use sparse weights, or group the columns.")


@dataclass(frozen=True, eq=False)
class LinearMethod:
    """A feature with several columns is their first principal component."""

    scores: tuple[Floats, Floats]
    """Features x subjects, each row of unit length."""
    layout: Layout
    tiles: list[Floats]
    profiles: tuple[Profile, Profile]
    sparse: bool

    @classmethod
    def of(cls, x: Side, y: Side, layout: Layout, sparse: bool) -> Self:
        """Read both sides."""
        FEATURE_PAIRS.check(x.sizes.size * y.sizes.size, "This analysis")
        if not sparse:
            _DENSE_FEATURES.check(max(x.sizes.size, y.sizes.size), "Plain linear CCA")
        (left, genetic), (right, brain) = _read(x, layout), _read(y, layout)
        tiles = [cross(right[:, block].T, left[:, block].T).T for block in layout.blocks]
        return cls((left, right), layout, tiles, (genetic, brain), sparse)

    @property
    def levels(self) -> Sequence[float]:
        return SPARSITIES if self.sparse else _RIDGES

    def sums(self, blocks: Blocks) -> Floats:
        total = np.copy(self.tiles[blocks[0]])
        for block in blocks[1:]:
            total += self.tiles[block]
        return total

    def fit(self, sums: Floats, blocks: Blocks, level: float, n_components: int) -> Weights:
        if self.sparse:
            return sparse_cca(sums, *self.profiles, self._rule(blocks, level), n_components)
        left, right = (side[:, self.layout.subjects(blocks)].astype(float) for side in self.scores)
        grams = left @ left.T, sums.astype(float), right @ right.T
        return dense_cca(*grams, ridge=level, n_components=n_components).normalised()

    def agreement(self, sums: Floats, weights: Weights) -> float:
        return sketched_correlation(sums, weights, self.profiles)

    def conclude(self, sums: Floats, reference: Weights, consensus: Weights) -> Weights:
        if not self.sparse:
            return reference
        return select_against(sums, *self.profiles, self._rule(EVERYONE, self.levels[0]), consensus)

    def _rule(self, blocks: Blocks, level: float) -> Rule:
        return Rule(self.layout.count(blocks) ** 0.5 / self.layout.order.size, level, signed=True)

    def select(self, x: Ints, y: Ints) -> _Selection:
        return _Selection((self.scores[0][x], self.scores[1][y]))

    def refitter(self) -> Callable[[Ints, int], Floats]:
        return partial(_refit, replace(self, tiles=[]))


@dataclass(frozen=True, eq=False)
class _Selection:
    scores: tuple[Floats, Floats]

    def correlation(self, weights: Weights, subjects: Ints) -> float:
        return self.probe(weights, subjects, subjects).correlation

    def probe(self, weights: Weights, held_out: Ints, training: Ints) -> Probe:
        """Studentised, since a curve widens the null of Pearson's correlation but is no slope."""
        sums = [
            w[w != 0] @ side[w != 0][:, held_out]
            for side, w in zip(self.scores, weights, strict=True)
        ]
        left, right = _unit_rows(np.array(sums, np.float32))
        return Probe(float(left @ right), left[:, None], right[:, None], studentised=True)


def _refit(method: LinearMethod, order: Ints, n_components: int) -> Floats:
    sums = (method.scores[1].take(order, 1) @ method.scores[0].T).T
    fits = [method.fit(sums, EVERYONE, level, n_components) for level in method.levels]
    return np.array([[method.agreement(sums, pair) for pair in fit.pairs()] for fit in fits])


def _read(side: Side, layout: Layout) -> tuple[Floats, Profile]:
    scores, clustering = np.empty((side.sizes.size, side.n_subjects), np.float32), []
    for chunk in side.chunks():
        values, starts, present = side.load(chunk)
        rows = values[starts[:-1]]
        for feature in np.flatnonzero(np.diff(starts) > 1):
            group = values[starts[feature] : starts[feature + 1]]
            rows[feature] = leading_axis(group) @ group
        scores[chunk] = _unit_rows(rows)
        clustering.append(layout.clustering(Features(rows, np.arange(len(rows) + 1), present)))
    sketch = scores
    if side.n_subjects > _SKETCH_SUBJECTS:
        sketch = _unit_rows(scores.take(layout.sample[:_SKETCH_SUBJECTS], 1))
    return scores, Profile(sketch, np.ones(len(scores)), np.concatenate(clustering))


def _unit_rows(rows: Floats) -> Floats:
    """Centre and scale in place."""
    rows -= rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.vecdot(rows, rows))[:, None]
    rows /= np.where(lengths > 1e-6, lengths, np.inf)
    return rows
