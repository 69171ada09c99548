"""Group SNPs that linkage disequilibrium (LD) makes hard to tell apart."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import chdtri

from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans
from genlace.prepare.strong_pairs import pairs_above

LOCUS_R2 = 0.1
NEAR_DUPLICATE_R2 = 0.9
_PRUNING_R2 = 0.2
_PRUNING_STEP = 256
_PRUNING_MEMORY = 768


def clump(
    scores: Floats, variants: pd.DataFrame, priority: Floats | None = None
) -> tuple[Ints, Ints]:
    """Gather SNPs around index SNPs of their own chromosome. Loci never chain.

    ``scores`` are standardised subjects x SNPs. A higher ``priority`` becomes an index first; by
    default that is a SNP's total LD. SNPs with no map are grouped only as near-duplicates.
    Returns each SNP's locus, numbered along the genome, and each locus's index SNP.
    """
    ordered = variants.reset_index(drop=True).sort_values(["position", "id"])
    index_of = np.full(len(variants), -1)
    for chromosome, members in ordered.groupby(mapped_chromosomes(ordered)):
        snps = members.index.to_numpy()
        lowest = LOCUS_R2 if chromosome else NEAR_DUPLICATE_R2
        partners = _partners(scores[:, snps], _beyond_chance(lowest, len(scores), snps.size))
        # Rounded, so that SNPs in perfect LD tie whatever the order of their sums.
        rank = partners.sum(axis=1).round(3) if priority is None else priority[snps]
        for place in np.argsort(-rank, kind="stable"):
            if index_of[snps[place]] < 0:
                near = snps[partners.indices[partners.indptr[place] : partners.indptr[place + 1]]]
                index_of[near[index_of[near] < 0]] = index_of[snps[place]] = snps[place]
    along = genome_order(variants)
    indexes = along[index_of[along] == along]
    numbers = np.empty(len(variants), dtype=np.intp)
    numbers[indexes] = np.arange(indexes.size)
    return numbers[index_of], indexes


def mapped_chromosomes(variants: pd.DataFrame) -> pd.Series:
    """Each SNP's chromosome, or "" if that is unknown or has no SNP with a position."""
    chromosomes = variants["chromosome"]
    mapped = chromosomes[(variants["position"] > 0) & (chromosomes != "0")]
    return chromosomes.where(chromosomes.isin(mapped.unique()), "")


def genome_order(variants: pd.DataFrame) -> Ints:
    """Places of the SNPs by chromosome (2 before 10), position and ID."""
    keys = variants.reset_index(drop=True)
    keys = keys.assign(number=pd.to_numeric(keys["chromosome"], errors="coerce"))
    return keys.sort_values(["number", "chromosome", "position", "id"]).index.to_numpy()


def prune(scores: Floats, chromosomes: Ints) -> Ints:
    """Places of SNPs, given in genome order, that are in little LD with those kept before them."""
    limit = np.sqrt(_beyond_chance(_PRUNING_R2, len(scores), _PRUNING_MEMORY)) * len(scores)

    def prune_chromosome(snps: Ints) -> list[int]:
        kept: list[int] = []
        for step in spans(snps.size, _PRUNING_STEP):
            block = scores[:, snps[step]]
            free = ~(np.abs(scores[:, kept[-_PRUNING_MEMORY:]].T @ block) > limit).any(axis=0)
            linked = np.abs(block.T @ block) > limit
            for place, snp in enumerate(snps[step]):
                if free[place]:
                    kept.append(snp)
                    free &= ~linked[place]
        return kept

    members = [np.flatnonzero(chromosomes == code) for code in np.unique(chromosomes)]
    return np.array([snp for kept in map_blocks(prune_chromosome, members) for snp in kept], int)


def _beyond_chance(r2: float, subjects: int, snps: int) -> float:
    """Raise a limit on r squared where a small cohort would pass it by chance."""
    return min(max(r2, chdtri(1, 0.05 / snps) / subjects), NEAR_DUPLICATE_R2)


def _partners(scores: Floats, lowest: float) -> csr_array:
    """The r squared above ``lowest``, as a symmetric sparse matrix. ``scores`` are overwritten."""
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-12)

    def r2(rows: slice, columns: slice) -> Floats:
        r = scores[:, rows].T @ scores[:, columns]
        return np.square(r, out=r)

    return pairs_above(lowest, r2, scores.shape[1])
