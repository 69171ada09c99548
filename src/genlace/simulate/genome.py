"""An invented genome: SNPs in LD blocks, the genes around them, and sets of those genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from genlace.numerics.types import Floats, Ints

_AUTOSOMES = 22
_LOCUS_SPACING = 2_000_000
_SNP_SPACING = 8_000
_GENE_MARGIN = 3_000
_ALLELES = np.array([("A", "G"), ("G", "A"), ("C", "T"), ("T", "C"), ("A", "C"), ("G", "T")])
_GENE_SETS = 30


@dataclass(frozen=True, eq=False)
class Genome:
    """SNPs in genome order, and what decides their genotypes."""

    variants: pd.DataFrame
    genes: pd.DataFrame
    loci: Ints
    gene_rows: Ints
    """Each SNP's row in ``genes``, or -1 between genes."""
    frequencies: Floats
    loadings: Floats
    """How closely each SNP follows its block's hidden haplotype."""

    def draw(self, n_subjects: int, rng: np.random.Generator) -> Floats:
        """Subjects x SNPs of minor allele counts, as the sum of two independent haplotypes."""
        counts = np.zeros((n_subjects, self.loci.size), dtype=np.float32)
        for _ in range(2):
            shared = rng.standard_normal((n_subjects, self.loci[-1] + 1), dtype=np.float32)
            own = rng.standard_normal(counts.shape, dtype=np.float32)
            hidden = shared[:, self.loci] * self.loadings + own * np.sqrt(1 - self.loadings**2)
            counts += hidden < ndtri(self.frequencies)
        return counts

    def standardise(self, counts: Floats, snps: Ints) -> Floats:
        """These SNPs' counts in standard deviations from what their frequencies lead to."""
        frequency = self.frequencies[snps]
        return np.asarray(
            (counts[:, snps] - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency))
        )

    def common_snps_in_genes(self, count: int, rng: np.random.Generator) -> Ints:
        """The most common SNP of each of ``count`` random loci that lie in genes."""
        genic = pd.Series(self.frequencies)[self.gene_rows >= 0]
        return rng.choice(genic.groupby(self.loci[genic.index]).idxmax(), count, replace=False)

    def genes_of(self, snps: Ints) -> list[str]:
        """The genes that hold these SNPs."""
        rows = np.unique(self.gene_rows[snps])
        return list(self.genes["gene"].iloc[rows[rows >= 0]])


def invent_genome(n_loci: int, rng: np.random.Generator) -> Genome:
    """Spread LD blocks over the autosomes. Every tenth holds no gene, and the longest hold two."""
    sizes = rng.integers(2, 7, n_loci)
    loci = np.repeat(np.arange(n_loci), sizes)
    place = np.arange(loci.size) - np.searchsorted(loci, loci)
    chromosomes = np.arange(n_loci) * _AUTOSOMES // n_loci
    along = np.arange(n_loci) - np.searchsorted(chromosomes, chromosomes) + 1
    starts = along * _LOCUS_SPACING * min(10, 1 + 2000 // n_loci) + rng.integers(0, 500_000, n_loci)
    alleles = _ALLELES[rng.integers(0, len(_ALLELES), loci.size)]
    variants = pd.DataFrame(
        {
            "id": [f"snp{number + 1:04}" for number in range(loci.size)],
            "chromosome": (chromosomes[loci] + 1).astype(str),
            "position": starts[loci] + place * _SNP_SPACING + rng.integers(0, 1000, loci.size),
            "counted_allele": alleles[:, 0],
            "other_allele": alleles[:, 1],
        }
    )
    genic = loci % 10 != 9
    gene_rows = np.full(loci.size, -1)
    gene_rows[genic] = pd.factorize((2 * loci + ((sizes[loci] == 6) & (place >= 3)))[genic])[0]
    frequencies = np.clip(
        rng.uniform(0.05, 0.5, n_loci)[loci] + rng.normal(0, 0.03, loci.size), 0.05, 0.5
    )
    loadings = rng.uniform(0.88, 0.99, loci.size)
    genes = _genes_around(variants[genic], gene_rows[genic], rng)
    return Genome(variants, genes, loci, gene_rows, frequencies, loadings)


def _genes_around(snps: pd.DataFrame, rows: Ints, rng: np.random.Generator) -> pd.DataFrame:
    held = snps.groupby(rows)
    genes = {
        "gene": [f"SIM{row + 1:03}" for row in range(held.ngroups)],
        "chromosome": held["chromosome"].first(),
        "start": held["position"].min() - _GENE_MARGIN,
        "end": held["position"].max() + _GENE_MARGIN,
        "strand": rng.choice(["+", "-"], held.ngroups),
    }
    return pd.DataFrame(genes).reset_index(drop=True)


def invent_gene_sets(
    genes: pd.Series, planted: Mapping[str, Sequence[str]], rng: np.random.Generator
) -> dict[str, tuple[str, ...]]:
    """The planted sets with three bystanders each, and sets of 5 to 15 random genes."""

    def some(count: int) -> list[str]:
        return [str(gene) for gene in rng.choice(genes, count, replace=False)]

    sets = {name: [*members, *some(3)] for name, members in planted.items()}
    sets |= {f"Random set {n + 1:02}": some(int(rng.integers(5, 16))) for n in range(_GENE_SETS)}
    return {name: tuple(sorted(set(members))) for name, members in sets.items()}
