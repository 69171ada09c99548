"""Cut a genome into blocks, and read each with its quality control."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genlace.data import Cohort
from genlace.errors import InputError
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans
from genlace.prepare.quality import Screen, repeated_snps, screen_block


@dataclass(frozen=True, eq=False)
class SnpBlock:
    """SNPs that share a null model."""

    snps: Ints
    """Places in the cohort's genotypes."""
    chromosome: str | None
    """The chromosome that the kinship leaves out."""
    repeats: Ints
    """The fault of a SNP that repeats one of any block, and 0 for others."""

    def read(self, cohort: Cohort) -> tuple[Screen, Floats]:
        """The verdict on every SNP, and subjects x SNPs for those that pass."""
        calls = cohort.genotypes.read(self.snps)
        screen = screen_block(calls, cohort, self.snps)
        screen = screen._replace(fault=np.where(screen.fault > 0, screen.fault, self.repeats))
        return screen, calls.T[screen.fault == 0].T if screen.fault.any() else calls


def block_size(subjects: int, measures: int) -> int:
    """SNPs in a block: few enough to stay in cache, and enough for a fast matrix product.

    >>> block_size(5_000, 264), block_size(50_000, 1_000), block_size(500, 100_000)
    (512, 256, 16)
    """
    by_subjects = 256 * min(max(round(2**13 / subjects), 1), 8)
    return max(16, min(by_subjects, 2**20 // measures, 2**25 // subjects))


def plan_blocks(cohort: Cohort, snps: Ints | None = None) -> list[SnpBlock]:
    """Blocks of these SNPs, or of all. They depend on the data alone."""
    genotypes = cohort.genotypes
    if genotypes.shape[1] == 0:
        raise InputError(f"{genotypes.name} holds no SNPs. Check how it was exported.")
    snps = np.arange(genotypes.shape[1]) if snps is None else snps
    runs: list[tuple[str | None, Ints]] = [(None, snps)]
    if cohort.relatives and cohort.relatives.markers:
        codes, names = pd.factorize(genotypes.variants["chromosome"].iloc[snps])
        runs = [(name, snps[codes == code]) for code, name in enumerate(names)]
    size, repeats = block_size(*cohort.brain.shape), repeated_snps(genotypes)
    return [
        SnpBlock(run[span], chromosome, repeats[run[span]])
        for chromosome, run in runs
        for span in spans(run.size, size)
    ]


def join_screens(blocks: list[SnpBlock], screens: list[Screen]) -> Screen:
    """The verdicts of blocks that cover every SNP, in the order of the genotypes."""
    order = np.argsort(np.concatenate([block.snps for block in blocks]))
    return Screen(*(np.concatenate(parts)[order] for parts in zip(*screens, strict=True)))
