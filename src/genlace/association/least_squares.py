"""Kernels that visit genotypes one by one. Arrays are SNPs or measures x subjects."""

import numpy as np

from genlace.association.projection import RANK_TOLERANCE, Projection
from genlace.numerics.jit import vector_kernel
from genlace.numerics.types import Floats, Ints, Mask


@vector_kernel
def centre(calls: Floats, centred: Floats) -> tuple[Mask, Floats]:
    """Fill ``centred`` with each row less its mean, and 0 where it is missing.

    Returns which rows have gaps, and their sums of squares.
    """
    gapped, squares = np.empty(len(calls), np.bool_), np.empty(len(calls), centred.dtype)
    zero = centred.dtype.type(0)  # Sums stay in the precision asked for, which sets their speed.
    for snp in range(len(calls)):
        row, out, total, square, absent = calls[snp], centred[snp], zero, zero, np.int32(0)
        for subject in range(row.size):
            gap = np.isnan(row[subject])
            absent = np.int32(absent + gap)
            total += zero if gap else row[subject]
        mean = centred.dtype.type(total / max(row.size - absent, 1))
        for subject in range(row.size):
            value = zero if np.isnan(row[subject]) else row[subject] - mean
            out[subject] = value
            square += value * value
        gapped[snp], squares[snp] = absent > 0, square
    return gapped, squares


@vector_kernel
def count_uncalled(calls: Floats, observed: Mask) -> Ints:
    """SNPs x patterns: subjects who lack the call, of those in a subjects x patterns mask."""
    counts = np.zeros((len(calls), observed.shape[1]), np.int32)
    for snp in range(len(calls)):
        for subject in range(calls.shape[1]):
            if np.isnan(calls[snp, subject]):
                for pattern in range(observed.shape[1]):
                    counts[snp, pattern] += observed[subject, pattern]
    return counts


@vector_kernel
def count_genotypes(calls: Floats, observed: Mask, snps: Ints, patterns: Ints) -> Floats:
    """For each pair, its subjects nearest to 0, 1 and 2 alleles. A continuous column has none."""
    counts = np.zeros((snps.size, 3))
    for pair in range(snps.size):
        if pair and snps[pair] == snps[pair - 1] and patterns[pair] == patterns[pair - 1]:
            for call in range(3):
                counts[pair, call] = counts[pair - 1, call]
            continue
        row, present = calls[snps[pair]], observed[patterns[pair]]
        called = carriers = homozygotes = outside = np.int32(0)
        for subject in range(row.size):
            value = row[subject]
            called = np.int32(called + (present[subject] & (value == value)))
            carriers = np.int32(carriers + (present[subject] & (value >= 0.5)))
            homozygotes = np.int32(homozygotes + (present[subject] & (value > 1.5)))
            outside = np.int32(outside + ((value < 0) | (value > 2)))
        if outside == 0:
            counts[pair, 0], counts[pair, 1] = called - carriers, carriers - homozygotes
            counts[pair, 2] = homozygotes
    return counts


def complete_case_sums(
    calls: Floats, residuals: Floats, projection: Projection, snps: Ints, measures: Ints
) -> Floats:
    """Regress each pair on the design among the subjects who have both, in double precision.

    The rows are the residual sums g'g, g'y and y'y, and the degrees of freedom that they share.
    """
    distinct, place = np.unique(snps, return_inverse=True)
    calls = calls[distinct]
    centred = np.empty(calls.shape)
    gapped = centre(calls, centred)[0]
    incomplete = ~projection.observed.all(axis=1)
    pattern = projection.pattern[measures]
    return _downdate(
        (calls, centred, centred @ projection.basis, residuals),
        (projection.basis, projection.observed, projection.grams),
        (place, measures, pattern, gapped[place] | incomplete[pattern]),
    )


@vector_kernel
def _downdate(
    columns: tuple[Floats, Floats, Floats, Floats],
    design: tuple[Floats, Mask, Floats],
    pairs: tuple[Ints, Ints, Ints, Mask],
) -> Floats:
    """Take the absent subjects out of each pair's cross-products, then sweep out the design."""
    calls, centred, loadings, residuals = columns
    basis, observed, grams = design
    snps, measures, patterns, has_gaps = pairs
    g, y = basis.shape[1], basis.shape[1] + 1
    sums, products = np.empty((4, snps.size)), np.empty((y + 1, y + 1))
    for pair in range(snps.size):
        snp, present = snps[pair], observed[patterns[pair]]
        genotype, measure = centred[snp], residuals[measures[pair]]
        gg = gy = yy = 0.0
        left = 0
        for i in range(genotype.size):
            gg += present[i] * genotype[i] ** 2
            gy += genotype[i] * measure[i]
            yy += measure[i] ** 2
            left += present[i]
        for a in range(g):
            products[g, a], products[y, a] = loadings[snp, a], 0.0
            for b in range(a + 1):
                products[a, b] = grams[patterns[pair], a, b]
        for i in range(genotype.size if has_gaps[pair] else 0):
            if not present[i]:
                for a in range(g):
                    products[g, a] -= basis[i, a] * genotype[i]
            elif np.isnan(calls[snp, i]):
                left -= 1
                yy -= measure[i] ** 2
                for a in range(g):
                    products[y, a] -= basis[i, a] * measure[i]
                    for b in range(a + 1):
                        products[a, b] -= basis[i, a] * basis[i, b]
        products[g, g], products[y, g], products[y, y] = gg, gy, yy
        left -= _sweep(products, g)
        sums[0, pair] = products[g, g] if products[g, g] > RANK_TOLERANCE * gg else np.nan
        sums[1, pair], sums[2, pair], sums[3, pair] = products[y, g], products[y, y], left
    return sums


@vector_kernel
def _sweep(products: Floats, columns: int) -> int:
    """Eliminate the first ``columns`` of a lower triangle in place, and return their rank."""
    rank = 0
    for pivot in range(columns):
        if products[pivot, pivot] > RANK_TOLERANCE:
            rank += 1
            for a in range(pivot + 1, len(products)):
                factor = products[a, pivot] / products[pivot, pivot]
                for b in range(pivot + 1, a + 1):
                    products[a, b] -= factor * products[b, pivot]
    return rank
