"""Spend more of the error rate where a link is likelier: beside one that is already sure."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from genlace.numerics.types import Floats, Ints, Mask

# Only links this sure lend weight, since a chance link's neighbours share its luck.
SURE_Q = 0.01
_MOST_WEIGHT = 5.0
_MOST_OF_BUDGET = 0.3


def pair_weights(sure: Mask, members: Ints, n_snps: int, n_tests: int) -> Floats:
    """Loci x measures, with a mean of 1 over all tests, for a weighted Benjamini-Hochberg rule.

    A pair gains if its locus has a ``sure`` link to a neighbour of its measure. ``members`` are
    measures x neighbours, as columns among which the measures follow ``n_snps`` SNPs.
    """
    count = sure.shape[1]
    measures, slots = np.nonzero(members >= n_snps)
    places = measures, members[measures, slots] - n_snps
    joined = coo_array((np.ones(measures.size), places), shape=(count, count))
    beside = (csr_array(sure) @ (joined + joined.T)).astype(bool).toarray()
    share = beside.sum() / max(n_tests, 1)
    if not 0 < share < _MOST_OF_BUDGET:
        return np.ones(sure.shape)
    weight = min(_MOST_WEIGHT, _MOST_OF_BUDGET / share)
    return np.where(beside, weight, (1 - weight * share) / (1 - share))
