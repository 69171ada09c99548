"""Whom each node is conditioned on, and which pairs deserve the full test."""

import numpy as np
from scipy.special import ndtri

from genlace.estimators.graph.variables import Variables, unit_rows
from genlace.numerics.forward import NONE, Neighbourhoods, select_neighbours
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans

_MOST_NEIGHBOURS = 40
_SUBJECTS_PER_NEIGHBOUR = 8
_FEWEST_CANDIDATES = 25
_NULL_PAIRS_TESTED = 2_000
_LEAST_SHARE_TESTED = 0.003
_MOST_GO_BETWEENS = 3
_Z_WITH_SNP = 2.5
_Z_WITH_MEASURE = 1.5
_PAIRS_AT_ONCE = 1_024


def find_neighbours(
    variables: Variables, targets: Ints, n_loci: int, gains: Floats
) -> Neighbourhoods:
    """Select each target's neighbours, while one stands out from as many chance ones of its kind.

    ``gains`` broadcast to targets x columns, and turn a plain z into one that allows for relatives.
    """
    columns, subjects = variables.scores.shape
    rivals = np.where(np.arange(columns) < variables.n_snps, n_loci, columns - variables.n_snps)
    squared_z = 2 * np.log(2 * np.maximum(rivals, _FEWEST_CANDIDATES))
    hurdles = squared_z / (subjects - variables.covariates) / gains**2
    affordable = (variables.counts[targets] - variables.covariates) // _SUBJECTS_PER_NEIGHBOUR
    most = np.clip(affordable, 0, _MOST_NEIGHBOURS)
    return select_neighbours(unit_rows(variables.scores), targets, variables.node, hurdles, most)


def go_betweens(across: Floats, between: Floats, snps: Ints, measures: Ints) -> Ints:
    """For each pair of a SNP and a measure, the other measures that may explain its link.

    A small cohort misses true neighbours, and a SNP that acts on one then seems to act on the
    measure. So a measure that the SNP goes with counts on much weaker evidence than a neighbour.
    ``across`` is z for SNPs x measures, and ``between`` for measures x measures.
    """
    found = np.full((snps.size, min(_MOST_GO_BETWEENS, len(between))), NONE)
    for span in spans(snps.size, _PAIRS_AT_ONCE):
        first, second = across[snps[span]], between[measures[span]]
        explained = first * second * np.sign(across[snps[span], measures[span], None])
        plausible = (np.abs(first) > _Z_WITH_SNP) & (np.abs(second) > _Z_WITH_MEASURE)
        explained = np.where(plausible & (explained > 0), explained, 0)
        best = np.argpartition(-explained, found.shape[1] - 1, axis=1)[:, : found.shape[1]]
        found[span] = np.where(np.take_along_axis(explained, best, axis=1) > 0, best, NONE)
    return found


def screening_limit(z: Floats, n_tests: int) -> float:
    """The quick test's size above which a pair gets the full test.

    It is below any false discovery rate's cut-off, so that no link rests on the quick test.
    """
    large = np.count_nonzero(np.abs(z) > 3) / max(z.size, 1)
    share = max(_NULL_PAIRS_TESTED / max(n_tests, 1), _LEAST_SHARE_TESTED, large)
    return float(-ndtri(min(share, 1) / 2))


def without_own_nodes(given: Ints, pairs: Ints, node: Ints) -> Ints:
    """Blank the columns in ``given`` that belong to either node of their row's pair."""
    own = (node[given] == node[pairs[:, :1]]) | (node[given] == node[pairs[:, 1:]])
    return np.where(own, NONE, given)
