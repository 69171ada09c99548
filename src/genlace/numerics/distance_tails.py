"""P-values of distance correlations from the spectra of the two columns' kernels.

Under independence, n times the squared U-centred correlation tends to sum(w (z^2 - 1)), where the
z are standard normal and the w are products of one eigenvalue of each kernel, with sum(w^2) = 1.
The limit is reached quickly only by measures without outliers, so pass normal scores.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special
from scipy.linalg import eigh_tridiagonal

from genlace.numerics.distance import are_calls, column_products, products_of_calls
from genlace.numerics.distance_pairs import SortedColumns
from genlace.numerics.jit import kernel
from genlace.numerics.ranks import largest_tie, normal_scores
from genlace.numerics.saddlepoint import Atoms, guard_log_p
from genlace.numerics.tails import log_p_of_correlation, z_of_log_p
from genlace.numerics.types import Floats, Ints

_LEVELS = 48
_EIGENVALUES = 12
# A table's rows are the ratio of a SNP's two eigenvalues; its columns, the root of the statistic.
_RATIOS = np.linspace(0, 1, 21)
_SHIFT, _ROOT_STEP, _ROOTS = 3.0, 0.04, 250
_TIED = 0.1
_CHECK_BELOW = np.log(0.01)


def column_spectra(values: Floats) -> tuple[Floats, Floats]:
    """Each column's leading eigenvalues, of unit length, and its first eigenvector by subject.

    The kernel of a column is that of Brownian motion, whose inverse is tridiagonal.
    """
    spectra, leading = np.zeros((values.shape[1], _EIGENVALUES)), np.zeros(values.shape[::-1])
    for index, column in enumerate(values.T):
        seen = ~np.isnan(column)
        levels, codes, counts = np.unique(column[seen], return_inverse=True, return_counts=True)
        if levels.size < 2:
            spectra[index, 0] = 1
            continue
        if levels.size > _LEVELS:
            bins = (np.cumsum(counts) - counts / 2) * _LEVELS // counts.sum()
            codes = np.unique_inverse(bins).inverse_indices[codes]
            counts = np.bincount(codes)
            levels = np.bincount(codes, column[seen]) / counts
        steep = 1 / np.maximum(np.diff(levels) / np.ptp(levels), 1e-9)
        diagonal, roots = np.r_[steep, 0] + np.r_[0, steep], np.sqrt(counts)
        inverse, vectors = eigh_tridiagonal(diagonal / counts, -steep / (roots[1:] * roots[:-1]))
        kept = 1 / inverse[1 : _EIGENVALUES + 1]
        spectra[index, : kept.size] = kept / np.linalg.norm(kept)
        leading[index, seen] = (vectors[:, 1] / roots * np.sign(vectors[-1, 1]))[codes]
    return spectra, leading


def spectral_log_p(statistics: Floats, left: Floats, right: Floats) -> Floats:
    """Log upper tails of ``statistics[j, k, ...]``, given spectra ``left[j]`` and ``right[k]``."""
    deviates = np.array(statistics, dtype=float, order="C").reshape(len(left), len(right), -1)
    _to_deviates(deviates, np.ascontiguousarray(left), np.ascontiguousarray(right))
    return special.log_ndtr(-deviates).reshape(statistics.shape)


@kernel
def _to_deviates(statistics: Floats, left: Floats, right: Floats) -> None:
    """Barndorff-Nielsen's saddlepoint. Small weights enter as one term of like mean and spread."""
    most = left.shape[1] * right.shape[1] + 1
    weights, counts = np.empty(most), np.empty(most)
    for j in range(left.shape[0]):
        for k in range(right.shape[0]):
            size, mean, small, small_squares = 0, 0.0, 0.0, 0.0
            for a in left[j]:
                for b in right[k]:
                    mean += a * b
                    if a * b > 0.04 * left[j, 0] * right[k, 0]:
                        weights[size], counts[size], size = a * b, 1.0, size + 1
                    else:
                        small, small_squares = small + a * b, small_squares + (a * b) ** 2
            if small_squares > 0:
                weights[size], counts[size] = small_squares / small, small * small / small_squares
                size += 1
            for place in range(statistics.shape[2]):
                target = statistics[j, k, place] + mean
                statistics[j, k, place] = _deviate(target, mean, weights, counts, size)


