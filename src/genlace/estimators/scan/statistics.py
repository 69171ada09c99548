"""The scan's three statistics. Each turns a block of SNPs into tests of every pair."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import ndtri

from genlace.association.adjustment import adjust_shapes
from genlace.association.null_model import NullModel
from genlace.association.pairs import PairTests
from genlace.association.recent import Recent
from genlace.association.spread import UnequalSpread
from genlace.numerics.calls import round_to_calls, tally
from genlace.numerics.distance_tails import DistanceNull
from genlace.numerics.tails import log_p_of_z, z_of_log_p
from genlace.numerics.types import Floats, Ints, Mask

type StatisticName = Literal["latent", "distance", "linear"]
STATISTICS = ("latent", "distance", "linear")

_LOG_10 = np.log(10)


@dataclass(frozen=True, eq=False)
class Tested:
    """SNPs x measures, with NaN for a pair that cannot be tested."""

    linear: PairTests
    n: Ints
    correlation: Floats
    strength: Floats
    """Grows as the p-value falls, and is cheaper to compute."""


@dataclass(frozen=True, eq=False)
class Linear:
    """Regression of each measure on each SNP. A pair's strength is its absolute z."""

    model: NullModel

    def test(self, calls: Floats, chromosome: str | None, exact: bool | Mask) -> Tested:
        """Test subjects x SNPs calls of one chromosome, as `NullModel.test` does."""
        tests = self.model.test(calls, chromosome, exact)
        return Tested(tests, tests.n, tests.correlation, np.abs(tests.z))

    def neg_log10_p(self, strength: Floats) -> Floats:
        """Minus log10 of the p-value at this strength."""
        return np.abs(log_p_of_z(strength) / _LOG_10)

    def strength_at(self, p_value: float) -> float:
        """The strength that has this p-value."""
        return float(z_of_log_p(np.log(p_value)))


@dataclass(frozen=True, eq=False)
class Latent(Linear):
    """The same test on normal scores, whose bridge to the latent correlation is a straight line.

    If a genotype X is a Gaussian cut at thresholds D, and Z is the measure's own Gaussian, then
    cov(X, Z) = rho sum(pdf(D)).
    """

    spread: UnequalSpread
    """Of ratings and diagnoses, which are adjusted only in mean."""

    def test(self, calls: Floats, chromosome: str | None, exact: bool | Mask) -> Tested:
        """Test subjects x SNPs calls of one chromosome, as `NullModel.test` does."""
        tests = self.model.test(calls, chromosome, exact)
        self.spread.shrink(tests.z, calls)
        return Tested(tests, tests.n, self._correlation(tests, calls), np.abs(tests.z))

    def _correlation(self, tests: PairTests, calls: Floats) -> Floats:
        counts = tally(calls)
        above = (
            np.array([counts.heterozygous + counts.homozygous, counts.homozygous]) / counts.called
        )
        variance = above[0] + 3 * above[1] - above.sum(axis=0) ** 2
        density = np.exp(-(ndtri(above) ** 2) / 2).sum(axis=0) / np.sqrt(2 * np.pi)
        # Dosages are not cut at thresholds, and stand for their Gaussian as well as they can.
        slope = np.sqrt(variance) / np.where(counts.fractional | (density == 0), np.nan, density)
        slope = np.nan_to_num(slope, nan=1).astype(tests.correlation.dtype)
        return np.clip(tests.correlation * slope[:, None], -1, 1)


@dataclass(frozen=True, eq=False)
class Distance(Linear):
    """Distance correlation with what the null model leaves. Strength is the root of -2 log p."""

    tied: Mask
    dealt: Floats
    """Subjects x tied measures, from `adjust_tied`. Residuals would break their ties."""
    _recent: Recent[DistanceNull] = field(default_factory=Recent)

    def test(self, calls: Floats, chromosome: str | None, exact: bool | Mask) -> Tested:
        """Test subjects x SNPs calls of one chromosome, as `NullModel.test` does."""
        model, size = self.model, 4 * self.model.plain.residuals.nbytes
        null = self._recent.get(chromosome, lambda: self._null(chromosome), size)
        linear, calls = model.test(calls, chromosome, exact), round_to_calls(calls)
        tests = null.test(calls, self._inflation(calls, chromosome))
        log_p = np.where(np.isnan(linear.z), np.nan, np.minimum(tests.log_p, 0))
        correlation = np.sqrt(np.maximum(tests.correlation, 0))
        return Tested(linear, tests.n, correlation, np.sqrt(-2 * log_p))

    def neg_log10_p(self, strength: Floats) -> Floats:
        """Minus log10 of the p-value at this strength."""
        return np.square(strength, dtype=float) / (2 * _LOG_10)

    def strength_at(self, p_value: float) -> float:
        """The strength that has this p-value."""
        return float(np.sqrt(-2 * np.log(p_value)))

    def _null(self, chromosome: str | None) -> DistanceNull:
        measures, basis = self.model.residuals(chromosome), self.model.projection.basis
        measures[:, ~self.tied] = adjust_shapes(measures[:, ~self.tied], basis)
        measures[:, self.tied] = self.dealt
        return DistanceNull.of(measures)

    def _inflation(self, calls: Floats, chromosome: str | None) -> Floats | float:
        """Tied measures keep their random effects, so relatives widen their tests."""
        if not (self.model.mixed and self.tied.any()):
            return 1.0
        inflation = self.model.mixed.without(chromosome).inflation(calls.T)
        return np.where(self.tied, np.maximum(inflation, 1), 1)
