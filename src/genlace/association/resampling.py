"""Splits and permutations that respect sites, ancestry and families, and p-values from them."""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np

from genlace.numerics.permutations import random_orders
from genlace.numerics.types import Floats, Ints

# Sums in another order differ by rounding, and a tie must still count as a hit.
_TIE = 1e-6


def deal_folds(strata: Ints, clusters: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each subject's fold. Clusters stay whole; sizes and strata are spread evenly."""
    _, firsts, codes, sizes = np.unique_all(clusters)
    loads, folds = [(0, fold) for fold in range(n_folds)], np.empty(sizes.size, np.intp)
    for cluster in np.lexsort([rng.random(sizes.size), strata[firsts], -sizes]):
        load, folds[cluster] = loads[0]
        heapq.heapreplace(loads, (load + int(sizes[cluster]), loads[0][1]))
    return folds[codes]


@dataclass(frozen=True, eq=False)
class Exchange:
    """Who may stand in for whom when one side of the data is shuffled.

    A family swaps whole with one of the same size and strata, and its members swap within a
    stratum. An unrelated subject is a family of one.
    """

    kinds: list[tuple[Ints, Ints]]
    """For each kind of family: families x members, and the members' strata."""
    size: int

    @classmethod
    def of(cls, strata: Ints, clusters: Ints) -> Self:
        """From each subject's stratum and family."""
        order = np.lexsort([strata, clusters])
        sizes, kinds = np.bincount(clusters)[clusters[order]], []
        for size in np.unique(sizes):
            families = order[sizes == size].reshape(-1, size)
            keys, codes = np.unique(strata[families], axis=0, return_inverse=True)
            kinds += [(families[codes == code].astype(np.uint32), k) for code, k in enumerate(keys)]
        return cls(kinds, strata.size)

    @property
    def movable(self) -> int:
        """How many subjects have anyone to swap with."""
        return sum(
            families.size if len(families) > 1 else int((np.bincount(strata)[strata] > 1).sum())
            for families, strata in self.kinds
        )

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Permutations x subjects."""
        parts = []
        for families, strata in self.kinds:
            moved = families.take(random_orders(count, len(families), rng), axis=0)
            for stratum in np.flatnonzero(np.bincount(strata) > 1):
                alike = moved[..., strata == stratum]
                orders = random_orders(count * len(families), alike.shape[2], rng)
                moved[..., strata == stratum] = np.take_along_axis(
                    alike, orders.reshape(alike.shape), 2
                )
            parts.append(moved.reshape(count, -1))
        places = np.concatenate([families.ravel() for families, _ in self.kinds])
        return np.hstack(parts).take(np.argsort(places), axis=1)


def permutation_p(observed: Floats | float, null: Floats) -> Floats:
    """(1 + hits) / (1 + permutations), over the first axis of ``null``. A tie is a hit.

    >>> float(permutation_p(2.0, np.array([1.0, 2.0, 0.0])))
    0.5
    """
    return (1 + (null >= observed - _TIE).sum(axis=0)) / (1 + len(null))


def combine_splits(p_values: Floats) -> Floats:
    """One p-value from those along the first axis, valid however they depend on each other.

    This is Vovk, Wang and Wang's grid harmonic rule. It is never above Hommel's, so evidence counts
    whether it is strong in a few splits or fair in all.

    >>> float(combine_splits(np.array([0.01, 0.01])))
    0.015
    """
    k = len(p_values)
    ranks = np.arange(1, k + 1).reshape(k, *[1] * p_values.ndim)
    scaled = p_values * k * np.sum(1 / ranks)
    levels = (scaled / ranks).reshape(k * k, 1, *p_values.shape[1:])
    steps = np.maximum(np.ceil(scaled / levels - 1e-9), 1)
    rejected = np.where(steps <= k, 1 / steps, 0).sum(axis=1) >= 1 - 1e-9
    return np.where(rejected, levels[:, 0], 1).min(axis=0).clip(max=1)
