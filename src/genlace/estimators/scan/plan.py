"""A scan that is ready to run, block by block."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
import pandas as pd

from genlace.association.adjustment import adjust_measures, adjust_tied, have_ties
from genlace.association.null_model import NullModel
from genlace.association.spread import UnequalSpread
from genlace.association.streaming import SnpBlock, plan_blocks
from genlace.data import Cohort
from genlace.errors import InputError
from genlace.estimators.scan.blocks import Arrays, BlockScanner
from genlace.estimators.scan.statistics import STATISTICS, Distance, Latent, Linear, StatisticName
from genlace.numerics.types import Floats
from genlace.parallel import map_blocks
from genlace.prepare.scores import is_score

logger = logging.getLogger(__name__)

# About this many null pairs are kept as candidates. Benjamini-Hochberg needs no others until the
# hits number this over the false discovery rate.
_CANDIDATES = 50_000


class Store(Protocol):
    """Where finished blocks outlive a run."""

    def has(self, number: int) -> bool: ...
    def load(self, number: int) -> Arrays: ...
    def save(self, number: int, arrays: Arrays) -> None: ...


def with_summaries(cohort: Cohort) -> Cohort:
    """Make whole-brain summaries measures. Tested one by one, they cannot mask the regions."""
    if cohort.summaries.columns.empty:
        return cohort
    return replace(
        cohort,
        brain=pd.concat([cohort.brain, cohort.summaries], axis=1),
        summaries=cohort.summaries.iloc[:, :0],
        features=cohort.features.replace({"kind": {"summary": "measure"}}),
    )


def measures_for(cohort: Cohort, statistic: StatisticName) -> Floats:
    """Subjects x measures as this statistic tests them."""
    if statistic not in STATISTICS:
        raise InputError(f"statistic is {statistic!r}. Choose from {', '.join(STATISTICS)}.")
    if statistic == "linear":
        return cohort.brain.to_numpy(dtype=float)
    return adjust_measures(cohort.brain, cohort.design)


def statistic_of(name: StatisticName, model: NullModel, cohort: Cohort) -> Linear:
    """The named test, on a model of the cohort's `measures_for` that name."""
    if name == "linear":
        return Linear(model)
    measures = cohort.brain.to_numpy(dtype=float)
    if name == "latent":
        return Latent(model, UnequalSpread.of(model, measures))
    tied = have_ties(measures)
    return Distance(model, tied, adjust_tied(measures[:, tied], model.projection.basis))


@dataclass(frozen=True, eq=False)
class ScanPlan:
    """The null model, fitted, and the blocks of SNPs that are still to be tested against it."""

    cohort: Cohort
    """Unscreened: each block screens its own SNPs."""
    name: StatisticName
    fdr: float
    blocks: list[SnpBlock]
    """Of SNPs, and last of the scores, if there are any."""
    scanner: BlockScanner

    @classmethod
    def of(cls, cohort: Cohort, name: StatisticName, fdr: float, *, keep_all: bool) -> Self:
        """Fit the null model. ``keep_all`` makes blocks return every pair."""
        if not 0 < fdr <= 0.5:
            raise InputError(f"fdr is {fdr}. Give a rate above 0 and at most 0.5.")
        cohort = with_summaries(cohort)
        genotypes, scores = cohort.genotypes, is_score(cohort.genotypes)
        if cohort.brain.columns.empty:
            raise InputError("A scan needs brain measures. Give them as --brain.")
        if name == "distance" and (genotypes.continuous & ~scores).any():
            raise InputError(
                f"{genotypes.name}: its values are not allele counts, which the distance scan "
                "needs. Use the default statistic, or genlace dcca."
            )
        blocks = plan_blocks(cohort, np.flatnonzero(~scores))
        if scores.any():
            places = np.flatnonzero(scores)
            blocks.append(SnpBlock(places, None, np.zeros_like(places)))
        model = NullModel.fit(cohort, measures_for(cohort, name), precision=np.float32)
        statistic = statistic_of(name, model, cohort)
        pairs = genotypes.shape[1] * cohort.brain.shape[1]
        # Workers need neither the measures, which the model holds, nor the lists of inputs.
        light = replace(cohort, brain=cohort.brain.iloc[:, :0].copy(), subjects=cohort.subjects[:0])
        scanner = BlockScanner(light, statistic, min(max(fdr, 0.05), _CANDIDATES / pairs), keep_all)
        return cls(cohort, name, fdr, blocks, scanner)

    @property
    def model(self) -> NullModel:
        """The measures with no SNP in the model."""
        return self.scanner.statistic.model

    @property
    def n_snp_blocks(self) -> int:
        """How many of the blocks hold SNPs."""
        return len(self.blocks) - int(is_score(self.cohort.genotypes).any())

    def run(self, store: Store | None = None) -> Iterator[Arrays]:
        """Yield each block of SNPs in order, from ``store`` if an earlier run finished it."""
        numbers = range(self.n_snp_blocks)
        finished = {number for number in numbers if store and store.has(number)}
        if finished:
            logger.info("Going on from %d finished blocks of %d.", len(finished), len(numbers))
        left = [self.blocks[number] for number in numbers if number not in finished]
        answers = map_blocks(self.scanner, left, label="Scanning", portable=True)
        with closing(answers):  # type: ignore[type-var]
            for number in numbers:
                arrays = store.load(number) if store and number in finished else next(answers)
                # A block that tested nothing is not worth a folder that bars other inputs.
                if store and number not in finished and arrays["tested"].any():
                    store.save(number, arrays)
                yield arrays

    def run_scores(self) -> list[Arrays]:
        """Every pair of the block of scores, if there is one. A score is tested linearly."""
        scanner = replace(self.scanner, statistic=Linear(self.model), keep_all=True)
        return [scanner(block) for block in self.blocks[self.n_snp_blocks :]]
