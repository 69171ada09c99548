"""The SNPs and measures of a cohort as one table of scores, with what the tests need of each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtri

from genlace.data import Cohort
from genlace.numerics.latent import latent_matrix, null_spread
from genlace.numerics.partial import LatentNoise, PartialTests, partial_tests
from genlace.numerics.products import gram
from genlace.numerics.regression import orthonormal_basis, residuals, standardise
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import run_blocks, spans

UNPLACED = -1
_MOST_NOISE = 0.9
_SNPS_FOR_INFLATION = 400
_COLUMNS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Variables:
    """SNPs, then measures. A column's place here is its number everywhere in this package."""

    scores: Floats
    """Columns x subjects: free of the design, with unit variance, and NaN for missing."""
    n_snps: int
    node: Ints
    """The column that stands for each one in the graph: a SNP's index SNP, or a measure itself."""
    chromosome: Ints
    noise: LatentNoise
    covariates: int
    clusters: Ints | None
    """Families, if there are relatives."""
    inflation: float
    """By how much relatives inflate the variance of a correlation between unlinked SNPs."""

    @property
    def measures(self) -> Ints:
        """The columns of the measures."""
        return np.arange(self.n_snps, len(self.scores))

    @cached_property
    def counts(self) -> Ints:
        """Each column's subjects."""
        return self.scores.shape[1] - np.isnan(self.scores).sum(axis=1)

    def share_chromosome(self, snps: Ints, others: Ints) -> Mask:
        """Which columns in each row of ``others`` lie on the known chromosome of that row's SNP."""
        chromosome = self.chromosome[snps, None]
        return (self.chromosome[others] == chromosome) & (chromosome != UNPLACED)

    def take(self, columns: Ints) -> Self:
        """These columns, given in ascending order. ``node`` keeps its old numbers, as labels."""
        if columns.size == len(self.scores):
            return self
        variance, slot, shared = self.noise
        return replace(
            self,
            scores=self.scores[columns],
            n_snps=int((columns < self.n_snps).sum()),
            node=self.node[columns],
            chromosome=self.chromosome[columns],
            noise=LatentNoise(variance[columns], slot[columns], shared),
        )

    def for_subjects(self, rows: Ints) -> Self:
        """These subjects, who may repeat."""
        clusters = None if self.clusters is None else self.clusters[rows]
        if clusters is not None:
            clusters = np.unique_inverse(clusters).inverse_indices
        return replace(self, scores=self.scores.take(rows, axis=1), clusters=clusters)

    def test(
        self, pairs: Ints, given: Ints, as_measured: Mask | None = None, inflation: float = 1.0
    ) -> PartialTests:
        """Test each pair of columns given others."""
        return partial_tests(
            self.scores,
            pairs,
            given,
            self.noise,
            as_measured=as_measured,
            covariates=self.covariates,
            clusters=self.clusters,
            inflation=inflation,
        )


def unit_rows(scores: Floats) -> Floats:
    """Each row centred and of length 1, with 0 for missing, so that products are correlations."""
    units = np.empty(scores.shape)

    def fill(rows: slice) -> None:
        units[rows] = standardise(scores[rows].T).T
        units[rows] /= np.maximum(np.linalg.norm(units[rows], axis=1, keepdims=True), 1e-12)

    run_blocks(fill, spans(len(scores), _COLUMNS_AT_ONCE))
    return units


def adjusted_scores(values: Floats, cohort: Cohort) -> tuple[Floats, Floats]:
    """Subjects x columns as scores, and the share of each one's variance that the design leaves."""
    basis = orthonormal_basis(cohort.design.to_numpy(dtype=float))
    scores, left = np.empty(values.shape[::-1]), np.empty(values.shape[1])

    def adjust(columns: slice) -> None:
        block = values[:, columns].astype(float)
        rest = residuals(block, basis)
        variance = np.nanmean(rest**2, axis=0)
        left[columns] = np.maximum(variance / np.nanvar(block, axis=0), 1e-12)
        scores[columns] = (rest / np.sqrt(np.where(left[columns] > 1e-6, variance, np.nan))).T

    run_blocks(adjust, spans(values.shape[1], _COLUMNS_AT_ONCE))
    return scores, left


def latent_noise(levels: Floats, ordinal: Mask, nodes: Ints, left: Floats) -> LatentNoise:
    """What a hidden Gaussian would leave unexplained of each ordinal column's score.

    Among ``nodes`` that includes the noise that two columns share, because the link between their
    correlation and the latent one is curved.
    """
    signal = np.ones(ordinal.size)
    signal[ordinal] = np.nan_to_num(1 / null_spread(levels, ordinal)[ordinal], nan=1.0)
    nodes = nodes[ordinal[nodes]]
    slot = np.full(ordinal.size, -1)
    slot[nodes] = np.arange(nodes.size)
    values = levels[:, nodes]
    shared = latent_matrix(values, ordinal[nodes])
    shared *= -signal[nodes]
    shared *= signal[nodes, None]
    observed = 1 - np.isnan(values).mean(axis=0)
    shared += gram(standardise(values.astype(float)) / (observed * np.sqrt(len(values))))
    shared /= np.sqrt(left[nodes])
    shared /= np.sqrt(left[nodes, None])
    return LatentNoise(np.clip((1 - signal**2) / left, 0, _MOST_NOISE), slot, shared)


def chance_inflation(scores: Floats, indexes: Ints, chromosomes: Ints) -> float:
    """The median squared z between SNPs that are not known to be linked, over chance's."""
    some = indexes[:: -(-indexes.size // _SNPS_FOR_INFLATION)]
    places = np.where(chromosomes[some] == UNPLACED, -1 - np.arange(some.size), chromosomes[some])
    squares = gram(unit_rows(scores[some]).T)[places[:, None] < places] ** 2
    if squares.size < 100:
        return 1.0
    return max(1.0, float(np.median(squares) * scores.shape[1] / chdtri(1, 0.5)))
