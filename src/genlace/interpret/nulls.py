"""How often a list would meet each set by chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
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
    tail = hypergeom.sf(overlap - 1, background, sizes, picked.size)
    return Chance(overlap, sizes * picked.size / background, tail)


def locus_null(membership: csr_array, genes: pd.DataFrame, picked: pd.Series) -> Chance:
    """Genes are picked a locus at a time, and more often the more SNPs they hold.

    The picked genes are gathered into signals, and a set counts the signals that reach it. Under
    the null each signal moves along the genome, keeping its pattern of neighbouring genes, to any
    gene about as large as its largest. The count is then a sum of independent trials.

    ``genes`` has ``chromosome, start, end, size`` for each row of ``membership``, in genome order.
    ``picked`` gives the locus of each picked gene, and is indexed by the gene's row.
    """
    sizes = genes["size"].to_numpy(dtype=float)
    count = np.zeros(membership.shape[1], dtype=int)
    chances = []
    for signal in _signals(genes, picked):
        anchor = signal[sizes[signal].argmax()]
        count += membership[signal].sum(axis=0) > 0
        chances.append(_reach(membership, _peers(sizes, anchor), signal - anchor))
    trials = np.array(chances)
    return Chance(count, trials.sum(axis=0), _at_least(trials, count))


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


def _peers(sizes: Floats, anchor: int) -> Ints:
    """The genes of about the anchor's size, itself included."""
    apart = np.abs(np.log(sizes / sizes[anchor]))
    enough = min(_LEAST_PEERS, sizes.size) - 1
    return np.flatnonzero(apart <= max(np.log(_SIMILAR_SIZE), np.partition(apart, enough)[enough]))


def _reach(membership: csr_array, anchors: Ints, pattern: Ints) -> Floats:
    """The share of anchors at which the pattern covers a gene of each set."""
    covered = ((anchors[:, None] + pattern) % membership.shape[0]).ravel()
    starts = np.arange(anchors.size + 1) * pattern.size
    shape = anchors.size, membership.shape[0]
    met = csr_array((np.ones(covered.size, dtype=int), covered, starts), shape) @ membership
    return np.bincount(met.indices, minlength=membership.shape[1]) / anchors.size


def _at_least(chances: Floats, count: Ints) -> Floats:
    """P(at least ``count`` successes), for trials x sets of chances.

    Only positive terms are added, so tiny tails keep their digits.
    """
    tails = np.ones(count.size)
    for needed in np.unique(count[count > 0]):
        sets = np.flatnonzero(count == needed)
        at_least = np.zeros((needed + 1, sets.size))
        at_least[0] = 1
        for chance in chances[:, sets]:
            at_least[1:] = at_least[1:] * (1 - chance) + at_least[:-1] * chance
        tails[sets] = at_least[needed]
    return np.minimum(tails, 1)
