"""Check each link of a measure against the columns that may carry it.

A small cohort misses some of a measure's true neighbours, and whatever goes with one of those
then seems to go with the measure itself.
"""

import numpy as np

from genlace.estimators.graph.variables import UNPLACED, Variables, unit_rows
from genlace.numerics.forward import NONE
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, run_blocks, spans

_MOST_GO_BETWEENS = 3
_LEAST_Z_WITH_SNP = 3.0
_LEAST_Z_WITH_BOTH = 1.5
# Chosen to weaken it, go-betweens cost even a true link up to this many standard errors.
_ALLOWANCE = 1.0
_PAIRS_AT_ONCE = 256


def snp_go_betweens(variables: Variables, z: Floats, partial: Floats, pairs: Ints) -> Ints:
    """For each pair, the columns that plainly go with its SNP and best explain its link.

    ``z`` is SNPs x measures, and ``partial`` is measures x columns, given their neighbours. Mapped
    SNPs are no go-betweens: those in LD with a link's SNP are listed in its locus instead.
    """
    unmapped = np.flatnonzero(variables.chromosome[: variables.n_snps] == UNPLACED)
    columns, units = np.append(unmapped, variables.measures), unit_rows(variables.scores[unmapped])
    per_correlation = np.sqrt((units.shape[1] - variables.covariates) / variables.inflation)
    found = np.empty((len(pairs), min(_MOST_GO_BETWEENS, columns.size)), dtype=np.intp)

    def search(span: slice) -> None:
        snps, targets = pairs[span].T
        distinct, rows = np.unique_inverse(snps)
        among_snps = unit_rows(variables.scores[distinct]) @ units.T * per_correlation
        with_snp = np.hstack([among_snps, z[distinct]])[rows]
        measures = targets - variables.n_snps
        carried = with_snp * partial[np.ix_(measures, columns)] * np.sign(z[snps, measures, None])
        own = (variables.node[columns] == variables.node[snps, None]) | (
            columns == targets[:, None]
        )
        carried[own | ~((np.abs(with_snp) > _LEAST_Z_WITH_SNP) & (carried > 0))] = 0
        found[span] = _strongest(carried, columns)

    run_blocks(search, spans(len(pairs), _PAIRS_AT_ONCE))
    return found


def shared_go_betweens(z: Floats, columns: Ints, rows: Ints, signs: Floats) -> Ints:
    """The same for pairs of measures: the columns that both ends nearly took as neighbours.

    ``z`` is measures x ``columns``, given their neighbours, and ``rows`` are the pairs' rows in it.
    """
    hints = np.where(np.abs(z) > _LEAST_Z_WITH_BOTH, z, 0)

    def search(span: slice) -> Ints:
        return _strongest(hints[rows[span, 0]] * hints[rows[span, 1]] * signs[span, None], columns)

    return np.vstack([search(slice(0)), *map_blocks(search, spans(len(rows), _PAIRS_AT_ONCE))])


def _strongest(carried: Floats, columns: Ints) -> Ints:
    count = min(_MOST_GO_BETWEENS, columns.size)
    best = np.argpartition(-carried, count - 1, axis=1)[:, :count]
    return np.where(np.take_along_axis(carried, best, axis=1) > 0, columns[best], NONE)


def held_z(z: Floats, given_go_betweens: Floats) -> Floats:
    """What is left of each z once its go-betweens have had their say. It never grows."""
    sign = np.sign(z)
    return sign * np.maximum(np.fmin(sign * z, sign * given_go_betweens + _ALLOWANCE), 0)
