"""Distance CCA as published: Algorithm 1's dense weights, judged on the subjects that made them."""

import numpy as np

from genlace.data.limits import Limit
from genlace.estimators.cca.sides import Side
from genlace.estimators.cca.splits import Layout
from genlace.numerics.canonical import Weights, dense_cca, weighted_correlation
from genlace.numerics.distance_factors import factor_sums, factorise, typical_error
from genlace.numerics.distance_features import Centred, Features, block_pairs, exact_sums
from genlace.numerics.types import Floats

_RIDGE = 1e-3
_FEATURES = Limit(3_000, "features", "Group SNPs with --genes or --window, or drop the preset.")


def fit_as_published(
    x: Side, y: Side, layout: Layout, n_components: int, exact: bool
) -> tuple[Weights, Floats, float]:
    """Weights of unit length, their training correlations, and the error of any approximation."""
    split, size = x.sizes.size, x.sizes.size + y.sizes.size
    _FEATURES.check(size, "The paper preset")
    genes, brain = x.load(slice(None)), y.load(slice(None))
    both = Features(
        np.vstack([genes.values, brain.values]),
        np.r_[genes.starts, genes.starts[-1] + brain.starts[1:]],
        np.vstack([genes.present, brain.present]),
    )
    tiles, error = np.empty((len(block_pairs(len(layout.blocks))), size, size), np.float32), 0.0
    if exact:
        centred = Centred.of(both)
        exact_sums(centred, centred, layout.blocks, tiles)
    else:
        factors = factorise(both, layout.sample)
        factor_sums(factors, factors, layout.blocks, tiles)
        error = typical_error(both, factors, layout.sample)
    gram = tiles.sum(axis=0, dtype=float)
    grams = gram[:split, :split], gram[:split, split:], gram[split:, split:]
    weights = dense_cca(*grams, ridge=_RIDGE, n_components=n_components)
    correlations = [weighted_correlation(*grams, pair) for pair in weights.pairs()]
    return weights.normalised(), np.array(correlations), error
