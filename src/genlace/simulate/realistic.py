"""A realistic cohort on the Power atlas, with planted links, hubs, a network and a pathway."""

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.numerics.types import Floats, Ints
from genlace.prepare.atlas import COORDINATES, STRUCTURES, power_atlas
from genlace.simulate.genome import Genome, invent_gene_sets, invent_genome
from genlace.simulate.simulation import Simulation

PLANTED_NETWORK = "Salience"
PLANTED_PATHWAY = "Planted pathway"

_HUB_SNP_LINKS = 7
_HUB_REGION_LINKS = 6
_LONE_LINKS = 8
_CAUSAL_SNPS = 1 + _HUB_REGION_LINKS + _LONE_LINKS
_FEWEST_LOCI = 20
_NEIGHBOURS = 2
_MIRROR_MM = 12
_SITES = ("north", "south", "west")
_SHARED_SIGNAL = 0.01


def cohort(
    n_subjects: int = 1000,
    n_loci: int = 120,
    *,
    effect: float = 0.3,
    missing: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Simulate SNPs in LD blocks, 264 regions of the Power atlas, covariates and invented genes.

    One hub SNP acts on seven regions of the salience network. Six SNPs act on one hub region, and
    their genes and the hub SNP's make up most of one pathway. Eight more act on a region each.

    Parameters
    ----------
    n_subjects
        Unrelated subjects of one ancestry, from three sites.
    n_loci
        LD blocks of two to six SNPs, with minor allele frequencies of 5-50%.
    effect
        The size of each link: the shift of a region, in standard deviations of its noise given the
        other regions, for one standard deviation of genotype. 0 plants nothing.
    missing
        The share of genotypes and measures to leave missing at random.
    seed
        The same seed gives the same cohort.

    Returns
    -------
    Simulation
        ``truth`` lists the SNP-brain and brain-brain links, and ``extras["truth_features"]`` the
        genes and regions that depend on each other. ``extras["labels"]`` stands in for anatomical
        names, with a rough lobe for each region.

    Examples
    --------
    >>> cohort(100).brain.shape
    (100, 264)
    """
    if n_loci < _FEWEST_LOCI:
        raise InputError(
            f"{n_loci} loci are too few to plant links in. Give {_FEWEST_LOCI} or more."
        )
    rng = np.random.default_rng(seed)
    subjects = pd.Index([f"sub-{number + 1:04}" for number in range(n_subjects)], name="subject")
    atlas, genome = power_atlas(), invent_genome(n_loci, rng)
    regions = atlas["region"].to_numpy()

    causal = genome.common_snps_in_genes(_CAUSAL_SNPS, rng)
    precision = _connectome(atlas, rng)
    covariance = np.linalg.inv(precision)
    direct = effect * _links(atlas, precision, rng)
    pathway = genome.genes_of(causal[: 1 + _HUB_REGION_LINKS])
    gene_sets = invent_gene_sets(genome.genes["gene"], {PLANTED_PATHWAY: pathway}, rng)

    counts = genome.draw(n_subjects, rng)
    covariates = _covariates(subjects, rng)
    noise = rng.standard_normal((n_subjects, len(atlas))) @ np.linalg.cholesky(covariance).T
    # Through the covariance, so that a SNP is linked to no other region once the rest are given.
    marginal = direct @ covariance
    brain = (
        noise + genome.standardise(counts, causal) @ marginal + _shifts(covariates, len(atlas), rng)
    )
    for values in (counts, brain):
        values[rng.random(values.shape) < missing] = np.nan

    snps = genome.variants["id"].to_numpy()
    partial = -np.triu(precision, 1)
    truth = [
        _truth_rows(direct, snps[causal], regions, "snp-brain"),
        _truth_rows(partial, regions, regions, "brain-brain"),
    ]
    explained = np.square(marginal).sum(axis=0) / covariance.diagonal()
    return Simulation(
        genotypes=Genotypes.from_frame(pd.DataFrame(counts, subjects, snps), genome.variants),
        brain=pd.DataFrame(brain.round(4), subjects, regions),
        covariates=covariates,
        truth=pd.concat(truth, ignore_index=True),
        genes=genome.genes,
        gene_sets=gene_sets,
        extras={
            "truth_features": _truth_features(
                genome, causal[direct.any(axis=1)], regions[explained >= _SHARED_SIGNAL]
            ),
            "labels": _rough_lobes(atlas),
        },
    )


def _connectome(atlas: pd.DataFrame, rng: np.random.Generator) -> Floats:
    """A precision matrix that joins each region to its mirror and to its network's nearest."""
    centres = atlas[COORDINATES].to_numpy()
    networks = atlas["network"].to_numpy()
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    apart[networks[:, None] != networks] = np.inf
    np.fill_diagonal(apart, np.inf)
    mirrored = np.linalg.norm(centres[:, None] * [-1, 1, 1] - centres, axis=2)
    joined = (apart.argsort(kind="stable").argsort() < _NEIGHBOURS) & np.isfinite(apart)
    joined |= mirrored < _MIRROR_MM
    weights = np.triu((joined | joined.T) * rng.uniform(0.7, 1, joined.shape), 1)
    weights += weights.T
    # Scaled by both ends' totals, the largest eigenvalue is 0.8, so the result is definite.
    scale = np.sqrt(np.maximum(weights.sum(axis=1), 1))
    return np.asarray(np.eye(len(atlas)) - 0.8 * weights / np.outer(scale, scale))


def _links(atlas: pd.DataFrame, precision: Floats, rng: np.random.Generator) -> Floats:
    """Causal SNPs x regions of signs: the hub SNP, the hub region's SNPs, then the lone links."""
    inside = (atlas["network"] == PLANTED_NETWORK).to_numpy()
    circuit = _spread_out(np.flatnonzero(inside), precision, _HUB_SNP_LINKS, rng)
    lone = rng.choice(np.flatnonzero(~inside), _LONE_LINKS, replace=False)
    links = np.zeros((_CAUSAL_SNPS, len(atlas)))
    links[0, circuit] = 1
    links[1 : 1 + _HUB_REGION_LINKS, circuit[0]] = 1
    links[1 + np.arange(_HUB_REGION_LINKS), circuit[1:]] = 1
    links[np.arange(-_LONE_LINKS, 0), lone] = rng.choice([-1, 1], _LONE_LINKS)
    return links


def _spread_out(regions: Ints, precision: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Regions that are seldom neighbours, since a neighbour's link masks one's own."""
    draws = [rng.choice(regions, count, replace=False) for _ in range(20)]
    return min(draws, key=lambda chosen: np.count_nonzero(precision[np.ix_(chosen, chosen)]))


def _covariates(subjects: pd.Index, rng: np.random.Generator) -> pd.DataFrame:
    size = len(subjects)
    columns = {
        "age": rng.uniform(18, 65, size).round(1),
        "sex": rng.choice(["F", "M"], size),
        "site": rng.choice(_SITES, size),
    }
    return pd.DataFrame(columns, subjects)


def _shifts(covariates: pd.DataFrame, n_regions: int, rng: np.random.Generator) -> Floats:
    """What age, sex and site add to each region."""
    terms = pd.get_dummies(covariates, drop_first=True).to_numpy(dtype=float)
    terms[:, 0] = (terms[:, 0] - 40) / -15
    return np.asarray(terms @ rng.normal(0.2, 0.1, (terms.shape[1], n_regions)))


def _rough_lobes(atlas: pd.DataFrame) -> pd.DataFrame:
    """A few planes through the brain, since no anatomical atlas is at hand offline."""
    x, y, z = atlas[COORDINATES].to_numpy().T
    parts = {
        "occipital lobe": y < -72,
        "temporal lobe": (y < 18) & ((z < -12) | ((z < 12) & (np.abs(x) > 44))),
        "frontal lobe": y > -20,
    }
    lobes = pd.Series(np.select(list(parts.values()), list(parts), "parietal lobe"))
    names = lobes.mask(atlas["network"].isin(STRUCTURES.values()), atlas["network"].str.lower())
    return atlas[["region"]].assign(anatomy=np.where(x < 0, "Left ", "Right ") + names)


def _truth_rows(
    effects: Floats, sources: np.ndarray, targets: np.ndarray, kind: str
) -> pd.DataFrame:
    rows, columns = np.nonzero(effects)
    ends = {"source": sources[rows], "target": targets[columns]}
    return pd.DataFrame({**ends, "kind": kind, "effect": effects[rows, columns].round(4)})


def _truth_features(genome: Genome, causal: Ints, regions: np.ndarray) -> pd.DataFrame:
    genes = genome.genes_of(np.flatnonzero(np.isin(genome.loci, genome.loci[causal])))
    sides = np.repeat(["genetic", "brain"], [len(genes), len(regions)])
    return pd.DataFrame({"side": sides, "feature": [*genes, *regions]})
