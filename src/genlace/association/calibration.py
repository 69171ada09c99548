"""Predict how far relatives shrink a SNP's information, without solving for every pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from genlace.association.covariance import Covariance, Kinship, standardise
from genlace.data import Genotypes
from genlace.numerics.types import Floats

_CHROMOSOMES = 3
_PROBES = 36
_UNKNOWN_SCATTER = 0.3


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each measure, log(g'P g / g'g) as a line in `Covariance.log_typical_shrinkage`."""

    intercept: Floats
    slope: Floats
    scatter: Floats
    """Standard deviation about the line."""

    @classmethod
    def fit(cls, kinship: Kinship, genotypes: Genotypes, shares: Floats) -> Self:
        """Solve exactly for a few SNPs that are outside the kinship, as tested SNPs are."""
        typical: list[float] = []
        exact: list[Floats] = []
        for covariance, snps in _probes(kinship, genotypes):
            rows = standardise(snps.read().T, kinship.projection)
            rows = rows[np.vecdot(rows, rows) > 0.01 * rows.shape[1]]
            typical.extend(covariance.log_typical_shrinkage(rows))
            exact.extend(_log_shrinkage(covariance, row, shares) for row in rows)
        shape = len(typical), len(shares)
        y = np.reshape(exact, shape)
        known = ~np.isnan(y)
        x, y = np.where(known, np.array(typical)[:, None], 0), np.nan_to_num(y)
        count = known.sum(axis=0)
        mean_x, mean_y = (values.sum(axis=0) / np.maximum(count, 1) for values in (x, y))
        x, y = (x - mean_x) * known, (y - mean_y) * known
        slope = np.vecdot(x.T, y.T) / (np.vecdot(x.T, x.T) + 1e-4)
        scatter = np.sqrt(((y - slope * x) ** 2).sum(axis=0) / np.maximum(count - 2, 1))
        return cls(mean_y - slope * mean_x, slope, np.where(count > 5, scatter, _UNKNOWN_SCATTER))


def _probes(kinship: Kinship, genotypes: Genotypes) -> Iterator[tuple[Covariance, Genotypes]]:
    markers = kinship.relatives.markers
    if markers is None:
        genome = genotypes.with_all_snps()
        by_id = genome.select(snps=genome.variants["id"].argsort().to_numpy())
        yield kinship.covariance(None), _evenly_spaced(by_id, _PROBES)
        return
    names, places = np.unique_inverse(markers.variants["chromosome"].to_numpy(dtype=str))
    largest = np.argsort(-np.bincount(places), kind="stable")[:_CHROMOSOMES]
    for place in largest:
        own = _evenly_spaced(markers.select(snps=places == place), _PROBES // largest.size)
        yield kinship.covariance(kinship.left_out(str(names[place]))), own


def _evenly_spaced(genotypes: Genotypes, count: int) -> Genotypes:
    return genotypes.select(snps=np.unique(np.arange(count) * genotypes.shape[1] // count))


def _log_shrinkage(covariance: Covariance, genotype: Floats, shares: Floats) -> Floats:
    measures = np.arange(len(shares))
    rows = covariance.projection.residuals(np.tile(genotype, (measures.size, 1)), measures)
    squares = np.vecdot(rows, rows)
    solved = np.vecdot(rows, covariance.solve(rows, measures, shares, 1e-3))
    return np.log(solved / np.where(squares > 1e-3 * genotype.size, squares, np.nan))
