"""A genome-wide sample of the whole genotype file, for quality control, ancestry and kinship."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genlace.data import Genotypes, SnpNorms
from genlace.numerics.calls import Tally, tally
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks, run_blocks, spans
from genlace.prepare.quality import is_autosomal, snp_norms

_SNPS_PER_ROUND = 15_000
_ENOUGH_COMMON = 6_000
_MOST_ROUNDS = 8
_LOWEST_FREQUENCY = 0.03
_MISSING = -1


@dataclass(frozen=True, eq=False)
class Panel:
    """Common autosomal SNPs spread over the genome, in genome order."""

    markers: Genotypes
    calls: Ints
    """SNPs x subjects as int8, with -1 for missing."""
    norms: SnpNorms
    missing_rates: Floats
    """Each subject's, over the sampled SNPs."""
    sampled: int

    def for_subjects(self, kept: Mask) -> Self:
        """The same SNPs for some of the subjects."""
        if kept.all():
            return self
        return replace(
            self,
            markers=self.markers.select(subjects=kept),
            calls=self.calls[:, kept],
            missing_rates=self.missing_rates[kept],
        )

    def scores(self, snps: Ints, subjects: slice = slice(None)) -> Floats:
        """These SNPs standardised, as float32 subjects x SNPs with 0 for missing."""
        calls = self.calls[:, subjects]
        scores = np.empty((snps.size, calls.shape[1]), dtype=np.float32).T

        def fill(places: slice) -> None:
            block = calls[snps[places]].T
            scores[:, places] = standardise(np.where(block == _MISSING, np.float32("nan"), block))

        run_blocks(fill, spans(snps.size, 128))
        return scores


def sample_panel(genotypes: Genotypes) -> Panel:
    """Read evenly spaced SNPs, and more between them while too few are common."""
    genome = genotypes.with_all_snps()
    eligible = np.flatnonzero(is_autosomal(genome.variants) & ~genome.continuous)
    subjects = genome.shape[0]

    def read(snps: Ints) -> tuple[Tally, Ints, Ints, Ints]:
        block = genome.read(snps)
        counts, missing = tally(block), np.zeros(subjects, np.intp)
        common = np.abs(counts.frequency - 0.5) <= 0.5 - _LOWEST_FREQUENCY
        common &= (counts.called >= subjects / 2) & (counts.uncommon > 0)
        if (counts.called < subjects).any():
            gaps = np.isnan(block)
            block[gaps], missing = _MISSING, gaps.sum(axis=1)
        calls = (np.rint(block) if counts.fractional.any() else block).T.astype(np.int8)
        return counts, snps[common], calls[common], missing

    rounds = max(1, -(-eligible.size // _SNPS_PER_ROUND))
    blocks = [read(eligible[:0])] if eligible.size == 0 else []
    for offset in range(min(rounds, _MOST_ROUNDS)):
        snps = eligible[offset::rounds]
        places = [snps[span] for span in spans(snps.size, max(16, 2**21 // subjects))]
        blocks += map_blocks(read, places, label="Sampling the genome")
        if sum(block[1].size for block in blocks) >= _ENOUGH_COMMON:
            break

    tallies, chosen, calls, missing = zip(*blocks, strict=True)
    counts = Tally(*map(np.concatenate, zip(*tallies, strict=True)))
    markers = genome.select(snps=np.concatenate(chosen))
    order = markers.variants.sort_values(["chromosome", "position", "id"]).index.to_numpy()
    return Panel(
        markers=markers.select(snps=order),
        calls=np.concatenate(calls)[order],
        norms=snp_norms(counts, subjects),
        missing_rates=np.sum(missing, axis=0) / max(counts.called.size, 1),
        sampled=counts.called.size,
    )
