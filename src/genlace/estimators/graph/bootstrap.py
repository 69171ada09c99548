"""How often each link is found again when the subjects are drawn anew."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genlace.errors import ConvergenceError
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

    def __call__(self, draw: int) -> Ints | None:
        count = self.clusters.max() + 1
        chosen = np.random.default_rng([self.seed, draw]).integers(count, size=count)
        times = np.bincount(chosen, minlength=count)[self.clusters]
        try:
            return self.find(np.repeat(np.arange(self.clusters.size), times))
        except ConvergenceError:
            return None


def bootstrap_stability(
    links: pd.DataFrame, evidence: Evidence, find: Finder, draws: int, seed: int
) -> tuple[Floats, int]:
    """The share of bootstrap samples, of whole families, that report each link.

    Samples whose graph did not converge are left out, and their count comes second.
    """
    variables = evidence.variables
    subjects, key = np.arange(variables.scores.shape[1]), [len(variables.scores), 1]
    draw = _Draw(find, subjects if variables.clusters is None else variables.clusters, seed)
    keys = variables.node[links[["first", "second"]].to_numpy()] @ key
    found = map_blocks(draw, range(draws), label="Bootstrapping", portable=True)
    hits = [np.isin(keys, pairs @ key) for pairs in found if pairs is not None]
    return np.mean(hits or [np.full(keys.size, np.nan)], axis=0), draws - len(hits)
