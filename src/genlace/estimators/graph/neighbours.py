"""Whom each node is conditioned on, and which pairs deserve the full test."""

import numpy as np
from scipy.special import ndtri

from genlace.estimators.graph.variables import Variables, unit_rows
from genlace.numerics.forward import Neighbourhoods, select_neighbours
from genlace.numerics.types import Floats, Ints

_MOST_NEIGHBOURS = 40
_SUBJECTS_PER_NEIGHBOUR = 8
_FEWEST_CANDIDATES = 25
_NULL_PAIRS_TESTED = 2_000
_LEAST_SHARE_TESTED = 0.003


def find_neighbours(
    variables: Variables, targets: Ints, n_loci: int, gains: Floats
) -> tuple[Neighbourhoods, Floats]:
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


def screening_limit(z: Floats, n_tests: int) -> float:
    """The quick test's size above which a pair gets the full test.

    It is below any false discovery rate's cut-off, so that no link rests on the quick test.
    """
    large = np.count_nonzero(np.abs(z) > 3) / max(z.size, 1)
    share = max(_NULL_PAIRS_TESTED / max(n_tests, 1), _LEAST_SHARE_TESTED, large)
    return float(-ndtri(min(share, 1) / 2))
