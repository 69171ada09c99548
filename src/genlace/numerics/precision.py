"""What every solver returns, and the dense algebra that they share."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from genlace.numerics.types import Floats


class Fit(NamedTuple):
    """A precision matrix that met its solver's optimality conditions."""

    precision: csr_array
    log_determinant: float = np.nan
    """NaN from the solvers whose matrix need not be positive definite."""


def invert_definite(matrix: Floats) -> tuple[Floats, float] | None:
    """The inverse and log-determinant of a symmetric matrix, if it is positive definite."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True)
    if failed or not np.isfinite(log_determinant := 2 * np.log(factor.diagonal()).sum()):
        return None
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower.T + lower
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, log_determinant


def to_sparse(matrix: Floats) -> csr_array:
    """The same as ``csr_array(matrix)``, several times faster."""
    rows, width = matrix.shape
    places = np.flatnonzero(matrix != 0)
    starts = np.searchsorted(places, np.arange(rows + 1) * width)
    return csr_array((matrix.ravel()[places], places % width, starts), shape=matrix.shape)
