"""The positive semidefinite matrix whose largest change to any entry is smallest (section II.E).

Douglas-Rachford splitting between the cone and the norm. The dual solution piles up on the few
noisiest variables, which stalls the plain method. Scaling a row and its column leaves the cone as
it is, so the variables are rescaled from time to time by their share of the dual.
"""

import numpy as np
from scipy import linalg

from genlace.errors import ConvergenceError
from genlace.numerics.projection import clip_eigenvalues
from genlace.numerics.types import Floats

GAP = 9e-4
_MOST_STEPS = 2000
_RELAXATION = 1.7
_RESCALE_EVERY = 5
_LAST_RESCALING = 200
_DUAL_WEIGHT = 0.05
_SMALLEST_SHARE = 0.03


def nearest_in_max_norm(matrix: Floats) -> Floats:
    """Project, and stop when the dual proves the distance within `GAP` of the least possible."""
    unit = matrix.diagonal().max()
    clipped = clip_eigenvalues(matrix)
    upper = np.abs(clipped - matrix).max() / unit
    if upper < GAP:
        return clipped
    # Single precision halves the cost of each step, and its rounding is far below the gap.
    sample = (matrix / unit).astype(np.float32)
    state, scale = sample, np.ones(len(sample), dtype=np.float32)
    weights, lower, best = np.outer(scale, scale), 0.0, None
    for step in range(_MOST_STEPS):
        values, vectors = linalg.eigh(state, driver="evd", check_finite=False)
        vectors *= np.sqrt(np.abs(values))
        negative = np.searchsorted(values, 0)
        removed = vectors[:, :negative] @ vectors[:, :negative].T
        change, dual = (state + removed) / weights - sample, removed * weights
        if (distance := np.abs(change).max()) < upper:
            upper, best = distance, vectors[:, negative:] / scale[:, None].astype(float)
        shares = np.abs(dual).sum(axis=0, dtype=float)
        if negative:
            lower = max(lower, -np.sum(sample * dual, dtype=float) / shares.sum())
        if upper - lower < GAP:
            return clipped if best is None else unit * (best @ best.T)
        if step % _RESCALE_EVERY == 0 and step < _LAST_RESCALING and negative:
            scale = _balance(shares / shares.mean(), max(lower, GAP))
            weights = np.outer(scale, scale)
            removed = dual / weights / (1 if step else float(shares.sum()))
            state = (sample + change) * weights - removed
        change *= weights
        state += _RELAXATION * (_shrink_largest(change + removed, weights) - change)
    raise ConvergenceError(
        f"The max-norm projection was still {upper - lower:.2g} from its bound after "
        f"{_MOST_STEPS} steps. Use the projection 'clip'."
    )


def _balance(shares: Floats, distance: float) -> Floats:
    """Scales under which the changes and the dual are alike in size, row by row."""
    squares = np.sqrt((shares + _SMALLEST_SHARE) / (_DUAL_WEIGHT * distance)) / len(shares)
    return np.sqrt(squares).astype(np.float32)


def _shrink_largest(change: Floats, weights: Floats) -> Floats:
    """The proximal map of max(|change| / weights): cut at the level that takes off a mass of 1."""
    sizes, flat, level = np.abs(change).ravel(), weights.ravel(), 0.0
    while (over := flat * (sizes > level * flat)).any():
        level, before = max(float((over @ sizes - 1) / (over @ flat)), 0.0), level
        if level <= before * (1 + 1e-5):
            break
    return np.clip(change, -level * weights, level * weights)
