"""Distance CCA on a cohort in blocks: one pass over the subject pairs serves every split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from genlace.estimators.cca.fixed import fixed_correlation
from genlace.estimators.cca.method import FEATURE_PAIRS, SPARSITIES, Probe
from genlace.estimators.cca.sides import Side
from genlace.estimators.cca.splits import EVERYONE, Blocks, Layout
from genlace.numerics.canonical import Weights
from genlace.numerics.distance_factors import (
    factor_sums,
    factorise,
    leave_out,
    typical_error,
    weighted_factor,
)
from genlace.numerics.distance_features import Centred, Features, block_pairs, exact_sums
from genlace.numerics.sparse_canonical import Profile, Rule, select_against, sparse_cca
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans
from genlace.parallel.progress import track

_MOST_SUBJECTS_IF_EXACT = 3_000
_TILES = block_pairs(len(EVERYONE))
_CHEAP_PRODUCTS = 4e11
_SKETCH_SUBJECTS, _SKETCH_PAIRS, _SKEW_SUBJECTS = 160, 1024, 96
_SKEW_OF_ONE_COLUMN = 0.95


def exact_is_affordable(x: Side, y: Side) -> bool:
    """Whether to use every pair of subjects, or low-rank factors whose cost is linear in them."""
    n = x.n_subjects
    ranks = np.prod([min(side.sizes.mean() + 2, 30) for side in (x, y)])
    cheap = n**2 * x.sizes.size * y.sizes.size <= _CHEAP_PRODUCTS or n**2 < 4 * (n + 1500) * ranks
    return bool(cheap and n <= _MOST_SUBJECTS_IF_EXACT)


@dataclass(frozen=True, eq=False)
class DistanceMethod:
    """Sparse, non-negative distance CCA.

    Pairs of relatives are left out of every sum, as they are alike on both sides whatever the genes
    do. Shuffling within families would not keep that for twins.
    """

    x: Side
    y: Side
    layout: Layout
    exact: bool
    tiles: Floats
    profiles: tuple[Profile, Profile]
    error: float
    """The mean share of a feature's squared distances that its factor misses."""
    levels: Sequence[float] = field(default=SPARSITIES)

    @classmethod
    def of(cls, x: Side, y: Side, layout: Layout, exact: bool) -> Self:
        """Read the genetic side a chunk at a time, and keep only its sums."""
        FEATURE_PAIRS.check(x.sizes.size * y.sizes.size, "This analysis")
        tiles = np.empty((len(_TILES), y.sizes.size, x.sizes.size), np.float32).mT
        brain, profiles, errors = y.load(slice(None)), [], []
        right = Centred.of(brain) if exact else factorise(brain, layout.sample)
        with track(None if exact else "Distances", len(x.chunks())) as advance:
            for chunk in x.chunks():
                genes = x.load(chunk)
                profiles.append(_profile(genes, layout))
                if isinstance(right, Centred):
                    exact_sums(
                        Centred.of(genes), right, layout.blocks, tiles[:, chunk], layout.clusters
                    )
                else:
                    left = factorise(genes, layout.sample)
                    factor_sums(left, right, layout.blocks, tiles[:, chunk])
                    for block in EVERYONE:
                        within = tiles[_TILES.index((block, block)), chunk]
                        leave_out(left, right, layout.related_pairs((block,)), within)
                    errors.append(typical_error(genes, left, layout.sample))
                advance()
        error = 0.0
        if isinstance(right, Features):
            error = max(float(np.mean(errors)), typical_error(brain, right, layout.sample))
        genetic = Profile(*map(np.concatenate, zip(*profiles, strict=True)))
        return cls(x, y, layout, exact, tiles, (genetic, _profile(brain, layout)), float(error))

    def sums(self, blocks: Blocks) -> Floats:
        total = np.zeros_like(self.tiles[0])
        for tile, (a, b) in zip(self.tiles, _TILES, strict=True):
            if a in blocks and b in blocks:
                total += tile
        return total

    def fit(self, sums: Floats, blocks: Blocks, level: float, n_components: int) -> Weights:
        rule = Rule(_spread(self.layout, blocks), level, signed=False)
        return sparse_cca(sums, *self.profiles, rule, n_components)

    def conclude(self, sums: Floats, reference: Weights, consensus: Weights) -> Weights:
        rule = Rule(_spread(self.layout, EVERYONE), self.levels[0], signed=False)
        return select_against(sums, *self.profiles, rule, consensus)

    def agreement(self, sums: Floats, weights: Weights) -> float:
        return sketched_correlation(sums, weights, self.profiles)

    def select(self, x: Ints, y: Ints) -> _Selection:
        features = self.x.load(x), self.y.load(y)
        prepare = Centred.of if self.exact else partial(factorise, sample=self.layout.sample)
        return _Selection(features, [prepare(side) for side in features], self.layout)

    def refitter(self) -> Callable[[Ints, int], Floats]:
        x, y = (factorise(side.load(slice(None)), self.layout.sample) for side in (self.x, self.y))
        related, spread = self.layout.related_pairs(EVERYONE), _spread(self.layout, EVERYONE)
        return _Refit(x, y, related, self.profiles, spread)


