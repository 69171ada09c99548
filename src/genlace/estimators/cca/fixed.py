"""The distance correlation of two weighted sums whose weights are already chosen, and its test."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from genlace.association.resampling import Exchange, deal_folds
from genlace.numerics.canonical import Weights
from genlace.numerics.distance_features import Centred, Features
from genlace.numerics.permutations import permuted_products
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans

# Larger sets are dealt into groups, and only pairs within a group are used. That is unbiased.
_GROUP_FOR_TEST = 3_000
_PAIRS_FOR_ESTIMATE, _SMALLEST_GROUP = 4_000_000, 500
_PERMUTATIONS_AT_ONCE = 64


def fixed_correlation(
    features: Sequence[Features], weights: Weights, subjects: Ints, clusters: Ints
) -> float:
    """The squared, U-centred correlation among ``subjects``, leaving out pairs of relatives."""
    most = max(_SMALLEST_GROUP, _PAIRS_FOR_ESTIMATE // subjects.size)
    total = np.zeros(3)
    for _, a, b in _groups(features, weights, subjects, clusters, most):
        total += _moments(a, b)
    return float(total[0] / (np.sqrt(total[1] * total[2]) or 1))


def fixed_test(
    features: Sequence[Features],
    weights: Weights,
    strata: Ints,
    clusters: Ints,
    n_permutations: int,
    seed: int,
) -> tuple[float, Floats]:
    """The correlation among all subjects, and its values after permuting the second side."""
    total, null, subjects = np.zeros(3), np.zeros(n_permutations), np.arange(strata.size)
    for members, a, b in _groups(features, weights, subjects, clusters, _GROUP_FOR_TEST):
        exchange = Exchange.of(strata[members], clusters[members])
        permute = partial(_permute, a, b, exchange, (seed, int(members[0])))
        batches = spans(n_permutations, _PERMUTATIONS_AT_ONCE)
        null += np.concatenate(list(map_blocks(permute, batches, label="Permuting", portable=True)))
        total += _moments(a, b)
    scale = np.sqrt(total[1] * total[2]) or 1
    return float(total[0] / scale), 2 * null / scale


def _groups(
    features: Sequence[Features], weights: Weights, subjects: Ints, clusters: Ints, most: int
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Each group's subjects, and both sides' weighted, centred distances among them."""
    sides = [side.pick(np.flatnonzero(w)) for side, w in zip(features, weights, strict=True)]
    count, folds = -(-subjects.size // most), np.zeros(subjects.size, int)
    if count > 1:
        folds = deal_folds(folds, clusters[subjects], count, np.random.default_rng(0))
    for fold in np.unique(folds):
        members = subjects[folds == fold]
        unrelated = clusters[members, None] != clusters[members]
        a, b = (
            Centred.of(side.of_subjects(members)).weighted(w[w != 0], members.size) * unrelated
            for side, w in zip(sides, weights, strict=True)
        )
        yield members, a, b


def _moments(a: Floats, b: Floats) -> list[float]:
    return [np.einsum("ij,ij->", p, q, dtype=float) for p, q in [(a, b), (a, a), (b, b)]]


def _permute(
    a: Floats, b: Floats, exchange: Exchange, key: tuple[int, int], batch: slice
) -> Floats:
    rng = np.random.default_rng([*key, batch.start])
    return permuted_products(a, b, exchange.draw(batch.stop - batch.start, rng))
