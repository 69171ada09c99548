"""Test SNPs against measures, given the design and relatives.

Every pair gets a quick test from matrix products, in which missing values and relatives enter
through a close approximation of the SNP's variance. The few pairs that look large are then
refitted exactly, and their tails are checked against the permutation distribution.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from genlace.association.least_squares import (
    centre,
    complete_case_sums,
    count_genotypes,
    count_uncalled,
)
from genlace.association.mixed_model import Chromosome, MixedModel
from genlace.association.pairs import PairTests
from genlace.association.projection import RANK_TOLERANCE, Projection
from genlace.association.response import Response
from genlace.data import Cohort
from genlace.numerics.saddlepoint import guard_log_p
from genlace.numerics.tails import log_p_of_correlation, z_of_correlation, z_of_log_p
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import run_blocks, serial_blas, spans

MIN_DEGREES = 5
"""A pair with fewer residual degrees of freedom is not tested."""
TAIL_ABOVE = 2.5
"""Above this z, a p-value is checked against the permutation distribution."""
_REFIT_ABOVE = 3.0
_SINGLE_PRECISION_UP_TO = 8.0


@dataclass(frozen=True, eq=False)
class NullModel:
    """The measures with no SNP in the model. It pickles, and threads may share it."""

    projection: Projection
    plain: Response
    """The measures with only the design taken out."""
    mixed: MixedModel | None

    @classmethod
    @serial_blas()
    def fit(cls, cohort: Cohort, scores: Floats, *, precision: DTypeLike = np.float64) -> Self:
        """Fit the design, and any relatives, to subjects x measures with NaN for missing.

        ``precision`` is that of the quick tests. Single precision is twice as fast, and moves z by
        about 1e-6.
        """
        adjusted, dtype = np.array(np.asarray(scores).T, float, order="C"), np.dtype(precision)
        projection = Projection.of(cohort.design.to_numpy(dtype=float), ~np.isnan(adjusted))
        measures = np.arange(len(adjusted))

        def adjust(span: slice) -> None:
            means = np.nansum(adjusted[span], axis=1) / np.maximum(projection.counts[span], 1)
            values = np.nan_to_num(adjusted[span] - means[:, None], copy=False)
            left = projection.residuals(values, measures[span])
            explained = np.vecdot(left, left) <= RANK_TOLERANCE * np.vecdot(values, values)
            left[explained | (projection.degrees[span] <= MIN_DEGREES)] = 0
            adjusted[span] = left

        run_blocks(adjust, spans(measures.size, 32))
        mixed = None
        if cohort.relatives:
            mixed = MixedModel.fit(cohort.relatives, cohort.genotypes, projection, adjusted, dtype)
        return cls(projection, Response.of(adjusted, adjusted, projection, dtype), mixed)

    @property
    def heritability(self) -> Floats:
        """For each measure, the share of adjusted variance that kinship explains, or NaN."""
        return self.mixed.heritability if self.mixed else np.full_like(self.plain.length, np.nan)

    def response(self, chromosome: str | None = None) -> Response:
        """The measures as the tests of this chromosome see them."""
        return self.mixed.without(chromosome).response if self.mixed else self.plain

    def residuals(self, chromosome: str | None = None) -> Floats:
        """Subjects x measures less the design and random effects: unit variance, NaN if missing.

        The kinship leaves out ``chromosome``.
        """
        rows = self.response(chromosome).residuals
        spread = np.sqrt(np.vecdot(rows, rows) / np.maximum(self.projection.counts, 1))
        observed = self.projection.observed[self.projection.pattern]
        return np.where(observed, rows / np.where(spread > 0, spread, 1)[:, None], np.nan).T

    @serial_blas()
    def test(
        self, block: Floats, chromosome: str | None = None, exact: bool | Mask = False
    ) -> PairTests:
        """Test a subjects x SNPs block of one chromosome, NaN for missing, against every measure.

        Large pairs are refitted exactly, and so are any that ``exact`` marks. With relatives, pass
        a chromosome's blocks one after another: only the latest few kinships are kept.
        """
        calls = np.require(block.T, np.float32, ["C", "W"])
        mixed = self.mixed.without(chromosome) if self.mixed else None
        response = mixed.response if mixed else self.plain
        with np.errstate(divide="ignore", invalid="ignore"):
            tests = self._quick_tests(calls, response, mixed)
            size = np.abs(tests.z)
            snps, measures = np.nonzero(self._doubtful(tests, size, mixed, exact))
            if snps.size:
                self._refit(tests, calls, response, mixed, snps, measures)
                size[snps, measures] = np.abs(tests.z[snps, measures])
        snps, measures = np.nonzero(size > TAIL_ABOVE)
        large = tests[snps, measures]
        log_p = log_p_of_correlation(large.correlation, large.degrees)
        # With no covariates, this correlation would be as surprising as the partial one is.
        plain = large.correlation * np.sqrt((large.degrees + 1) / (large.n - 1))
        counts = self.genotype_counts(calls, snps, measures)
        log_p = guard_log_p(log_p, plain, counts, response.atoms, measures)
        tests.z[snps, measures] = np.copysign(z_of_log_p(log_p), large.correlation)
        return tests

    def genotype_counts(self, calls: Floats, snps: Ints, measures: Ints) -> Floats:
        """Pairs x 3: subjects with the measure and 0, 1 or 2 alleles, in SNPs x subjects calls."""
        patterns = self.projection.pattern[measures]
        return count_genotypes(calls, self.projection.observed, snps.copy(), patterns)

    @cached_property
    def _variance_weights(self) -> Floats:
        """Patterns x subjects: weights that turn a SNP's squared residuals into g'P g.

        The residuals are from all subjects, so a pattern's sum is scaled to its own degrees of
        freedom. That is exact without missing values, and unbiased with them.
        """
        observed, basis = self.projection.observed, self.projection.basis
        freedom = 1 - np.vecdot(basis, basis)
        expected = np.array([freedom[subjects].sum() for subjects in observed])
        scale = (observed.sum(axis=1) - self.projection.ranks) / expected
        return observed * scale.astype(self.plain.quick.dtype)[:, None]

    @cached_property
    def _observed_by_subject(self) -> Mask:
        return self.projection.observed.T.copy()

    def _quick_tests(
        self, calls: Floats, response: Response, mixed: Chromosome | None
    ) -> PairTests:
        projection, precision = self.projection, response.quick.dtype
        pattern, basis = projection.pattern, projection.basis.astype(precision, copy=False)
        genotypes = np.empty(calls.shape, precision)
        gapped, total = centre(calls, genotypes)
        total = total[:, None]
        gy, loadings = genotypes @ response.quick.T, genotypes @ basis
        if mixed or not projection.observed.all():
            genotypes -= loadings @ basis.T
            shrinkage = mixed.shrinkage(genotypes) if mixed else 1
            squares = np.square(genotypes, out=genotypes) @ self._variance_weights.T
            gg = squares[:, pattern] * shrinkage
        else:
            gg = total - np.vecdot(loadings, loadings)[:, None]
        gg[gg <= 1e-5 * total] = np.nan
        n = np.empty(gy.shape, np.int32)
        n[:] = projection.counts
        left = projection.degrees.astype(precision)
        if gapped.any():
            uncalled = count_uncalled(calls, self._observed_by_subject)[:, pattern]
            n -= uncalled
            left = left - uncalled.astype(precision)
        yy = left / np.where(response.length > 0, projection.degrees, np.nan).astype(precision)
        correlation, z, degrees, spread_ratio = _from_sums(gg, gy, yy, left)
        return PairTests(n, correlation, z, degrees, spread_ratio * response.length)

    def _doubtful(
        self, tests: PairTests, size: Floats, mixed: Chromosome | None, exact: bool | Mask
    ) -> Mask:
        """The pairs whose quick test is an approximation that could matter."""
        if mixed:
            doubtful = size >= np.where(exact, 0, _REFIT_ABOVE / mixed.margin)
        else:
            gapped = tests.n < len(self.projection.basis)
            doubtful = gapped & (size >= np.where(exact, 0, _REFIT_ABOVE).astype(size.dtype))
            doubtful |= size > _SINGLE_PRECISION_UP_TO
        # A SNP that is constant among a measure's subjects shows as a correlation of 0.
        return doubtful | (np.abs(tests.correlation) < 1e-6)

    def _refit(
        self,
        tests: PairTests,
        calls: Floats,
        response: Response,
        mixed: Chromosome | None,
        snps: Ints,
        measures: Ints,
    ) -> None:
        snps, measures = snps.copy(), measures.copy()  # Kernels take contiguous arrays.
        if mixed:
            gg, gy = mixed.sums(calls, snps, measures)
            left = tests.degrees[snps, measures].astype(float) + 1
            yy = left * (response.length**2 / self.projection.degrees)[measures]
        else:
            sums = complete_case_sums(calls, response.residuals, self.projection, snps, measures)
            gg, gy, yy, left = sums
        members = tests.correlation, tests.z, tests.degrees, tests.spread_ratio
        for member, values in zip(members, _from_sums(gg, gy, yy, left), strict=True):
            member[snps, measures] = values


def _from_sums(gg: Floats, gy: Floats, yy: Floats, left: Floats) -> tuple[Floats, ...]:
    """Correlation, z, degrees of freedom and ratio of spreads, from residual sums of products."""
    degrees = np.where(left > MIN_DEGREES, left - 1, np.nan)
    spread_ratio = np.sqrt((yy + 0 * degrees) / gg)
    correlation = np.clip(gy / (gg * spread_ratio), -1, 1)
    z = z_of_correlation(correlation, degrees)
    return correlation, z, np.broadcast_to(degrees, z.shape).copy(), spread_ratio
