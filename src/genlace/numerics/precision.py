"""What every solver returns, and the dense algebra that they share."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.sparse import csr_array

from genlace.numerics.types import Floats


class Fit(NamedTuple):
    """A precision matrix that met its solver's optimality conditions."""

    precision: csr_array
    log_determinant: float = np.nan
    """NaN from the solvers whose matrix need not be positive definite."""


def invert_definite(matrix: Floats) -> tuple[Floats, float] | None:
    """The inverse and log-determinant of a symmetric matrix, if it is positive definite."""
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, failed = factorise(matrix.T, lower=True)
    if failed or not np.isfinite(
        log_determinant := 2 * np.log(factor.diagonal(), dtype=float).sum()
    ):
        return None
    lower = invert(factor, lower=True, overwrite_c=True)[0]
    inverse = np.add(lower.T, lower, order="C")
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, log_determinant


def to_sparse(matrix: Floats) -> csr_array:
    """The same as ``csr_array(matrix, dtype=float)``, several times faster."""
    rows, width = matrix.shape
    places = np.flatnonzero(matrix != 0)
    starts = np.searchsorted(places, np.arange(rows + 1) * width)
    values = matrix.ravel()[places].astype(float, copy=False)
    return csr_array((values, places % width, starts), shape=matrix.shape)