@kernel
def _deviate(target: float, mean: float, weights: Floats, counts: Floats, size: int) -> float:
    if not target > 1e-6 * mean:
        return -8.0 if target == target else np.nan
    if abs(target - mean) < 1e-3:  # The formula is 0 / 0 at the mean.
        target = mean - 1e-3
    # The reciprocal of the tilted mean is nearly straight in t, so Newton's method takes few steps.
    t, slope, curve = (1 - weights[0] / target) / (2 * weights[0]), 0.0, 0.0
    for _ in range(50):
        slope = curve = 0.0
        for term in range(size):
            tilted = weights[term] / (1 - 2 * t * weights[term])
            slope, curve = slope + counts[term] * tilted, curve + 2 * counts[term] * tilted**2
        if abs(slope - target) < 1e-11 * target:
            break
        t += slope * (1 - slope / target) / curve
    gain = 2 * t * target
    for term in range(size):
        gain += counts[term] * np.log1p(-2 * t * weights[term])
    root = np.sqrt(gain) if t > 0 else -np.sqrt(gain)
    return root + np.log(t * np.sqrt(curve) / root) / root


def scaled_statistic(correlation: Floats, n: Floats) -> Floats:
    """A U-centred correlation, scaled to the variance of its limit: 2 under permutation."""
    return correlation * np.sqrt(np.maximum(n * (n - 3) - 2, 0))


def guard_sparse_tables(
    log_p: Floats, counts: Floats, n: Floats, atoms: Atoms, measures: Ints
) -> Floats:
    """Raise small p-values where few carriers meet a tied measure, and the limit is far off.

    The far tail is that of the correlation of the kernels' first eigenvectors, so it gets that
    correlation's permutation tail if heavier. ``counts`` are subjects with 0, 1 and 2 alleles.
    """
    size = z_of_log_p(log_p) / np.sqrt(n - 1)
    return np.fmin(*(guard_log_p(log_p, sign * size, counts, atoms, measures) for sign in (1, -1)))


def pair_log_p(x: Floats, y: Floats) -> Floats:
    """Log p of every pair of columns, by their normal scores unless they are allele counts."""
    x, y = (np.where(are_calls(side), side, normal_scores(side)) for side in (x, y))
    products = column_products(x, y)
    (left, _), (right, leading) = column_spectra(x), column_spectra(y)
    log_p = spectral_log_p(scaled_statistic(products.correlation(), products.n), left, right)
    log_p[(products.xx * products.yy == 0) & ~np.isnan(log_p)] = 0
    ties = largest_tie(x)
    rows, columns = np.nonzero((log_p < _CHECK_BELOW) & (ties > _TIED)[:, None])
    if rows.size:
        # Any other tied column is taken as its commonest value against the rest.
        shares = np.column_stack([ties, 1 - ties, 0 * ties])
        counts = _count_calls(x[:, are_calls(x)])
        shares[are_calls(x)] = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        n, atoms = products.n[rows, columns], Atoms.of(leading, ~np.isnan(y.T))
        log_p[rows, columns] = guard_sparse_tables(
            log_p[rows, columns], shares[rows] * n[:, None], n, atoms, columns
        )
    return log_p


def t_test_log_p(correlation: Floats, n: Floats | int) -> Floats:
    """The paper's Eq 6. It holds for sets of many columns, and is far too small for single ones."""
    values = np.atleast_1d(correlation)
    one_sided = log_p_of_correlation(values, np.maximum(n * (n - 3) / 2 - 1, 1)) - np.log(2)
    return np.where(values > 0, one_sided, np.log1p(-np.exp(one_sided))).reshape(correlation.shape)


