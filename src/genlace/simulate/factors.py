"""Designs for distance CCA: the paper's hidden factors, and genes that act on regions."""

from typing import Literal

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats
from genlace.parallel import spans
from genlace.simulate.genome import Genome
from genlace.simulate.simulation import Simulation

type Scenario = Literal["independent", "linear", "nonlinear"]

_SNPS_PER_GENE, _SNPS_PER_BLOCK = 29, 6
_SNP_SPACING, _GENE_SPACING = 2_000, 2_000_000
_REGIONS_PER_NETWORK = 24
_GLOBAL_SHARE, _NETWORK_SHARE = 0.1, 0.2


def factor_design(
    scenario: Scenario,
    n_subjects: int = 500,
    n_features: int = 100,
    *,
    n_true: int | None = None,
    signal: float = 1.0,
    seed: int = 0,
) -> Simulation:
    """Two tables of noise, in each of which some columns share a hidden factor (the paper's Eq 12).

    Parameters
    ----------
    scenario
        The second factor is ``independent`` of the first, equal to it (``linear``), or its cosine
        (``nonlinear``). The first is standard normal, and both have unit variance.
    n_subjects, n_features
        The size of each table.
    n_true
        Columns of each table that load on its factor. The default is a fifth.
    signal
        The loading, in standard deviations of the noise.
    seed
        Seed for every draw.
    """
    n_true = max(1, n_features // 5) if n_true is None else n_true
    if not 1 <= n_true <= n_features:
        raise InputError(f"{n_true} true features do not fit among {n_features}. Ask for fewer.")
    rng = np.random.default_rng(seed)
    first, other = rng.standard_normal((2, n_subjects))
    seconds = {"independent": other, "linear": first, "nonlinear": np.cos(first)}
    if scenario not in seconds:
        raise InputError(f"There is no scenario {scenario!r}. Choose from {', '.join(seconds)}.")
    tables, loaded = [], []
    for prefix, factor in [("x", first), ("y", seconds[scenario])]:
        values, columns = rng.standard_normal((n_subjects, n_features)), _names(prefix, n_features)
        chosen = np.sort(rng.choice(n_features, n_true, replace=False))
        values[:, chosen] += signal * standardise(factor[:, None])
        tables.append(pd.DataFrame(values, index=_subjects(n_subjects), columns=columns))
        loaded.append(columns[chosen])
    (x, y), truth = tables, _truth(*loaded)
    if scenario == "independent":
        return Simulation(x, y, None, truth[:0], extras={"loaded": truth.add_prefix("loaded_")})
    return Simulation(x, y, None, truth)


def gene_by_region(
    n_subjects: int = 855,
    n_genes: int = 100,
    n_regions: int = 264,
    *,
    n_snps: int | None = None,
    n_true_genes: int = 5,
    n_true_regions: int = 15,
    effect: float = 0.2,
    nonlinear: bool = False,
    seed: int = 0,
) -> Simulation:
    """Genes of SNPs in LD, of which a few act together on a few of many correlated regions.

    Parameters
    ----------
    n_subjects, n_genes, n_regions
        The size of the cohort.
    n_snps
        SNPs in all genes, which differ in length. The default is 29 a gene, as in the paper.
    n_true_genes, n_true_regions
        How many take part. One common SNP acts in each such gene.
    effect
        The share of each such region's variance that the genes explain together.
    nonlinear
        Heterozygotes differ from both homozygotes, and allele counts predict nothing.
    seed
        Seed for every draw.
    """
    n_snps = _SNPS_PER_GENE * n_genes if n_snps is None else n_snps
    if not (n_true_genes <= n_genes <= n_snps and n_true_regions <= n_regions and 0 <= effect < 1):
        raise InputError(
            f"The design needs at least {n_true_genes} genes, a SNP for each, at least "
            f"{n_true_regions} regions, and an effect from 0 to below 1."
        )
    rng = np.random.default_rng(seed)
    genome = _genome(n_genes, n_snps, rng)
    counts = np.empty((n_subjects, n_snps), np.float32, order="F")
    for rows in spans(n_subjects, 1000):
        counts[rows] = genome.draw(rows.stop - rows.start, rng)
    genes = np.sort(rng.choice(n_genes, n_true_genes, replace=False))
    causal = pd.Series(genome.frequencies).groupby(genome.gene_rows).idxmax().to_numpy()[genes]
    scores = standardise(counts[:, causal].astype(float))
    if nonlinear:
        heterozygous = standardise((counts[:, causal] == 1).astype(float))
        scores = standardise(heterozygous - scores * (heterozygous * scores).mean(axis=0))
    brain, regions = _regions(n_subjects, n_regions, rng), _names("region_", n_regions)
    affected = np.sort(rng.choice(n_regions, n_true_regions, replace=False))
    burden = standardise(scores.sum(axis=1, keepdims=True))
    brain[:, affected] = np.sqrt(1 - effect) * brain[:, affected] + np.sqrt(effect) * burden
    subjects = _subjects(n_subjects)
    frame = pd.DataFrame(counts, index=subjects, columns=genome.variants["id"], copy=False)
    truth = _truth(genome.genes["gene"].iloc[genes], regions[affected])
    return Simulation(
        genotypes=Genotypes.from_frame(frame, genome.variants),
        brain=pd.DataFrame(brain, index=subjects, columns=regions),
        covariates=None,
        truth=truth if effect else truth[:0],
        genes=genome.genes,
    )


def _genome(n_genes: int, n_snps: int, rng: np.random.Generator) -> Genome:
    lengths = rng.lognormal(0, 0.8, n_genes)
    sizes = 1 + rng.multinomial(n_snps - n_genes, lengths / lengths.sum())
    rows = np.repeat(np.arange(n_genes), sizes)
    place = np.arange(n_snps) - np.searchsorted(rows, rows)
    blocks = np.cumsum(place % _SNPS_PER_BLOCK == 0) - 1
    chromosomes = np.arange(n_genes) * 22 // n_genes + 1
    along = np.arange(n_genes) - np.searchsorted(chromosomes, chromosomes) + 1
    starts = along * max(_GENE_SPACING * 100 // max(along.max(), 100), sizes.max() * _SNP_SPACING)
    genes = pd.DataFrame({"gene": _names("SIM", n_genes), "chromosome": chromosomes.astype(str)})
    genes = genes.assign(start=starts, end=starts + (sizes - 1) * _SNP_SPACING, strand="+")
    variants = pd.DataFrame(
        {"id": _names("snp", n_snps), "chromosome": chromosomes[rows].astype(str)}
    )
    variants = variants.assign(
        position=starts[rows] + place * _SNP_SPACING, counted_allele="A", other_allele="G"
    )
    frequencies = rng.uniform(0.05, 0.5, blocks[-1] + 1)[blocks] + rng.normal(0, 0.03, n_snps)
    loadings = rng.uniform(0.88, 0.99, n_snps)
    return Genome(variants, genes, blocks, rows, frequencies.clip(0.05, 0.5), loadings)


def _regions(n_subjects: int, n_regions: int, rng: np.random.Generator) -> Floats:
    """Unit variance, part of it shared by the whole brain and part by each network."""
    networks = np.arange(n_regions) // _REGIONS_PER_NETWORK
    shared = rng.standard_normal((n_subjects, networks[-1] + 2))
    own = rng.standard_normal((n_subjects, n_regions)) * np.sqrt(1 - _GLOBAL_SHARE - _NETWORK_SHARE)
    return own + shared[:, networks] * _NETWORK_SHARE**0.5 + shared[:, -1:] * _GLOBAL_SHARE**0.5


def _names(prefix: str, count: int) -> pd.Index:
    return pd.Index([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def _subjects(count: int) -> pd.Index:
    return _names("sub-", count).rename("subject")


def _truth(genetic: pd.Index | pd.Series, brain: pd.Index) -> pd.DataFrame:
    sides = ["genetic"] * len(genetic) + ["brain"] * len(brain)
    return pd.DataFrame({"side": sides, "feature": [*genetic, *brain]})
