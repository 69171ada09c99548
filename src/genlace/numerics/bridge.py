"""From the covariance of two cut Gaussians back to their latent correlation (Eq 4 inverted).

By Mehler's formula the covariance is a power series in the correlation, whose coefficients are
products of numbers that each variable brings on its own. Most pairs need only its first terms, and
take Newton steps side by side. A pair whose error bound is then too wide is solved alone.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from genlace.numerics.jit import subroutine, vector_kernel
from genlace.numerics.types import Floats, Ints

_SHORT_TERMS, _LONG_TERMS = 24, 320
_SERIES_LIMIT = 0.9
_NEWTON_STEPS = 4
_TOLERANCE = 1e-9
# Gauss-Legendre on [0, 1] in the cube root: close thresholds make a thin layer at 0.
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(32)
_NODES, _WEIGHTS = ((_ROOTS + 1) / 2) ** 3, 1.5 * _WEIGHTS * ((_ROOTS + 1) / 2) ** 2


class Margins(NamedTuple):
    """How each of several ordinal variables cuts its Gaussian."""

    counts: Ints
    """The number of thresholds. Rows of `shares` and `thresholds` are padded beyond it."""
    shares: Floats
    """The share of subjects above each threshold."""
    thresholds: Floats
    series: Floats
    """Variables x terms: the normalised Hermite coefficients, from the first."""

    def take(self, variables: slice) -> Margins:
        """The margins of some of the variables."""
        return Margins._make(part[variables] for part in self)


def margins_from_shares(shares: Floats) -> Margins:
    """Estimate thresholds (Eq 8) from variables x shares above each level, padded with 0."""
    cut = shares > 0
    thresholds = np.where(cut, -ndtri(shares), 0.0)
    counts, series = cut.sum(axis=1), np.zeros((len(shares), _LONG_TERMS))
    _fill_series(counts, thresholds, series)
    return Margins(counts, shares, thresholds, series)


def invert_covariance(covariance: Floats, rows: Margins, columns: Margins, inset: Floats) -> Floats:
    """The latent correlation of each pair in a rows x columns block of covariances.

    Each covariance is first kept ``inset`` inside the range that its margins can attain.
    """
    rho = np.empty(covariance.shape)
    leading = np.ascontiguousarray(columns.series[:, :_SHORT_TERMS].T)
    _invert_block(covariance, np.broadcast_to(inset, rho.shape).copy(), rows, columns, leading, rho)
    return rho


@vector_kernel
def _fill_series(counts: Ints, thresholds: Floats, series: Floats) -> None:
    inverse_roots = np.empty(_LONG_TERMS)
    for term in range(_LONG_TERMS):
        inverse_roots[term] = 1 / math.sqrt(term + 1)
    for variable in range(len(counts)):
        for level in range(counts[variable]):
            cut = thresholds[variable, level]
            current, behind = math.exp(-cut * cut / 2) / math.sqrt(2 * math.pi), 0.0
            for term in range(_LONG_TERMS):
                scale = inverse_roots[term]
                series[variable, term] += current * scale
                current, behind = (cut * current - behind) * scale, current * (term + 1) * scale


@subroutine
def _attainable(rows: Margins, j: int, columns: Margins, k: int) -> tuple[float, float]:
    """The Frechet bounds: the covariance at latent correlations of -1 and 1."""
    lowest = highest = 0.0
    for first in range(rows.counts[j]):
        for second in range(columns.counts[k]):
            p, q = rows.shares[j, first], columns.shares[k, second]
            lowest += max(p + q - 1, 0.0) - p * q
            highest += min(p, q) - p * q
    return lowest, highest


@subroutine
def _shortfall(rows: Margins, j: int, columns: Margins, k: int, rho: float) -> tuple[float, float]:
    """How far the covariance is from its nearer bound, and its slope, where the series is slow."""
    end, sign = math.acos(abs(rho)), math.copysign(1.0, rho)
    area = density = 0.0
    for node in range(len(_NODES) + 1):
        inside = node < len(_NODES)
        angle = end * _NODES[node] if inside else end
        apart, together = 0.5 / math.sin(angle) ** 2, 1 / (1 + math.cos(angle))
        density = 0.0
        for first in range(rows.counts[j]):
            for second in range(columns.counts[k]):
                x, y = rows.thresholds[j, first], sign * columns.thresholds[k, second]
                density += math.exp(-((x - y) ** 2) * apart - x * y * together)
        if inside:
            area += _WEIGHTS[node] * density
    return end * area / (2 * math.pi), density / (2 * math.pi * math.sin(end))


@subroutine
def _invert_pair(
    target: float, rho: float, rows: Margins, j: int, columns: Margins, k: int
) -> float:
    """Newton's method from ``rho``, falling back on bisection."""
    lowest, highest = _attainable(rows, j, columns, k)
    if target == 0 or lowest == highest:
        return 0.0
    if not lowest < target < highest:
        return math.copysign(1.0, target)
    low, high = (0.0, 1.0) if target > 0 else (-1.0, 0.0)
    for _ in range(100):
        if not low < rho < high:
            rho = (low + high) / 2
        if abs(rho) <= _SERIES_LIMIT:
            value = slope = 0.0
            for term in range(min(int(-32 / math.log(abs(rho))), _LONG_TERMS - 1), -1, -1):
                slope = slope * rho + value
                value = value * rho + rows.series[j, term] * columns.series[k, term]
            excess, slope = value * rho - target, slope * rho + value
        else:
            gap, slope = _shortfall(rows, j, columns, k, rho)
            excess = highest - gap - target if rho > 0 else lowest + gap - target
        low, high = (low, rho) if excess > 0 else (rho, high)
        if abs(excess) < _TOLERANCE * slope or high - low < _TOLERANCE:
            break
        rho -= excess / slope
    return min(max(rho, low), high)


