"""From a genome to the SNPs that are worth a closer look."""

from typing import NamedTuple

import numpy as np

from genlace.association.null_model import NullModel
from genlace.association.streaming import SnpBlock, join_screens, plan_blocks
from genlace.data import Cohort
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks
from genlace.prepare.features import list_snps
from genlace.prepare.quality import Screen
from genlace.prepare.scores import is_score


class Shortlist(NamedTuple):
    """A choice of SNPs made by their link to the measures.

    Testing them again on the same subjects is valid only if every scanned test still counts: pass
    `n_tests` to `q_values`.
    """

    cohort: Cohort
    """With every SNP that passed quality control, and all of them listed in its features."""
    snps: Ints
    """Places of the chosen SNPs in that cohort's genotypes, ascending."""
    strength: Floats
    """For each SNP of that cohort, its largest absolute z over the measures."""
    n_tests: int


def shortlist(cohort: Cohort, model: NullModel, most: int) -> Shortlist:
    """Stream an unscreened cohort, and choose its ``most`` strongest SNPs and every score."""

    def strongest(block: SnpBlock) -> tuple[Screen, Floats, int]:
        screen, calls = block.read(cohort)
        size = np.abs(model.test(calls, block.chromosome).z)
        strength = np.zeros(block.snps.size)
        strength[screen.fault == 0] = np.fmax.reduce(size, axis=1, initial=0)
        return screen, strength, int(np.count_nonzero(size >= 0))

    blocks = plan_blocks(cohort)
    screens, strengths, counts = zip(*map_blocks(strongest, blocks, label="Scanning"), strict=True)
    verdict, strength = join_screens(blocks, list(screens)), np.empty(cohort.genotypes.shape[1])
    strength[np.concatenate([block.snps for block in blocks])] = np.concatenate(strengths)
    cohort, strength = list_snps(cohort, verdict), strength[verdict.fault == 0]
    chosen = np.argsort(-strength, kind="stable")[:most]
    scores = np.flatnonzero(is_score(cohort.genotypes))
    return Shortlist(cohort, np.union1d(chosen, scores), strength, sum(counts))
