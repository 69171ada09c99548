"""The direct test of every SNP against every measure."""

from dataclasses import dataclass

import numpy as np

from genlace.association.pairs import PairTests
from genlace.estimators.graph.go_betweens import held_z, snp_go_betweens
from genlace.estimators.graph.marginal import Part, per_subject_correlation
from genlace.estimators.graph.neighbours import (
    find_neighbours,
    screening_limit,
)
from genlace.estimators.graph.variables import Variables
from genlace.numerics.forward import NONE, Neighbourhoods
from genlace.numerics.partial import FEWEST_DEGREES
from genlace.numerics.tails import z_of_correlation
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks


@dataclass(frozen=True, eq=False)
class AcrossTests:
    """SNPs x measures, each given the measure's neighbours outside the SNP's own locus."""

    correlation: Floats
    z: Floats
    neighbours: list[Neighbourhoods]
    """For each part, those of the measures."""
    part: Ints
    """Each SNP's part."""

    @property
    def members(self) -> Ints:
        """Measures x their neighbours in any part."""
        return np.hstack([near.members for near in self.neighbours])

    def given(self, snp: int, measure: int, node: Ints) -> Ints:
        """The columns that this SNP's test against a measure, counted from 0, held fixed."""
        near = self.neighbours[self.part[snp]]
        return near.apart_from(np.array([measure]), np.array([snp]), node)[0]


def across_tests(
    variables: Variables, parts: list[Part], marginal: PairTests, n_loci: int
) -> AcrossTests:
    """Regress each measure on its neighbours, and ask what each SNP adds."""
    correlation, z = np.empty(marginal.z.shape), np.empty(marginal.z.shape)
    part_of = np.empty(len(z), dtype=np.intp)

    def test(place: int) -> Neighbourhoods:
        part = parts[place]
        tests = marginal if len(parts) == 1 else marginal[part.snps]
        *found, near = _test_part(part.variables(variables), part.gains, tests, n_loci, z.size)
        (correlation[part.snps], z[part.snps]), part_of[part.snps] = found, place
        return near.renumbered(np.concatenate([part.snps, variables.measures]))

    neighbours = list(map_blocks(test, range(len(parts)), label="Testing direct links"))
    return AcrossTests(correlation, z, neighbours, part_of)


def _test_part(
    variables: Variables, gains: Floats | None, marginal: PairTests, n_loci: int, n_tests: int
) -> tuple[Floats, Floats, Neighbourhoods]:
    n_snps, measures = variables.n_snps, variables.measures
    by_column = np.ones(1)
    if gains is not None:
        by_column = np.hstack([gains.T, np.ones((measures.size,) * 2)])
    near, partial = find_neighbours(variables, measures, n_loci, by_column)
    members = near.members

    subjects = variables.scores.shape[1]
    correlation = per_subject_correlation(partial[:, :n_snps].T, subjects, marginal.n)
    degrees = marginal.degrees - (members != NONE).sum(axis=1)
    z = z_of_correlation(correlation, np.where(degrees < FEWEST_DEGREES, np.nan, degrees))
    scale = np.broadcast_to(1.0, z.shape)
    if gains is not None:
        scale = gains / _ld_doubt(variables, members, marginal.z)
    z *= scale

    doubtful = np.abs(z) >= screening_limit(z, n_tests)
    for measure, place in zip(*np.nonzero((members != NONE) & (members < n_snps)), strict=True):
        doubtful[:, measure] |= variables.node[:n_snps] == variables.node[members[measure, place]]
    snps, places = np.nonzero(doubtful & ~np.isnan(marginal.z))
    pairs, scale = np.column_stack([snps, measures[places]]), scale[snps, places]
    given = near.apart_from(places, snps, variables.node)
    as_measured = _weaker_in_ld(variables, snps, members[places])
    full = variables.test(pairs, given, as_measured)
    correlation[snps, places], z[snps, places] = full.correlation, full.z * scale

    others = snp_go_betweens(variables, z, partial, pairs)
    again = (others != NONE).any(axis=1)
    given, as_measured = np.hstack([given, others]), np.hstack([as_measured, others == NONE])
    retest = variables.test(pairs[again], given[again], as_measured[again])
    held = snps[again], places[again]
    z[held] = held_z(z[held], retest.z * scale[again])
    correlation[np.isnan(z)] = np.nan
    return correlation, z, near


def _weaker_in_ld(variables: Variables, snps: Ints, members: Ints) -> Mask:
    """Neighbours on the SNP's chromosome that were chosen after its own locus was.

    They get no latent correction, or two tags of one cause would each explain the other away.
    """
    own = (members != NONE) & (variables.node[members] == variables.node[snps, None])
    return variables.share_chromosome(snps, members) & np.logical_or.accumulate(own, axis=1)


def _ld_doubt(variables: Variables, members: Ints, marginal_z: Floats) -> Floats:
    """How much wider a SNP's z is, because relatives blur its LD with a strong neighbour."""
    n_snps = variables.n_snps
    blur = (variables.inflation - 1) / variables.scores.shape[1]
    variance = np.ones(marginal_z.shape)
    for measure, place in zip(*np.nonzero((members != NONE) & (members < n_snps)), strict=True):
        snp = members[measure, place]
        elsewhere = variables.node[:n_snps] != variables.node[snp]
        variance[elsewhere, measure] += blur * np.nan_to_num(marginal_z[snp, measure]) ** 2
    return np.sqrt(variance)
