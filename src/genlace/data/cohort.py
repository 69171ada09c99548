"""A checked, aligned cohort: what every analysis starts from."""

from dataclasses import dataclass

import pandas as pd
from scipy.sparse import csr_array

from genlace.data.genotypes import Genotypes
from genlace.numerics.types import Ints


@dataclass(frozen=True, eq=False)
class Relatives:
    """How the subjects depend on each other."""

    markers: Genotypes | None
    """Genome-wide SNPs for a dense kinship. None in a large cohort, or a file too small to tell."""
    close: csr_array | None
    """Twice the kinship of close relatives, with a unit diagonal. None if kinship shows none."""
    households: Ints | None
    """The families that the user named, coded 0, 1, ..., for a shared-environment term."""
    clusters: Ints
    """Who stays together in a split or a permutation, coded 0, 1, ..."""


@dataclass(frozen=True)
class SnpNorms:
    """What is usual in this genotype file, so that quality control drops only what stands out."""

    missing_rate: float
    inbreeding: float
    """The typical shortfall of heterozygotes: 0 in one population, near 1 in inbred lines."""
    inbreeding_spread: float
    """Its robust standard deviation over SNPs. Infinite if there are too few to tell."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every member has the same subjects in the same order, sorted by ID."""

    genotypes: Genotypes
    """The SNPs to analyse, still unread."""
    brain: pd.DataFrame
    """The measures to analyse, as floats with NaN for missing. It may have no columns."""
    summaries: pd.DataFrame
    """Whole-brain summaries, which are tested apart from the regions."""
    design: pd.DataFrame
    """Covariates, site, group and ancestry as centred, complete, independent columns.

    It has no intercept, and may have no columns.
    """
    ancestry: pd.DataFrame
    """The ancestry components, which are also in ``design``."""
    strata: Ints
    """Site by ancestry cluster, coded 0, 1, ...: subjects are exchangeable only within one."""
    group: pd.Series | None
    """Diagnosis or band, as a categorical."""
    relatives: Relatives | None
    snp_norms: SnpNorms
    features: pd.DataFrame
    """Every input column: feature, kind, kept, reason, and what is known of it."""
    subjects: pd.DataFrame
    """Every subject of any input: subject, kept, reason."""
    adjusted_for: tuple[str, ...]
    notes: tuple[str, ...]
    """What preparation decided, as sentences for the report. They name no subject."""