@vector_kernel
def _invert_block(
    covariance: Floats, inset: Floats, rows: Margins, columns: Margins, leading: Floats, rho: Floats
) -> None:
    width = covariance.shape[1]
    target, guess, error = np.empty(width), np.empty(width), np.empty(width)
    terms = np.zeros((_SHORT_TERMS, width))
    most = 0
    for k in range(width):
        most = max(most, columns.counts[k])
    for j in range(len(covariance)):
        # By Cauchy-Schwarz, as a standard deviation is at most half the number of thresholds.
        bound = rows.counts[j] * most / 4
        for term in range(_SHORT_TERMS):
            own = rows.series[j, term]
            for k in range(width):
                terms[term, k] = own * leading[term, k]
        for k in range(width):
            lowest, highest = _attainable(rows, j, columns, k)
            # Very rare levels leave less room than the inset. It must not then change the sign.
            lowest, highest = min(lowest + inset[j, k], 0.0), max(highest - inset[j, k], 0.0)
            target[k] = min(max(covariance[j, k], lowest), highest)
            guess[k] = target[k] / terms[0, k]
        for _ in range(_NEWTON_STEPS):
            for k in range(width):
                x, value, slope = min(max(guess[k], -0.8), 0.8), 0.0, 0.0
                for term in range(_SHORT_TERMS):
                    slope = slope * x + value
                    value = value * x + terms[_SHORT_TERMS - 1 - term, k]
                slope = slope * x + value
                step = (value * x - target[k]) / slope
                # Newton's error squares, and the terms left out sum to less than the bound.
                guess[k], error[k] = (
                    x - step,
                    100 * step * step + x**_SHORT_TERMS * abs(x / slope) * bound,
                )
        for k in range(width):
            exact = error[k] < _TOLERANCE
            rho[j, k] = (
                guess[k] if exact else _invert_pair(target[k], guess[k], rows, j, columns, k)
            )