def _spread(layout: Layout, blocks: Blocks) -> float:
    """The standard deviation of these blocks' sums under independence."""
    n, some = layout.order.size, layout.count(blocks)
    return float(np.sqrt(2 * some * (some - 1))) / (n * (n - 1))


def sketched_correlation(sums: Floats, weights: Weights, profiles: Sequence[Profile]) -> float:
    """The correlation of two weight vectors' sums, with their norms taken from the sketches."""
    rows = np.flatnonzero(weights.x)
    scale = profiles[0].length(weights.x) * profiles[1].length(weights.y)
    return float(weights.x[rows] @ sums[rows] @ weights.y / scale) if scale else 0.0


@dataclass(frozen=True, eq=False)
class _Selection:
    features: tuple[Features, Features]
    prepared: Sequence[Centred | Features]
    layout: Layout

    def correlation(self, weights: Weights, subjects: Ints) -> float:
        return fixed_correlation(self.features, weights, subjects, self.layout.clusters)

    def probe(self, weights: Weights, held_out: Ints, training: Ints) -> Probe:
        return Probe(self.correlation(weights, held_out), *self._terms(weights, held_out, training))

    def _terms(self, weights: Weights, held_out: Ints, training: Ints) -> tuple[Floats, Floats]:
        """The statistic correlates the distances from held-out subjects to training subjects.

        The training subjects show which way the dependence runs, which distances among the
        held-out subjects alone would have to find again.
        """
        matrices, m = [], held_out.size
        for side, vector in zip(self.prepared, weights, strict=True):
            part, kept = side.pick(np.flatnonzero(vector)), vector[vector != 0]
            if isinstance(part, Centred):
                matrices.append(
                    part.of_subjects(np.r_[held_out, training]).weighted(kept, m)[:, m:]
                )
            else:
                matrices.append(weighted_factor(part, kept).T)
        left, right = matrices
        if isinstance(self.prepared[0], Centred):
            return left / (np.linalg.norm(left) or 1), right / (np.linalg.norm(right) or 1)
        squares = [_cross_squares(side[held_out], side[training]) for side in matrices]
        link = left[training].T @ right[training] / np.float32(np.sqrt(np.prod(squares)) or 1)
        if link.shape[0] < link.shape[1]:
            return left[held_out], right[held_out] @ link.T
        return left[held_out] @ link, right[held_out]


def _cross_squares(first: Floats, second: Floats) -> float:
    """The sum of squares of ``first @ second.T``, from evenly spaced rows. It only sets a scale."""
    a, b = (side[:: -(-len(side) // 512)] for side in (first, second))
    return float(np.square(a @ b.T, dtype=float).mean()) * len(first) * len(second)


@dataclass(frozen=True, eq=False)
class _Refit:
    x: Features
    y: Features
    related: Ints
    profiles: tuple[Profile, Profile]
    spread: float

    def __call__(self, order: Ints, n_components: int) -> Floats:
        y = self.y.of_subjects(order)
        sums = np.empty((y.shape[0], self.x.shape[0]), np.float32).T
        factor_sums(self.x, y, [slice(0, order.size)], sums[None])
        leave_out(self.x, y, self.related, sums)
        rules = [Rule(self.spread, level, signed=False) for level in SPARSITIES]
        fits = [sparse_cca(sums, *self.profiles, rule, n_components).pairs() for rule in rules]
        return np.array([[sketched_correlation(sums, w, self.profiles) for w in f] for f in fits])


def _profile(features: Features, layout: Layout) -> Profile:
    """Sketch the features' distances on a few subjects. It looks at one side only."""
    few = features.of_subjects(layout.sample[:_SKETCH_SUBJECTS])
    everyone, rng = slice(0, few.shape[1]), np.random.default_rng(layout.seed)
    first, second = np.triu_indices(few.shape[1], 1)
    pairs = rng.permutation(first * few.shape[1] + second)[:_SKETCH_PAIRS]

    def describe(some: slice) -> tuple[Floats, Floats]:
        part = few.span(some)
        distances = Centred.of(part).tile(everyone, everyone)
        sketch = distances.reshape(len(distances), -1)[:, pairs]
        # A feature too rare to show in the sample is taken to be unlike any other.
        for row in np.flatnonzero(~sketch.any(axis=1)):
            sketch[row, (some.start + row) % pairs.size] = 1
        skew, grouped = np.full(len(sketch), _SKEW_OF_ONE_COLUMN), np.diff(part.starts) > 1
        kernels = -distances[grouped, :_SKEW_SUBJECTS, :_SKEW_SUBJECTS]
        cubes = np.einsum("fij,fij->f", kernels @ kernels, kernels)
        squares = np.einsum("fij,fij->f", kernels, kernels)
        # Without its diagonal, a small matrix understates the skew by about a tenth.
        skew[grouped] = np.clip(1.1 * cubes / np.maximum(squares, 1e-20) ** 1.5, 0.1, 1)
        return sketch / np.linalg.norm(sketch, axis=1, keepdims=True), skew

    parts = zip(*map_blocks(describe, spans(few.shape[0], 32)), strict=True)
    sketch, skew = (np.ascontiguousarray(np.concatenate(part)) for part in parts)
    return Profile(sketch, skew, layout.clustering(features))
