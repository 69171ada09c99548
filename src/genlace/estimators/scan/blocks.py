"""Scan one block of SNPs, and keep no more of it than the results need."""

from dataclasses import dataclass

import numpy as np

from genlace.association.streaming import SnpBlock
from genlace.data import Cohort
from genlace.estimators.scan.statistics import Linear, Tested
from genlace.numerics.types import Ints

type Arrays = dict[str, np.ndarray]

BIN_WIDTH = 1 / 256
BINS = 2_560
PAIR_COLUMNS = ("snp", "measure", "n", "correlation", "beta", "standard_error", "neg_log10_p")


@dataclass(frozen=True, eq=False)
class BlockScanner:
    """The function that every thread and every cluster worker runs. It reads its own SNPs."""

    cohort: Cohort
    statistic: Linear
    keep_below: float
    """Pairs with a smaller p-value are the candidates for hits."""
    keep_all: bool

    def __call__(self, block: SnpBlock) -> Arrays:
        """The screen of each SNP, a histogram of strengths, and named sets of `PAIR_COLUMNS`.

        The sets are each SNP's ``best`` pair, the ``strong`` pairs and, if asked for, ``all``.
        """
        screen, calls = block.read(self.cohort)
        # Weak pairs are worth refitting only if they are written out, and no kinship is solved.
        exact = self.keep_all and not self.statistic.model.mixed
        tested = self.statistic.test(calls, block.chromosome, exact)
        strength = np.fmax(tested.strength, -1)
        best = strength.argmax(axis=1)
        rows = np.flatnonzero(strength[np.arange(best.size), best] >= 0)
        sets = {
            "best": (rows, best[rows]),
            "strong": np.nonzero(strength >= self.statistic.strength_at(self.keep_below)),
        }
        testable = strength >= 0
        if self.keep_all:
            sets["all"] = np.nonzero(testable)
        bins = np.minimum(strength[testable] / BIN_WIDTH, BINS - 1).astype(np.intp)
        arrays = screen._asdict() | {
            "histogram": np.bincount(bins, minlength=BINS).astype(np.int32),
            "tested": np.count_nonzero(testable, axis=0),
            "above_median": np.count_nonzero(strength > self.statistic.strength_at(0.5), axis=0),
        }
        places = block.snps[screen.fault == 0]
        for name, (snps, measures) in sets.items():
            columns = places[snps], measures, *self._describe(tested, snps, measures)
            arrays |= {
                f"{name}_{key}": column for key, column in zip(PAIR_COLUMNS, columns, strict=True)
            }
        return arrays

    def _describe(self, tested: Tested, snps: Ints, measures: Ints) -> tuple[np.ndarray, ...]:
        linear = tested.linear[snps, measures]
        return (
            tested.n[snps, measures],
            tested.correlation[snps, measures],
            linear.beta,
            linear.standard_error,
            self.statistic.neg_log10_p(tested.strength[snps, measures]),
        )
