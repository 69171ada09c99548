"""The data that the rows of the latent graph share."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri


class Workload(NamedTuple):
    values: np.ndarray
    ordinal: np.ndarray
    truth: np.ndarray
    """The latent correlation."""


@cache
def sparse_cohort(n_subjects=200, n_snps=426, n_measures=264):
    """A latent Gaussian whose graph has mean degree 3, with genotypes cut at MAF 5-50%."""
    rng, p = np.random.default_rng(0), n_snps + n_measures
    weights = rng.uniform(0.3, 0.6, (p, p)) * rng.choice([-1, 1], (p, p))
    weights *= np.triu(rng.random((p, p)) < 3 / p, k=1)
    precision = weights + weights.T
    np.fill_diagonal(precision, 0.2 - np.linalg.eigvalsh(precision)[0])
    truth = np.linalg.inv(precision)
    truth /= np.sqrt(np.outer(truth.diagonal(), truth.diagonal()))
    values = rng.standard_normal((n_subjects, p)) @ np.linalg.cholesky(truth).T
    snps, frequency = values[:, :n_snps], rng.uniform(0.05, 0.5, n_snps)
    cuts = ndtri((1 - frequency) ** 2), ndtri(1 - frequency**2)
    snps[:] = np.add(snps > cuts[0], snps > cuts[1], dtype=float)
    return Workload(values, np.arange(p) < n_snps, truth)


def penalty_path(matrix):
    """Thirty penalties, from the largest that leaves an edge down to a tenth of it."""
    return np.abs(np.triu(matrix, k=1)).max() * np.geomspace(1, 0.1, 30)
