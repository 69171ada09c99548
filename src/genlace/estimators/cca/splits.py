"""Nine blocks of subjects, from which every training and held-out set is made."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array, triu

from genlace.association.resampling import Exchange, deal_folds
from genlace.data import Cohort
from genlace.errors import InputError
from genlace.numerics.distance_features import Features
from genlace.numerics.types import Floats, Ints

type Blocks = tuple[int, ...]

EVERYONE: Blocks = tuple(range(9))
HELD_OUT: tuple[Blocks, ...] = tuple(
    tuple(block for block in EVERYONE if (a * (block // 3) + b * (block % 3)) % 3 == line)
    for a, b in [(1, 0), (0, 1), (1, 1), (1, 2)]
    for line in range(3)
)
"""The twelve lines of a 3 x 3 grid. Each holds out a third, and no two share more than a block."""
_FEWEST_HELD_OUT = 5


@dataclass(frozen=True, eq=False)
class Layout:
    """The subjects in the order of their blocks."""

    order: Ints
    """Each subject's place in the cohort."""
    blocks: list[slice]
    strata: Ints
    clusters: Ints
    sample: Ints
    """A random order, for steps that look at one side alone."""
    seed: int

    @classmethod
    def of(cls, cohort: Cohort, seed: int) -> Self:
        """Deal the cohort into blocks, with families whole."""
        rng, clusters = np.random.default_rng(seed), clusters_of(cohort)
        folds = deal_folds(cohort.strata, clusters, len(EVERYONE), rng)
        order, sizes = np.argsort(folds, kind="stable"), np.bincount(folds, minlength=len(EVERYONE))
        if sizes.min() == 0 or np.sort(sizes)[:3].sum() < _FEWEST_HELD_OUT:
            raise InputError(
                f"Too few subjects for a split: {folds.size} subjects are in "
                f"{np.unique(clusters).size} families, and each family must stay whole in one of "
                f"{len(EVERYONE)} blocks. Check that --family names families, and not sites."
            )
        blocks = [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes).tolist()])]
        codes = np.unique_inverse(clusters[order]).inverse_indices
        return cls(order, blocks, cohort.strata[order], codes, rng.permutation(order.size), seed)

    def subjects(self, blocks: Blocks) -> Ints:
        """The places of these blocks' subjects."""
        return np.r_[*(self.blocks[block] for block in blocks)]

    def count(self, blocks: Blocks) -> int:
        """How many subjects these blocks have."""
        return sum(self.blocks[block].stop - self.blocks[block].start for block in blocks)

    def exchange(self, blocks: Blocks) -> Exchange:
        """Who may swap with whom among these blocks' subjects."""
        subjects = self.subjects(blocks)
        return Exchange.of(self.strata[subjects], self.clusters[subjects])

    def related_pairs(self, blocks: Blocks) -> Ints:
        """2 x pairs: the subjects of these blocks who share a family."""
        subjects = self.subjects(blocks)
        families = self._families()[:, subjects]
        return np.ascontiguousarray(subjects[np.array(triu(families.T @ families, 1).coords)])

    def _families(self) -> csr_array:
        n = self.order.size
        return csr_array((np.ones(n, np.float32), (self.clusters, np.arange(n))))

    def clustering(self, features: Features) -> Floats:
        """Each feature's correlation within families, times the root of a subject's relatives."""
        n, sizes = self.order.size, np.bincount(self.clusters)
        if sizes.max() == 1:
            return np.zeros(features.shape[0])
        between = np.square(self._families() @ features.values.T).sum(axis=0, dtype=float)
        squares = np.vecdot(features.values, features.values).astype(float)
        between, squares = np.add.reduceat([between, squares], features.starts[:-1], axis=1)
        excess = between / np.maximum(squares, 1e-30) - 1
        return np.maximum(excess, 0) / np.sqrt(sizes @ sizes / n - 1)


def without(blocks: Blocks, others: Blocks) -> Blocks:
    """The blocks that are not among ``others``."""
    return tuple(block for block in blocks if block not in others)


def clusters_of(cohort: Cohort) -> Ints:
    """Each subject's family. An unrelated subject is a family of one."""
    return cohort.relatives.clusters if cohort.relatives else np.arange(len(cohort.strata))
