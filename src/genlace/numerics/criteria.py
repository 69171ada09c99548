"""Information criteria for choosing a penalty."""

import numpy as np
from scipy.sparse import csr_array

from genlace.numerics.precision import Fit
from genlace.numerics.types import Floats

_EBIC_GAMMA = 0.5


def count_edges(precision: csr_array) -> int:
    """The non-zero entries above the diagonal of a symmetric matrix."""
    return int(precision.count_nonzero() - np.count_nonzero(precision.diagonal())) // 2


def gaussian_loss(matrix: Floats, fit: Fit) -> float:
    """tr(matrix @ precision) - log det(precision), for a positive definite fit."""
    entries = fit.precision.tocoo()
    return float(matrix[entries.coords] @ entries.data - fit.log_determinant)


def hbic(loss: float, edges: int, n_subjects: int, n_variables: int) -> float:
    """The high-dimensional BIC of Eq 11."""
    return loss + np.log(np.log(n_subjects)) * np.log(n_variables) / n_subjects * edges


def ebic(loss: float, edges: int, n_subjects: int, n_variables: int) -> float:
    """The extended BIC of Foygel and Drton, with gamma 0.5, over n so that it reads like `hbic`."""
    cost = np.log(n_subjects) + 4 * _EBIC_GAMMA * np.log(n_variables)
    return loss + cost / n_subjects * edges
