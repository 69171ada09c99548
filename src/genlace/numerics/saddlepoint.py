"""The permutation tail of the correlation between a genotype and a measure.

Student's t is far too small in the tail when a rare allele meets a skewed or tied measure. Here
genotypes are dealt to subjects at random, given how many of each there are, and the tail comes
from Skovgaard's double saddlepoint. A measure is summarised by a few dozen atoms, so that a
p-value costs the same at any sample size.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from genlace.numerics.jit import kernel
from genlace.numerics.tails import z_of_log_p
from genlace.numerics.types import Floats, Ints, Mask

_ATOMS_PER_SIDE = 40
_SMALLEST_LUMP = 5
_TOLERATED_ERROR = 0.03


@dataclass(frozen=True, eq=False)
class Atoms:
    """Measures x atoms, in descending order and standardised. Extreme values stand alone."""

    values: Floats
    shares: Floats
    steps: Floats
    """Each measure's widest gap between lumps of subjects, such as cases and controls."""

    @classmethod
    def of(cls, measures: Floats, observed: Mask) -> Self:
        """Summarise each row of ``measures`` where it is observed."""
        values, shares = np.zeros((2, len(measures), 2 * _ATOMS_PER_SIDE + 2))
        steps = np.zeros(len(measures))
        for row, (measure, present) in enumerate(zip(measures, observed, strict=True)):
            ordered = np.sort(measure[present])[::-1].astype(float)
            if ordered.size < 2 * _SMALLEST_LUMP or ordered[0] == ordered[-1]:
                continue
            cuts = np.geomspace(1, ordered.size / 2, _ATOMS_PER_SIDE).astype(int)
            gaps = -np.diff(ordered[_SMALLEST_LUMP - 1 : 1 - _SMALLEST_LUMP])
            starts = np.unique(np.r_[0, cuts, ordered.size - cuts, gaps.argmax() + _SMALLEST_LUMP])
            sizes = np.diff(starts, append=ordered.size)
            means = np.add.reduceat(ordered, starts) / sizes - ordered.mean()
            share = sizes / ordered.size
            spread = np.sqrt(share @ means**2)
            values[row, : starts.size], steps[row] = means / spread, gaps.max() / spread
            shares[row, : starts.size] = share
        return cls(values, shares, steps)

    @cached_property
    def shape(self) -> tuple[Floats, Floats]:
        """Each measure's skewness and excess kurtosis."""
        return np.vecdot(self.shares, self.values**3), np.vecdot(self.shares, self.values**4) - 3


def guard_log_p(
    log_p: Floats, correlation: Floats, counts: Floats, atoms: Atoms, measures: Ints
) -> Floats:
    """Raise each normal-theory log p-value to the permutation one, where that may be larger.

    Each pair has a row of ``counts`` (subjects with 0, 1 and 2 alleles) and a place in ``atoms``.
    """
    odd = _student_error(z_of_log_p(log_p), counts, atoms, measures) > _TOLERATED_ERROR
    guarded = log_p.copy()
    if odd.any():
        permuted = permutation_log_p(correlation[odd], counts[odd], atoms, measures[odd])
        guarded[odd] = np.fmax(log_p[odd], permuted)
    return guarded


def _student_error(z: Floats, counts: Floats, atoms: Atoms, measures: Ints) -> Floats:
    """About how far too small Student's p-value is, as a fraction, by the Edgeworth series."""
    none, one, two = counts.T
    n, square = none + one + two, z * z
    with np.errstate(divide="ignore", invalid="ignore"):
        calls = np.arange(3)[:, None] - (one + 2 * two) / n
        weighted = counts.T / n * calls * calls
        second, third, fourth = (
            terms.sum(axis=0) for terms in (weighted, weighted * calls, weighted * calls * calls)
        )
        skew = third / (second * np.sqrt(second)) * atoms.shape[0][measures]
        kurtosis = (fourth / second**2 - 3) * atoms.shape[1][measures]
        return (np.maximum(kurtosis, 0) / 24 + skew**2 * square / 72) * square**2 / n


def permutation_log_p(correlation: Floats, counts: Floats, atoms: Atoms, measures: Ints) -> Floats:
    """Natural log of the share of permutations with a correlation as large, of either sign."""
    size = np.abs(correlation, dtype=float)
    rising = np.where(correlation[:, None] > 0, counts, counts[:, ::-1])
    same_sign = _upper_log_p(size, rising, atoms, measures, observed=True)
    other_sign = _upper_log_p(size, rising[:, ::-1], atoms, measures, observed=False)
    return np.minimum(np.logaddexp(same_sign, other_sign), 0.0)


