"""How often a list would meet each set by chance."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from genlace.numerics.types import Floats, Ints

_SAME_SIGNAL_BASES = 500_000
_SIMILAR_SIZE = 1.5
_LEAST_PEERS = 30


@dataclass(frozen=True)
class Chance:
    """For each set: the count that was tested, its mean under the null, and its upper tail."""

    count: Ints
    expected: Floats
    p_value: Floats


def hypergeometric_null(membership: csr_array, picked: Ints) -> Chance:
    """Every member of the background (a row of ``membership``) is as likely, and independent."""
    from scipy.stats import hypergeom

    background, sizes = membership.shape[0], membership.sum(axis=0)
    overlap = membership[picked].sum(axis=0)
    # Thousands of sets share a few hundred pairs of overlap and size, and each tail is slow.
    pairs, inverse = np.unique(np.stack([overlap, sizes]), axis=1, return_inverse=True)
    tail = hypergeom.sf(pairs[0] - 1, background, pairs[1], picked.size)[inverse]
    return Chance(overlap, sizes * picked.size / background, tail)


def locus_null(membership: csr_array, genes: pd.DataFrame, picked: pd.Series) -> Chance:
    """Genes are picked a locus at a time, and more often the more SNPs they hold.

    The picked genes are gathered into signals, and a set counts the signals that reach it. Under
    the null each signal moves along the genome, keeping its pattern of neighbouring genes, to any
    gene about as large as its largest. The count is then a sum of independent trials.

    ``membership`` is genes x sets.
    ``genes`` has ``chromosome, start, end, n_snps`` for each of its rows, in genome order.
    ``picked`` gives the locus of each picked gene, and is indexed by the gene's row.
    """
    sizes = genes["n_snps"].to_numpy(dtype=float)
    signals = _signals(genes, picked)
    count = _times_met(membership, np.concatenate(signals), [signal.size for signal in signals])

    # Sorted, signals of one shape follow each other.
    @lru_cache(maxsize=1)
    def chance(size: float, pattern: tuple[int, ...]) -> Floats:
        peers = _peers(sizes, size)
        covered = ((peers[:, None] + pattern) % sizes.size).ravel()
        return _times_met(membership, covered, np.full(peers.size, len(pattern))) / peers.size

    anchors = [signal[sizes[signal].argmax()] for signal in signals]
    shapes = [(sizes[at], tuple(signal - at)) for at, signal in zip(anchors, signals, strict=True)]
    return _sum_of_trials(starmap(chance, sorted(shapes)), count)


def _signals(genes: pd.DataFrame, picked: pd.Series) -> list[Ints]:
    """Groups of picked genes that share a locus or lie close together."""
    rows, gene_of = np.unique(picked.index, return_inverse=True)
    near = genes.iloc[rows]
    reached = near.groupby("chromosome", sort=False)["end"].cummax().shift()
    follows = near["chromosome"].eq(near["chromosome"].shift()) & near["chromosome"].ne("")
    stretch = (~(follows & (near["start"] - reached <= _SAME_SIGNAL_BASES))).cumsum().to_numpy()
    # Stretches and loci are the two sides of a graph, and a signal is a connected part of it.
    loci = picked.factorize()[0] + stretch[-1] + 1
    joins = coo_array((np.ones(loci.size), (stretch[gene_of], loci)), shape=(loci.max() + 1,) * 2)
    signal = connected_components(joins, directed=False)[1][stretch]
    return [rows[signal == label] for label in np.unique(signal)]


def _peers(sizes: Floats, size: float) -> Ints:
    """The genes of about this size."""
    apart = np.abs(np.log(sizes / size))
    enough = min(_LEAST_PEERS, sizes.size) - 1
    return np.flatnonzero(apart <= max(np.log(_SIMILAR_SIZE), np.partition(apart, enough)[enough]))


def _times_met(membership: csr_array, rows: Ints, lengths: ArrayLike) -> Ints:
    """How many groups hold a gene of each set. The groups' ``rows`` follow each other."""
    starts = np.r_[0, np.cumsum(lengths)]
    shape = starts.size - 1, membership.shape[0]
    met = csr_array((np.ones(rows.size, dtype=int), rows, starts), shape) @ membership
    return np.bincount(met.indices, minlength=membership.shape[1])


def _sum_of_trials(trials: Iterable[Floats], count: Ints) -> Chance:
    """P(at least ``count`` successes) for each set, given each trial's chance for each set.

    Only positive terms are added, so tiny tails keep their digits.
    """
    # The sets lie end to end, each with its chance so far of at least 0, 1, ... count successes.
    owner = np.repeat(np.arange(count.size), count + 1)
    last = np.cumsum(count + 1) - 1
    at_least, expected = np.zeros(owner.size), np.zeros(count.size)
    at_least[last - count] = 1
    for chances in trials:
        chance = chances[owner[1:]]
        at_least[1:] = at_least[1:] * (1 - chance) + at_least[:-1] * chance
        at_least[last - count] = 1
        expected += chances
    return Chance(count, expected, np.minimum(at_least[last], 1))
