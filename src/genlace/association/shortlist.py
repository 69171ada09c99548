"""From a genome to the SNPs that are worth a closer look."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from genlace.association.null_model import NullModel
from genlace.association.streaming import SnpBlock, join_screens, plan_blocks
from genlace.data import Cohort
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks
from genlace.prepare.features import list_snps
from genlace.prepare.quality import Screen
from genlace.prepare.scores import is_score

GENOME_WIDE_Z = 5.45
_STRETCH = 1_000_000
_SNPS_PER_STRETCH = 30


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


def shortlist(cohort: Cohort, model: NullModel, count: int, room: int = 0) -> Shortlist:
    """Stream an unscreened cohort, and choose ``count`` strong SNPs and every score.

    No one stretch of the genome crowds out the others. While there are fewer than ``room``, its
    other genome-wide significant SNPs come too.
    """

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
    order = np.argsort(-strength, kind="stable")
    fair = order[np.argsort(_crowded(cohort.genotypes.variants.iloc[order]), kind="stable")]
    strong = order[(strength[order] > GENOME_WIDE_Z) & ~np.isin(order, fair[:count])]
    chosen = np.append(fair[:count], strong[: max(room - count, 0)])
    scores = np.flatnonzero(is_score(cohort.genotypes))
    return Shortlist(cohort, np.union1d(chosen, scores), strength, sum(counts))


def _crowded(variants: pd.DataFrame) -> Mask:
    """Of SNPs that come strongest first, those whose stretch has enough stronger ones."""
    before = variants.groupby(["chromosome", variants["position"] // _STRETCH]).cumcount()
    return ((before >= _SNPS_PER_STRETCH) & (variants["position"] > 0)).to_numpy()
