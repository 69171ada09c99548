"""Pearson's correlation matrix: the baseline that treats genotypes as numbers."""

import numpy as np

from genlace.numerics.products import cross, gram
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats


def pearson_matrix(values: Floats) -> Floats:
    """Correlate every two columns on the subjects that have both. A constant one gets 0."""
    scores, present = standardise(values.astype(float)), ~np.isnan(values)
    matrix = gram(scores)
    if present.all():
        matrix /= len(values)
    else:
        weights = present.astype(float)
        counts, sums = np.maximum(gram(weights), 1), cross(scores, weights)
        squares = cross(scores**2, weights) - sums**2 / counts
        squares[squares < 1e-10] = np.inf
        matrix = (matrix - sums * sums.T / counts) / np.sqrt(squares * squares.T)
    np.fill_diagonal(matrix, 1)
    return np.clip(matrix, -1, 1, out=matrix)