@dataclass(frozen=True, eq=False)
class DistanceTests:
    """SNPs x measures. A pair with under four subjects, or a constant, has NaN."""

    n: Ints
    correlation: Floats
    """Squared and U-centred."""
    log_p: Floats
    """Natural log of the upper tail."""


@dataclass(frozen=True, eq=False)
class DistanceNull:
    """Measures made ready to be tested against many SNPs. It pickles, and threads may share it."""

    columns: SortedColumns
    tables: Floats
    tied: Ints
    """For each measure, its row in ``atoms``, or -1 if it has too few ties to need one."""
    atoms: Atoms

    @classmethod
    def of(cls, scores: Floats) -> Self:
        """From subjects x measures, with NaN for missing."""
        spectra, leading = column_spectra(scores)
        snps = np.column_stack([np.ones(_RATIOS.size), _RATIOS]) / np.hypot(1, _RATIOS)[:, None]
        grid = (np.arange(_ROOTS) * _ROOT_STEP) ** 2 - _SHIFT
        tables = spectral_log_p(np.tile(grid, (len(snps), len(spectra), 1)), snps, spectra)
        tied = largest_tie(scores) > _TIED
        atoms = Atoms.of(leading[tied], ~np.isnan(scores.T[tied]))
        rows = np.where(tied, np.cumsum(tied) - 1, -1)
        return cls(SortedColumns.of(scores), tables.astype(np.float32), rows, atoms)

    def test(self, calls: Floats, inflation: Floats | float = 1.0) -> DistanceTests:
        """Test subjects x SNPs calls of 0, 1, 2 or NaN against every measure.

        ``inflation`` is how much relatives widen the variance of a pair's ordinary correlation.
        """
        products = products_of_calls(calls, self.columns)
        usable = (products.xx > 0) & (products.yy > 0)
        correlation = np.where(usable, products.correlation(), np.nan)
        counts = _count_calls(calls)
        log_p = (scaled_statistic(correlation, products.n) + _SHIFT / 2) / inflation - _SHIFT / 2
        _look_up(log_p, _eigenvalue_ratios(counts), self.tables)
        snps, measures = np.nonzero((log_p < _CHECK_BELOW) & (self.tied >= 0))
        if snps.size:
            n = products.n[snps, measures]
            shared = counts[snps] * (n / counts[snps].sum(axis=1))[:, None]
            log_p[snps, measures] = guard_sparse_tables(
                log_p[snps, measures], shared, n, self.atoms, self.tied[measures]
            )
        return DistanceTests(products.n.astype(int), correlation, log_p)


def _count_calls(calls: Floats) -> Floats:
    return np.column_stack([(calls == level).sum(axis=0) for level in range(3)]).astype(float)


def _eigenvalue_ratios(counts: Floats) -> Floats:
    """Of the covariance matrix of "at least one allele" and "two alleles"."""
    none, _, two = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).T
    first, second = none * (1 - none), two * (1 - two)
    apart = np.hypot(first - second, 2 * none * two)
    return np.maximum(first + second - apart, 0) / np.maximum(first + second + apart, 1e-300)


@kernel
def _look_up(statistics: Floats, ratios: Floats, tables: Floats) -> None:
    """Replace statistics by log p. Past a table's end, log p is straight in the statistic."""
    for snp in range(statistics.shape[0]):
        row = min(int(ratios[snp] * (_RATIOS.size - 1)), _RATIOS.size - 2)
        across = ratios[snp] * (_RATIOS.size - 1) - row
        for measure in range(statistics.shape[1]):
            if np.isnan(statistics[snp, measure]):
                continue
            square = max(statistics[snp, measure] + _SHIFT, 0.0) / _ROOT_STEP**2
            column = min(int(np.sqrt(square)), _ROOTS - 2)
            along, log_p = (square - column * column) / (2 * column + 1), 0.0
            for step in range(2):
                low, high = (
                    tables[row + step, measure, column],
                    tables[row + step, measure, column + 1],
                )
                log_p += (across if step else 1 - across) * (low + along * (high - low))
            statistics[snp, measure] = log_p
