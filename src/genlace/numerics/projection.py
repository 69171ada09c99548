"""Repair a correlation estimate that is not positive semidefinite."""

import numpy as np
from scipy import linalg

from genlace.numerics.types import Floats

# Just above zero, so that the repaired matrix still has a Cholesky factor.
_EIGENVALUE_FLOOR = 1e-8
_ROUNDING = 1e-10


def is_semidefinite(matrix: Floats) -> bool:
    """Whether no eigenvalue is negative by more than rounding explains."""
    lifted = matrix.copy()
    np.fill_diagonal(lifted, matrix.diagonal() * (1 + _ROUNDING))
    factorise = linalg.get_lapack_funcs("potrf", (lifted,))
    return factorise(lifted.T, lower=True, overwrite_a=True)[1] == 0


def clip_eigenvalues(matrix: Floats) -> Floats:
    """Raise negative eigenvalues to zero, and scale back to the diagonal that came in."""
    if is_semidefinite(matrix):
        return matrix.copy()
    values, vectors = linalg.eigh(matrix, driver="evd", check_finite=False)
    low = values < _EIGENVALUE_FLOOR
    factor = vectors[:, low] * np.sqrt(_EIGENVALUE_FLOOR - values[low])
    raised = matrix + factor @ factor.T
    scale = np.sqrt(matrix.diagonal() / raised.diagonal())
    raised *= np.outer(scale, scale)
    np.fill_diagonal(raised, matrix.diagonal())
    return raised
