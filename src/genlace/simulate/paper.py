"""The two designs of the latent-graph paper (section III.A): a small world behind cut Gaussians."""

from dataclasses import dataclass
from typing import Literal

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from genlace.errors import InputError
from genlace.numerics.types import Floats
from genlace.parallel import serial_blas
from genlace.simulate.simulation import Simulation

_RING_NEIGHBOURS = 4
_REWIRED_SHARE = 0.1
_TAIL_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PaperSimulation(Simulation):
    """A simulation that also knows its latent matrices. SNPs come first in both."""

    correlation: pd.DataFrame
    precision: pd.DataFrame
    """The inverse of `correlation`, exactly 0 where there is no edge."""


@serial_blas()
def paper_design(
    kind: Literal["mixed", "discrete"] = "mixed",
    n_subjects: int = 200,
    n_variables: int = 200,
    *,
    seed: int = 0,
    maf: tuple[float, float] | None = None,
    heavy_tails: bool = False,
    missing: float = 0.0,
) -> PaperSimulation:
    """Simulate a latent Gaussian graph with twice as many edges as variables.

    Parameters
    ----------
    kind
        ``"mixed"`` cuts half of the variables into genotypes, and ``"discrete"`` all of them.
    n_subjects, n_variables
        The size of the cohort. Variables are SNPs and brain measures together.
    seed
        Fixes the graph and the subjects. The graph does not depend on ``n_subjects``.
    maf
        Lowest and highest minor allele frequency, for genotypes in Hardy-Weinberg proportions.
        The default uses the paper's cut-offs, from U(0.25, 0.85) and U(1.5, 2).
    heavy_tails
        Give the measures Student's t distribution, with 3 degrees of freedom.
    missing
        The share of genotypes and of measures to blank at random.

    Examples
    --------
    >>> paper_design("mixed", 100, 20)
    <Simulation: 100 subjects, 10 genetic features, 10 brain measures, 40 rows of truth>
    """
    _check_design(kind, n_subjects, n_variables, maf, missing)
    rng = np.random.default_rng(seed)
    n_snps = n_variables // 2 if kind == "mixed" else n_variables
    names = np.array(
        [f"snp{index + 1}" for index in range(n_snps)]
        + [f"region{index + 1}" for index in range(n_variables - n_snps)]
    )
    precision = _small_world_precision(n_variables, rng)
    covariance = np.linalg.inv(precision)
    scale = np.outer(*[np.sqrt(np.diag(covariance))] * 2)
    correlation = (covariance + covariance.T) / (2 * scale)
    lower, upper = _cut_offs(n_snps, maf, rng)

    values = rng.standard_normal((n_subjects, n_variables)) @ np.linalg.cholesky(correlation).T
    snps, measures = values[:, :n_snps], values[:, n_snps:]
    snps[:] = np.add(snps > lower, snps > upper, dtype=float)
    if heavy_tails:
        measures[:] = stdtrit(_TAIL_DEGREES_OF_FREEDOM, ndtr(measures))
    values[rng.random(values.shape) < missing] = np.nan

    subjects = pd.Index([f"S{index + 1:05d}" for index in range(n_subjects)], name="subject")
    table = pd.DataFrame(values, index=subjects, columns=names)
    return PaperSimulation(
        genotypes=table.iloc[:, :n_snps],
        brain=table.iloc[:, n_snps:] if kind == "mixed" else None,
        covariates=None,
        truth=_true_edges(precision, names, n_snps),
        correlation=pd.DataFrame(correlation, index=names, columns=names),
        precision=pd.DataFrame(precision * scale, index=names, columns=names),
    )


def _check_design(
    kind: str, n_subjects: int, n_variables: int, maf: tuple[float, float] | None, missing: float
) -> None:
    if kind not in {"mixed", "discrete"}:
        raise InputError(f"The paper has no design {kind!r}. Choose 'mixed' or 'discrete'.")
    if n_subjects < 2 or n_variables <= _RING_NEIGHBOURS:
        raise InputError(
            f"{n_subjects} subjects and {n_variables} variables are too few for the paper's "
            f"design. Ask for at least 2 subjects and {_RING_NEIGHBOURS + 1} variables."
        )
    if maf is not None and not 0 < maf[0] <= maf[1] <= 0.5:
        raise InputError(f"maf is {maf}. Give (lowest, highest), above 0 and at most 0.5.")
    if not 0 <= missing < 1:
        raise InputError(f"missing is {missing}. Give a share from 0 up to, but not including, 1.")


def _small_world_precision(size: int, rng: np.random.Generator) -> Floats:
    ring = nx.watts_strogatz_graph(size, _RING_NEIGHBOURS, _REWIRED_SHARE, seed=rng)
    # Unshuffled, the ring's first half would be the SNPs, and few edges would reach the brain.
    first, second = rng.permutation(size)[np.array(ring.edges).T]
    precision = np.eye(size)
    precision[first, second] = precision[second, first] = rng.uniform(0.2, 0.7, len(first))
    np.fill_diagonal(precision, 1.01 + abs(np.linalg.eigvalsh(precision)[0]))
    return precision


def _cut_offs(
    n_snps: int, maf: tuple[float, float] | None, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    if maf is None:
        return rng.uniform(0.25, 0.85, n_snps), rng.uniform(1.5, 2, n_snps)
    frequency = rng.uniform(*maf, n_snps)
    return ndtri((1 - frequency) ** 2), ndtri(1 - frequency**2)


def _true_edges(precision: Floats, names: np.ndarray, n_snps: int) -> pd.DataFrame:
    source, target = np.nonzero(np.triu(precision, k=1))
    kinds = np.array(["snp-snp", "snp-brain", "brain-brain"])
    return pd.DataFrame(
        {
            "source": names[source],
            "target": names[target],
            "kind": kinds[np.add(source >= n_snps, target >= n_snps, dtype=int)],
            "effect": -precision[source, target] / precision[source, source],
        }
    )
