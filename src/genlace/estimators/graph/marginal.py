"""Every SNP against every measure, given only covariates, ancestry and kinship."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from genlace.association.null_model import NullModel
from genlace.association.pairs import PairTests
from genlace.association.spread import UnequalSpread
from genlace.estimators.graph.variables import Variables, unit_rows
from genlace.numerics.products import cross
from genlace.numerics.tails import z_of_correlation
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, run_blocks, spans

_CALLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Part:
    """SNPs that see the same measures: all of them, or with relatives those of one chromosome."""

    snps: Ints
    residuals: Floats | None = None
    """Measures x subjects, less the random effects of the other chromosomes."""
    gains: Floats | None = None
    """SNPs x measures: the mixed model's z over the plain z of those residuals."""

    def variables(self, everything: Variables) -> Variables:
        """These SNPs and the measures, with subjects that may be taken as independent."""
        own = everything.take(np.concatenate([self.snps, everything.measures]))
        if self.residuals is None:
            return replace(own, clusters=None) if own.clusters is not None else own
        scores = np.concatenate([own.scores[: self.snps.size], self.residuals])
        return replace(own, scores=scores, clusters=None)

    def for_subjects(self, rows: Ints) -> Self:
        """These subjects, who may repeat."""
        if self.residuals is None:
            return self
        return replace(self, residuals=self.residuals.take(rows, axis=1))


def marginal_tests(
    model: NullModel, calls: Floats, chromosomes: pd.Series, variables: Variables
) -> tuple[PairTests, list[Part]]:
    """Test subjects x SNPs against the model's columns, of which the measures come first."""
    step = _block_size(calls)

    def test(snps: Ints, chromosome: str | None) -> PairTests:
        blocks = [snps[span] for span in spans(snps.size, step)]
        label = "Testing each SNP" if chromosome is None else None
        found = map_blocks(lambda some: model.test(calls[:, some], chromosome), blocks, label=label)
        return _stack(list(found))

    if model.mixed is None:
        snps = np.arange(calls.shape[1])
        return test(snps, None), [Part(snps)]

    def test_chromosome(chromosome: str) -> tuple[PairTests, Part]:
        snps = np.flatnonzero(chromosomes == chromosome)
        tests = test(snps, chromosome)
        count = variables.measures.size
        residuals = np.ascontiguousarray(model.residuals(chromosome).T[:count])
        return tests, Part(
            snps, residuals, _gains(tests[:, :count], variables.scores[snps], residuals)
        )

    found = map_blocks(test_chromosome, chromosomes.unique(), label="Fitting the mixed model")
    tests, parts = zip(*found, strict=True)
    return _stack(list(tests))[np.argsort(np.concatenate([part.snps for part in parts]))], list(
        parts
    )


def allow_for_spread(tests: PairTests, model: NullModel, calls: Floats, brain: Floats) -> None:
    """Shrink the z of ratings and diagnoses, which are adjusted only in mean."""
    spread, blocks = UnequalSpread.of(model, brain), spans(calls.shape[1], _block_size(calls))
    run_blocks(lambda span: spread.shrink(tests.z[span], calls[:, span]), blocks)


def per_subject_correlation(filled: Floats, subjects: int, having: Ints) -> Floats:
    """A correlation among those ``having`` both columns, from that of the mean-filled ones."""
    return np.clip(filled * np.sqrt(subjects / np.maximum(having, 1)), -0.999, 0.999)


def _block_size(calls: Floats) -> int:
    return max(64, _CALLS_AT_ONCE // len(calls))


def _stack(blocks: list[PairTests]) -> PairTests:
    names = [member.name for member in fields(PairTests)]
    return PairTests(
        *(np.concatenate([getattr(block, name) for block in blocks]) for name in names)
    )


def _gains(exact: PairTests, snps: Floats, residuals: Floats) -> Floats:
    """Both tests have the same numerator, so their ratio is that of their standard errors."""
    filled = cross(unit_rows(snps).T, unit_rows(residuals).T)
    plain = z_of_correlation(per_subject_correlation(filled, snps.shape[1], exact.n), exact.degrees)
    clear = (np.abs(plain) > 0.2) & (plain * exact.z > 0)
    ratios = np.ma.array(
        np.divide(exact.z, plain, out=np.ones(plain.shape), where=clear), mask=~clear
    )
    typical = np.ma.median(ratios, axis=0).filled(1)
    return np.clip(np.where(clear, ratios.data, typical), typical / 2, typical * 1.5)
