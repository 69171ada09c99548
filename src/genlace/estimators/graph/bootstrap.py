"""How often each link is found again when the subjects are drawn anew."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genlace.estimators.graph.evidence import Evidence
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks

type Finder = Callable[[Ints], Ints]
"""From the rows of some subjects to the pairs of nodes that they link."""


@dataclass(frozen=True, eq=False)
class Retest:
    """Choose neighbours and test every pair again. Loci and adjustments stay as they were."""

    evidence: Evidence
    fdr: float

    def __call__(self, rows: Ints) -> Ints:
        evidence = self.evidence
        parts = [part.for_subjects(rows) for part in evidence.parts]
        drawn = replace(evidence, variables=evidence.variables.for_subjects(rows), parts=parts)
        return evidence.variables.node[drawn.links(self.fdr)[["first", "second"]].to_numpy()]


@dataclass(frozen=True, eq=False)
class _Draw:
    find: Finder
    clusters: Ints
    seed: int

    def __call__(self, draw: int) -> Ints:
        count = self.clusters.max() + 1
        chosen = np.random.default_rng([self.seed, draw]).integers(count, size=count)
        times = np.bincount(chosen, minlength=count)[self.clusters]
        return self.find(np.repeat(np.arange(self.clusters.size), times))


def bootstrap_stability(
    links: pd.DataFrame, evidence: Evidence, find: Finder, draws: int, seed: int
) -> Floats:
    """The share of bootstrap samples, of whole families, in which each link is reported."""
    variables = evidence.variables
    subjects, key = np.arange(variables.scores.shape[1]), [len(variables.scores), 1]
    draw = _Draw(find, subjects if variables.clusters is None else variables.clusters, seed)
    keys = variables.node[links[["first", "second"]].to_numpy()] @ key
    found = map_blocks(draw, range(draws), label="Bootstrapping", portable=True)
    return np.mean([np.isin(keys, pairs @ key) for pairs in found], axis=0)
