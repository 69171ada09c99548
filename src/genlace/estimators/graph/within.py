"""The direct test of two loci, or of two measures."""

from dataclasses import dataclass, replace

import numpy as np

from genlace.estimators.graph.go_betweens import held_z, shared_go_betweens
from genlace.estimators.graph.neighbours import (
    find_neighbours,
    screening_limit,
)
from genlace.estimators.graph.variables import Variables
from genlace.numerics.forward import NONE
from genlace.numerics.partial import PartialTests
from genlace.numerics.types import Floats, Ints

_WORTH_RETESTING = 2.0


@dataclass(frozen=True, eq=False)
class WithinTests:
    """The pairs of one side that got the full test. No other pair of that side is a link."""

    pairs: Ints
    given: Ints
    tests: PartialTests


def within_tests(
    variables: Variables, nodes: Ints, leads: Ints, n_loci: int, asked: Ints
) -> tuple[WithinTests, WithinTests]:
    """Test pairs of loci and pairs of measures, each given the neighbours of both.

    Neighbours come from ``nodes`` and from the SNPs in ``leads``. The pairs in ``asked`` are
    tested however weak they look.
    """
    columns = np.union1d(nodes, leads)
    own, targets = variables.take(columns), np.searchsorted(columns, nodes)
    is_snp = columns < variables.n_snps
    gains = np.where(is_snp, variables.inflation**-0.5, 1.0)
    near, partial = find_neighbours(own, targets, n_loci, gains)
    near = near.renumbered(columns)

    def test(side: Ints, inflation: float) -> WithinTests:
        quick = partial[np.ix_(side, targets[side])]
        quick *= np.sqrt((own.scores.shape[1] - variables.covariates) / inflation)
        places = _candidates(quick, nodes[side], near.members[side], variables.node, asked)
        first, second = side[places]
        pairs = np.column_stack([nodes[first], nodes[second]])
        ends = (first, second), (second, first)
        given = np.hstack(
            [near.apart_from(end, nodes[other], variables.node) for end, other in ends]
        )
        given.sort(axis=1)
        given[:, 1:][given[:, 1:] == given[:, :-1]] = NONE
        return WithinTests(pairs, given, variables.test(pairs, given, inflation=inflation))

    loci, measures = (np.flatnonzero(is_snp[targets] == side) for side in (True, False))
    among = test(measures, 1.0)
    hints = partial[measures] * np.sqrt(own.scores.shape[1] - variables.covariates) * gains
    hints[np.arange(measures.size), targets[measures]] = 0
    return test(loci, variables.inflation), _held(among, variables, hints, columns)


def _held(among: WithinTests, variables: Variables, hints: Floats, columns: Ints) -> WithinTests:
    """Test the likely links among measures again, given their go-betweens too."""
    z = among.tests.z.copy()
    likely = np.flatnonzero(np.abs(z) > _WORTH_RETESTING)
    rows = among.pairs[likely] - variables.n_snps
    others = shared_go_betweens(hints, columns, rows, np.sign(z[likely]))
    again = likely[(some := (others != NONE).any(axis=1))]
    retest = variables.test(among.pairs[again], np.hstack([among.given[again], others[some]]))
    z[again] = held_z(z[again], retest.z)
    return replace(among, tests=among.tests._replace(z=z))


def _candidates(quick: Floats, nodes: Ints, members: Ints, node: Ints, asked: Ints) -> Ints:
    """Places among ``nodes`` of the pairs worth the full test, as two rows."""
    # A neighbour's own quick test is NaN, which counts as large.
    chosen = ~(np.abs(quick) < screening_limit(quick, quick.size // 2))
    chosen &= chosen.T
    place = np.full(node.size, NONE)
    place[nodes] = np.arange(nodes.size)
    rows, slots = np.nonzero(members != NONE)
    linked = np.hstack([[rows, place[node[members[rows, slots]]]], place[asked.T]])
    linked = linked[:, (linked != NONE).all(axis=0)]
    chosen[linked.min(axis=0), linked.max(axis=0)] = True
    return np.array(np.nonzero(np.triu(chosen, k=1)))
