"""Take covariates, sites and ancestry out of the measures, in location and in scale."""

import numpy as np
import pandas as pd

from genlace.numerics.ranks import largest_tie, normal_scores
from genlace.numerics.regression import orthonormal_basis, residuals
from genlace.numerics.types import Floats
from genlace.parallel import run_blocks, spans

# Above this share of equal values a measure is a rating or a count. Ranking its residuals would
# order the tied subjects by their covariates alone.
_HEAVY_TIES = 0.2
_SCORING_STEPS = 6
_MOST_LOG_VARIANCE = 3.0
_BLOCK = 32


def adjust_measures(
    values: Floats | pd.DataFrame, design: Floats | pd.DataFrame, *, normalise: bool = True
) -> Floats:
    """Adjust each measure's mean and spread for ``design``, leaving unit variance and NaN.

    With ``normalise``, measures become normal scores before and after, so that a monotone change
    of a measure changes nothing and its outliers carry no weight.
    """
    measures = np.asarray(values, dtype=float)
    basis = orthonormal_basis(np.asarray(design, dtype=float))
    adjusted = np.empty(measures.shape, order="F")
    graded = np.empty(measures.shape[1], dtype=bool)

    def centre(columns: slice) -> None:
        block = measures[:, columns]
        graded[columns] = largest_tie(block) <= _HEAVY_TIES
        adjusted[:, columns] = _unit(residuals(normal_scores(block) if normalise else block, basis))

    run_blocks(centre, spans(measures.shape[1], _BLOCK))
    if basis.shape[1] == 1 or not graded.any():
        return adjusted

    # Fitting the mean takes most of the spread from the few members of a small category.
    freedom = np.maximum(1 - np.einsum("ij,ij->i", basis, basis), 0)[:, None]
    shared = _log_variance(_mean_square(adjusted, graded), freedom, basis)

    def equalise(places: slice) -> None:
        columns = np.flatnonzero(graded)[places]
        block = _unit(adjusted[:, columns] * np.exp(-shared / 2))
        block *= np.exp(-_log_variance(block**2, freedom, basis) / 2)
        adjusted[:, columns] = _unit(residuals(normal_scores(block) if normalise else block, basis))

    run_blocks(equalise, spans(int(graded.sum()), _BLOCK))
    return adjusted


def _unit(block: Floats) -> Floats:
    return block / np.sqrt(np.maximum(np.nanmean(block**2, axis=0), 1e-300))


def _mean_square(adjusted: Floats, graded: np.ndarray) -> Floats:
    """Each subject's mean square over the measures: the spread that all of them share."""
    total, count = np.zeros(len(adjusted)), np.zeros(len(adjusted))
    for column in np.flatnonzero(graded):
        total += np.nan_to_num(adjusted[:, column] ** 2)
        count += ~np.isnan(adjusted[:, column])
    return (total / np.where(count > 0, count, np.nan))[:, None]


def _log_variance(squares: Floats, freedom: Floats, basis: Floats) -> Floats:
    """Fit a log-linear model of each column's variance, shrunk by how much of it is noise."""
    weights = np.where(np.isnan(squares), 0.0, freedom)
    squares = np.nan_to_num(squares)
    squares = squares * (weights.sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-300))
    fitted, excess = np.zeros(squares.shape), squares - weights
    for _ in range(_SCORING_STEPS):
        fitted += np.clip(basis @ (basis.T @ excess), -1, 1)
        np.clip(fitted, -_MOST_LOG_VARIANCE, _MOST_LOG_VARIANCE, out=fitted)
        excess = squares * np.exp(-fitted) - weights
    fitted -= fitted.mean(axis=0)
    noise = (basis.shape[1] - 1) * (excess**2).sum(axis=0) / weights.sum(axis=0)
    signal = (weights * fitted**2).sum(axis=0)
    return fitted * np.clip(1 - noise / np.maximum(signal, 1e-300), 0, 1)
