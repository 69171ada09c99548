"""A linear mixed model whose kinship leaves out the chromosome under test."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from genlace.association.calibration import Calibration
from genlace.association.covariance import Covariance, Kinship, standardise
from genlace.association.least_squares import centre
from genlace.association.projection import Projection
from genlace.association.recent import Recent
from genlace.association.response import Response
from genlace.association.variance_components import estimate_shares
from genlace.data import Genotypes, Relatives
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans

_VALUES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Chromosome:
    """The mixed model with one chromosome left out of the kinship."""

    covariance: Covariance
    shares: Floats
    calibration: Calibration
    response: Response

    @property
    def margin(self) -> Floats:
        """For each measure, the factor by which a z from `shrinkage` may be too small."""
        return np.exp(self.calibration.scatter / 2)

    def shrinkage(self, genotypes: Floats) -> Floats:
        """SNPs x measures: about g'P g / g'g, for rows that are free of the design."""
        typical = self.covariance.log_typical_shrinkage(genotypes)[:, None]
        line = self.calibration.intercept + self.calibration.slope * typical
        return np.exp(line).astype(genotypes.dtype)

    def inflation(self, calls: Floats) -> Floats:
        """SNPs x measures: g'V g / g'g, by which relatives widen a test that ignores them."""
        rows = standardise(calls, self.covariance.projection)
        squares = np.maximum(np.vecdot(rows, rows), 1e-30)
        excess = [np.vecdot(rows @ term, rows) / squares - 1 for term in self.covariance.terms]
        return 1 + np.transpose(excess) @ self.shares.T

    def sums(self, calls: Floats, snps: Ints, measures: Ints) -> Floats:
        """The rows g'P g and g'P y for these pairs. A missing call counts as the SNP's mean."""
        sums = np.empty((2, snps.size))
        for span in spans(snps.size, max(64, _VALUES_AT_ONCE // calls.shape[1])):
            centred = np.empty((span.stop - span.start, calls.shape[1]), np.float32)
            squares = centre(calls[snps[span]], centred)[1]
            rows = self.covariance.projection.residuals(centred, measures[span])
            solved = self.covariance.solve(rows, measures[span], self.shares, 1e-2)
            varies = np.vecdot(rows, rows) > 1e-6 * squares
            sums[0, span] = np.where(varies, np.vecdot(rows, solved), np.nan)
            sums[1, span] = np.vecdot(rows, self.response.residuals[measures[span]])
        return sums


@dataclass(frozen=True, eq=False)
class MixedModel:
    """Variance shares are fitted once, with every chromosome in the kinship."""

    kinship: Kinship
    adjusted: Floats
    shares: Floats
    """Measures x terms: kinship, if known, then households, if known."""
    calibration: Calibration
    precision: np.dtype
    _recent: Recent[Chromosome] = field(default_factory=Recent)

    @classmethod
    def fit(
        cls,
        relatives: Relatives,
        genotypes: Genotypes,
        projection: Projection,
        adjusted: Floats,
        precision: np.dtype,
    ) -> Self | None:
        """Fit measures x subjects that are free of the design. None if nothing links subjects."""
        kinship = Kinship.of(relatives, projection)
        covariance = kinship.covariance(None)
        if not covariance.terms or not adjusted.any():
            return None
        shares = estimate_shares(covariance, adjusted)
        del covariance
        return cls(
            kinship, adjusted, shares, Calibration.fit(kinship, genotypes, shares), precision
        )

    @property
    def heritability(self) -> Floats:
        """For each measure, the kinship's share. NaN if only households are known."""
        relatives = self.kinship.relatives
        known = relatives.markers is not None or relatives.close is not None
        return np.where(known & self.adjusted.any(axis=1), self.shares[:, 0], np.nan)

    def without(self, chromosome: str | None) -> Chromosome:
        """The model for the SNPs of this chromosome."""
        left_out = self.kinship.left_out(chromosome)
        size = 8 * self.adjusted.shape[1] ** 2 + 2 * self.adjusted.nbytes
        return self._recent.get(left_out, lambda: self._build(left_out), size)

    def _build(self, left_out: str | None) -> Chromosome:
        covariance, measures = self.kinship.covariance(left_out), np.arange(len(self.adjusted))
        scale = np.abs(self.adjusted).max(axis=1, keepdims=True)
        unit = self.adjusted / np.where(scale > 0, scale, 1)
        solved = covariance.solve(unit, measures, self.shares, 1e-7)
        residuals = covariance.projection.residuals(solved * scale, measures)
        response = Response.of(residuals, self.adjusted, covariance.projection, self.precision)
        return Chromosome(covariance, self.shares, self.calibration, response)
