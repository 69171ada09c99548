"""The tests of a block of SNPs against every measure."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from genlace.numerics.tails import log_p_of_z, p_of_neg_log10
from genlace.numerics.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class PairTests:
    """Every member is SNPs x measures. A pair that cannot be tested has NaN."""

    n: Ints
    """Subjects who have both the SNP and the measure."""
    correlation: Floats
    """Partial correlation, given the design and relatives."""
    z: Floats
    """The signed normal deviate that has the test's p-value."""
    degrees: Floats
    """Residual degrees of freedom."""
    spread_ratio: Floats
    """The measure's adjusted standard deviation over the SNP's."""

    @property
    def beta(self) -> Floats:
        """Change in the measure for each counted allele."""
        return self.correlation * self.spread_ratio

    @property
    def standard_error(self) -> Floats:
        """Standard error of `beta`."""
        return self.spread_ratio * np.sqrt((1 - self.correlation**2) / self.degrees)

    @cached_property
    def neg_log10_p(self) -> Floats:
        """Minus log10 of the two-sided p-value."""
        return np.abs(log_p_of_z(self.z) / np.log(10))

    @property
    def p_value(self) -> Floats:
        """The two-sided p-value. It is never 0."""
        return p_of_neg_log10(self.neg_log10_p)

    def __getitem__(self, index: Any) -> Self:
        """Index every member alike."""
        return type(self)(*(getattr(self, member.name)[index] for member in fields(self)))
