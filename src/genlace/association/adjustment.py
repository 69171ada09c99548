"""Take covariates, sites and ancestry out of the measures, in location, scale and shape."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from genlace.numerics.ranks import largest_tie, normal_scores
from genlace.numerics.regression import orthonormal_basis, residuals
from genlace.numerics.types import Floats, Mask
from genlace.parallel import run_blocks, spans

type Fit = Callable[[Mask, Floats], Floats]
"""From subjects x events and a basis, the chance of each event for each subject."""

# Above this share of equal values a measure is a rating or a count. Ranking its residuals would
# order the tied subjects by their covariates alone.
_HEAVY_TIES = 0.2
_SCORING_STEPS = 6
_MOST_LOG_VARIANCE = 3.0
_BLOCK = 32
# Keeps the log-odds finite where a site has no cases.
_RIDGE = 0.1
_LOGISTIC_STEPS = 30
_DRAWS_SEED = 20_190_411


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
        graded[columns] = are_graded(block)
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


def are_graded(measures: Floats) -> Mask:
    """The columns that `adjust_measures` adjusts in spread as well as in mean."""
    return largest_tie(measures) <= _HEAVY_TIES


def adjust_for_distances(values: Floats | pd.DataFrame, design: Floats | pd.DataFrame) -> Floats:
    """As `adjust_measures`, and in shape too, since a distance test sees the whole distribution."""
    measures, adjusted = np.asarray(values, dtype=float), adjust_measures(values, design)
    basis, tied = orthonormal_basis(np.asarray(design, dtype=float)), have_ties(measures)
    adjusted[:, ~tied] = adjust_shapes(adjusted[:, ~tied], basis)
    adjusted[:, tied] = adjust_tied(measures[:, tied], basis)
    return adjusted


def have_ties(measures: Floats) -> Mask:
    """The columns whose residuals would show the design, in the order of their tied subjects."""
    return largest_tie(measures) > min(_HEAVY_TIES, len(measures) ** -0.5)


def adjust_shapes(adjusted: Floats, basis: Floats) -> Floats:
    """Deal out each adjusted column's values again, so that their shape is free of ``basis``."""
    return _deal(adjusted, basis, [_linear_chances])


def adjust_tied(measures: Floats, basis: Floats) -> Floats:
    """The same for tied measures as they were given, in place of any other adjustment.

    The ties stay, and subjects change level only as far as the design requires.
    """
    scores = normal_scores(measures)
    # The linear fit takes out what a wrong link function leaves.
    dealt = _deal(scores, basis, [_logistic_chances, _linear_chances])
    return _unit(dealt - np.nanmean(dealt, axis=0))


def _deal(scores: Floats, basis: Floats, fits: list[Fit]) -> Floats:
    """Give out each column's values in the order of its randomised quantile residuals.

    The draws that order tied subjects depend on the row alone, and a cohort's rows are sorted.
    """
    if basis.shape[1] == 1:
        return scores
    dealt, draws = scores.copy(order="F"), np.random.default_rng(_DRAWS_SEED).random(len(scores))

    def deal(columns: slice) -> None:
        for column in dealt[:, columns].T:
            seen = np.flatnonzero(~np.isnan(column))
            # Subjects whom the design fits exactly are tied at 0, but for rounding.
            seen = seen[np.lexsort([draws[seen], column[seen].round(9)])]
            ascending = levels = column[seen]
            for fit in fits:
                seen = seen[np.argsort(_quantiles(levels, basis[seen], fit), kind="stable")]
                levels = ndtri((np.arange(seen.size) + 0.5) / seen.size)
            column[seen] = ascending

    run_blocks(deal, spans(scores.shape[1], _BLOCK))
    return dealt


def _quantiles(ascending: Floats, basis: Floats, fit: Fit) -> Floats:
    """Each subject's place among those of like design, from a model of each of several cuts."""
    n, terms = basis.shape
    # Bins narrow as n grows, so that what they hide stays below chance. The outer ones hold
    # enough subjects for a fit.
    reach, width = -ndtri(min(2 * terms / n, 0.25)), min(0.5, 2 * n**-0.25)
    _, starts, bins, counts = np.unique_all(np.rint(np.clip(ascending, -reach, reach) / width))
    rows = np.arange(n)
    below = np.zeros((n, counts.size + 1))
    below[:, 1:-1], below[:, -1] = fit(rows[:, None] < starts[1:], basis), 1
    below.sort(axis=1)
    low, high = below[rows, bins], below[rows, bins + 1]
    return low + (high - low) * (rows + 0.5 - starts[bins]) / counts[bins]


def _linear_chances(events: Mask, basis: Floats) -> Floats:
    normal = basis.T @ basis + 1e-10 * np.eye(basis.shape[1])
    return np.clip(basis @ np.linalg.solve(normal, basis.T @ events), 0, 1)


def _logistic_chances(events: Mask, basis: Floats) -> Floats:
    log_odds, ridge = logit((events.T + 0.5) / 2), _RIDGE / len(basis) * np.eye(basis.shape[1])
    for event, odds in zip(events.T, log_odds, strict=True):
        for _ in range(_LOGISTIC_STEPS):
            chances = expit(odds)
            weights = chances * (1 - chances)
            moments = basis.T @ (weights * odds + event - chances)
            step = basis @ np.linalg.solve(basis.T * weights @ basis + ridge, moments) - odds
            odds += step
            if np.abs(step).max() < 1e-6:
                break
    return expit(log_odds.T)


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
