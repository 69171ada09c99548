"""Counts and rounding of genotype calls."""

from typing import NamedTuple

import numpy as np

from genlace.numerics.jit import vector_kernel
from genlace.numerics.types import Floats, Mask

# A dosage further than this from a whole number is too uncertain to be a call.
_CALL_TOLERANCE = 0.3


class Tally(NamedTuple):
    """Counts for each SNP of a block. A dosage counts as its nearest call."""

    called: Floats
    alleles: Floats
    heterozygous: Floats
    homozygous: Floats
    """Subjects with two copies of the counted allele."""
    fractional: Mask

    @property
    def frequency(self) -> Floats:
        """Frequency of the counted allele."""
        return self.alleles / (2 * np.maximum(self.called, 1))

    @property
    def uncommon(self) -> Floats:
        """Subjects without the commonest genotype."""
        carriers = self.heterozygous + self.homozygous
        commonest = np.max([self.called - carriers, self.heterozygous, self.homozygous], axis=0)
        return self.called - commonest


@vector_kernel
def _count(snps: Floats, counts: Floats) -> None:
    for index in range(snps.shape[0]):
        called = one = two = inexact = np.int32(0)
        total = np.float64(0)
        for subject in range(snps.shape[1]):
            value = snps[index, subject]
            known = value == value
            called += known
            total += value if known else np.float32(0)
            one += (value >= 0.5) & (value <= 1.5)
            two += value > 1.5
            inexact += known & (value != 0) & (value != 1) & (value != 2)
        counts[0, index], counts[1, index] = called, total
        counts[2, index], counts[3, index], counts[4, index] = one, two, inexact


def tally(block: Floats) -> Tally:
    """Count the calls of a subjects x SNPs block in one pass."""
    counts = np.empty((5, block.shape[1]))
    _count(np.require(block.T, np.float32, ["C", "W"]), counts)
    return Tally(counts[0], counts[1], counts[2], counts[3], counts[4] > 0)


def round_to_calls(dosages: Floats) -> Floats:
    """Round dosages to calls. One too uncertain to round is missing.

    >>> round_to_calls(np.array([0.1, 0.5, 1.8]))
    array([ 0., nan,  2.])
    """
    calls = np.rint(dosages)
    calls[np.abs(dosages - calls) > _CALL_TOLERANCE + 1e-6] = np.nan
    return calls
