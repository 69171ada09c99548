"""Least squares for many columns at once, each on the subjects that have it."""

import numpy as np

from genlace.numerics.types import Floats


def orthonormal_basis(design: Floats) -> Floats:
    """Orthonormal columns that span an intercept and an independent ``design``."""
    return np.linalg.qr(np.column_stack([np.ones(len(design)), design])).Q


def residuals(values: Floats, basis: Floats) -> Floats:
    """What an orthonormal ``basis`` leaves of each column. NaN stays NaN."""
    missing = np.isnan(values)
    moments = basis.T @ np.where(missing, 0.0, values)
    identity = np.eye(basis.shape[1])
    for column in np.flatnonzero(missing.any(axis=0)):
        absent = basis[missing[:, column]]
        # The ridge settles directions that only absent subjects have, such as a whole site.
        normal = identity * (1 + 1e-10) - absent.T @ absent
        moments[:, column] = np.linalg.solve(normal, moments[:, column])
    return values - basis @ moments


def standardise(values: Floats) -> Floats:
    """Centre each column, give it unit variance, and put 0 where it is missing or constant."""
    missing = np.isnan(values)
    counts = np.maximum(len(values) - missing.sum(axis=0), 1).astype(values.dtype)
    scores = np.where(missing, 0, values)
    scores -= scores.sum(axis=0) / counts
    np.copyto(scores, 0, where=missing)
    spread = np.sqrt(np.einsum("ij,ij->j", scores, scores) / counts)
    scores /= np.where(spread > 0, spread, np.inf)
    return scores
