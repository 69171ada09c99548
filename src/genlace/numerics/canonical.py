"""Canonical correlation from the Gram matrices of two small sets of features."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, solve_triangular
from scipy.optimize import nnls

from genlace.numerics.types import Floats, Mask

_MOST_ROUNDS = 200
_TOLERANCE = 1e-7


class Weights(NamedTuple):
    """A pair of weight vectors, or of features x components matrices."""

    x: Floats
    y: Floats

    def pair(self, component: int) -> Weights:
        """One component's vectors."""
        return Weights(self.x[:, component], self.y[:, component])

    def pairs(self) -> list[Weights]:
        """Every component's vectors."""
        return [self.pair(component) for component in range(self.x.shape[1])]

    def only(self, components: Mask) -> Weights:
        """With zeros for the other components."""
        return Weights(np.where(components, self.x, 0.0), np.where(components, self.y, 0.0))

    def normalised(self) -> Weights:
        """With each vector of unit length."""
        return Weights(*(side / np.linalg.norm(side, axis=0).clip(1e-300) for side in self))


def weighted_correlation(xx: Floats, xy: Floats, yy: Floats, weights: Weights) -> Floats:
    """The correlation of two weighted sums. Stacks of matrices or weights give a stack."""
    x, y = weights
    squares = np.vecdot(x, np.matvec(xx, x)) * np.vecdot(y, np.matvec(yy, y))
    return np.vecdot(x, np.matvec(xy, y)) / np.sqrt(np.where(squares > 0, squares, np.inf))


def dense_cca(
    xx: Floats, xy: Floats, yy: Floats, *, ridge: float = 1e-3, n_components: int = 1
) -> Weights:
    """Features x components that maximise `weighted_correlation`, the strongest first.

    ``ridge`` is a share of each feature's own variance, so rescaling one changes nothing else.
    """
    (left, x_scale), (right, y_scale) = _factor(xx, ridge), _factor(yy, ridge)
    whitened = solve_triangular(left, xy / np.outer(x_scale, y_scale), trans="T")
    whitened = solve_triangular(right, whitened.T, trans="T").T
    x, _, y = np.linalg.svd(whitened, full_matrices=False)
    x, y = solve_triangular(left, x[:, :n_components]), solve_triangular(right, y[:n_components].T)
    signs = np.where(x.sum(axis=0) < 0, -1, 1)
    return Weights(signs * x / x_scale[:, None], signs * y / y_scale[:, None])


def nonnegative_cca(xx: Floats, xy: Floats, yy: Floats, *, ridge: float = 1e-3) -> Weights:
    """Non-negative weight vectors, which keep a sum of distances a distance.

    Each side in turn is regressed on the other's sum, starting from equal weights.
    """
    (left, x_scale), (right, y_scale) = _factor(xx, ridge), _factor(yy, ridge)
    cross = xy / np.outer(x_scale, y_scale)
    to_x = solve_triangular(left, cross, trans="T")
    to_y = solve_triangular(right, cross.T, trans="T")
    y: Floats = np.ones(len(yy))
    if (cross @ y).max() <= 0:
        y = np.eye(len(yy))[cross.max(axis=0).argmax()]
    for _ in range(_MOST_ROUNDS):
        x = _unit_regression(left, to_x @ y)
        previous, y = y, _unit_regression(right, to_y @ x)
        if np.abs(y - previous).max() < _TOLERANCE:
            break
    return Weights(x / x_scale, y / y_scale)


def leading_axis(rows: Floats) -> Floats:
    """The unit combination of the rows with the most sum of squares. Its peak is positive."""
    wide = len(rows) <= rows.shape[1]
    gram = (rows @ rows.T if wide else rows.T @ rows).astype(float)
    axis = eigh(gram, subset_by_index=[len(gram) - 1] * 2)[1][:, 0]
    axis = axis if wide else rows @ axis
    return axis * np.sign(axis[np.abs(axis).argmax()]) / (np.linalg.norm(axis) or 1)


def _factor(gram: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The upper Cholesky factor of the features' correlations plus a ridge, and their scales."""
    variances = np.diagonal(gram)
    scale = np.sqrt(np.where(variances > 0, variances, np.inf))
    correlations = gram / np.outer(scale, scale) + ridge * np.eye(len(gram))
    return np.linalg.cholesky(correlations, upper=True), scale


def _unit_regression(factor: Floats, target: Floats) -> Floats:
    weights = nnls(factor, target)[0]
    return weights / (np.linalg.norm(factor @ weights) or 1)