def _upper_log_p(
    size: Floats, counts: Floats, atoms: Atoms, measures: Ints, *, observed: bool
) -> Floats:
    """The upper tail. An ``observed`` size that the atoms cannot reach gets that of the largest."""
    counts = np.ascontiguousarray(counts, dtype=float)
    summary = atoms.values, atoms.shares, atoms.steps
    rate, wald = _saddlepoints(size, counts, summary, measures, observed)
    root, n = np.sqrt(2 * rate), counts.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        skovgaard = special.log_ndtr(-root - np.log(wald / root) / root)
    skovgaard[np.isinf(skovgaard)] = np.nan
    # Chernoff's bound is exact at the edge of the support, where the saddlepoint fails.
    log_chance_of_counts = special.gammaln(n + 1) + np.sum(
        special.xlogy(counts, counts / n[:, None]) - special.gammaln(counts + 1), axis=1
    )
    return np.fmin(skovgaard, -rate - log_chance_of_counts)


@kernel
def _saddlepoints(
    size: Floats, counts: Floats, atoms: tuple[Floats, ...], measures: Ints, observed: bool
) -> tuple[Floats, Floats]:
    """Daniels's second continuity correction makes a lumpy tail include the observed value."""
    values, shares, steps = atoms
    rate, wald = np.empty(size.size), np.empty(size.size)
    for pair in range(size.size):
        n = counts[pair, 0] + counts[pair, 1] + counts[pair, 2]
        one, two = counts[pair, 1] / n, counts[pair, 2] / n
        value, share = values[measures[pair]], shares[measures[pair]]
        target = size[pair] * np.sqrt(one + 4 * two - (one + 2 * two) ** 2)
        half_step = min(steps[measures[pair]], n * target) / 2
        target -= half_step / n
        reach = _top_sum(value, share, two) + _top_sum(value, share, one + two)
        if target > reach and not observed:
            rate[pair], wald[pair] = np.inf, np.nan
            continue
        none = counts[pair, 0] / n
        if none == 0:  # Calls of 1 and 2 are calls of 0 and 1, as the measure is centred.
            none, one, two = one, two, 0.0
        gain, tilt, curve = _maximise(value, share, none, one, two, min(target, reach * (1 - 1e-6)))
        tilt = np.sinh(tilt * half_step) / half_step if half_step > 0 else tilt
        rate[pair], wald[pair] = n * gain, np.sqrt(n * curve) * tilt
    return rate, wald


@kernel
def _top_sum(value: Floats, share: Floats, wanted: float) -> float:
    total = 0.0
    for atom in range(value.size):
        taken = min(share[atom], wanted)
        total += taken * value[atom]
        wanted -= taken
    return total


@kernel
def _maximise(
    value: Floats, share: Floats, none: float, one: float, two: float, target: float
) -> tuple[float, float, float]:
    """Tilt the two carrier classes (a, b) and the statistic (t) by damped Newton steps.

    Returns the rate per subject, t, and the ratio of determinants.
    """
    a = b = t = step_a = step_b = step_t = tilt = curve = 0.0
    best = -1.0
    for _ in range(200):
        gain, slope_a, slope_b, slope_t = a * one + b * two + t * target, one, two, target
        ab = at = bt = tt = 0.0
        aa, bb = 1.0 * (one == 0), 1.0 * (two == 0)  # An empty class has nothing to tilt.
        for atom in range(value.size):
            v, weight = value[atom], share[atom]
            if weight == 0:
                break
            shift = max(0.0, a + t * v if one else 0.0, b + 2 * t * v if two else 0.0)
            p = one * np.exp(a + t * v - shift) if one else 0.0
            q = two * np.exp(b + 2 * t * v - shift) if two else 0.0
            total = (none * np.exp(-shift) if shift else none) + p + q
            p, q = p / total, q / total
            mean = p + 2 * q
            gain -= weight * (np.log(total) + shift)
            slope_a -= weight * p
            slope_b -= weight * q
            slope_t -= weight * v * mean
            aa += weight * p * (1 - p)
            bb += weight * q * (1 - q)
            ab -= weight * p * q
            at += weight * v * p * (1 - mean)
            bt += weight * v * q * (2 - mean)
            tt += weight * v * v * (p + 4 * q - mean * mean)
        if not gain >= best:
            step_a, step_b, step_t = step_a / 2, step_b / 2, step_t / 2
            a, b, t = a - step_a, b - step_b, t - step_t
            continue
        best = gain
        minor = aa * bb - ab * ab
        along_a, along_b = (bb * at - ab * bt) / minor, (aa * bt - ab * at) / minor
        left = tt - along_a * at - along_b * bt
        tilt, curve = t, left * minor / (none * (one if one else 1) * (two if two else 1))
        step_t = (slope_t - along_a * slope_a - along_b * slope_b) / left
        step_a = (bb * slope_a - ab * slope_b) / minor - along_a * step_t
        step_b = (aa * slope_b - ab * slope_a) / minor - along_b * step_t
        if not step_a * slope_a + step_b * slope_b + step_t * slope_t > 1e-6 * gain:
            break
        a, b, t = a + step_a, b + step_b, t + step_t
    return best, tilt, curve
