"""All direct tests of a cohort, with false discovery rates by kind of link."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from genlace.association.pairs import PairTests
from genlace.estimators.graph.across import AcrossTests, across_tests
from genlace.estimators.graph.marginal import Part
from genlace.estimators.graph.variables import Variables
from genlace.estimators.graph.weights import SURE_Q, pair_weights
from genlace.estimators.graph.within import WithinTests, within_tests
from genlace.numerics.fdr import q_values, simes
from genlace.numerics.forward import NONE
from genlace.numerics.tails import p_of_z
from genlace.numerics.types import Floats, Ints, Mask

MARGINAL_SUPPORT = 0.01
_CARRIES_LINK = 0.001


def has_support(direct: Floats, marginal: Floats, marginal_p: Floats) -> Mask:
    """Whether the marginal test sees each direct link too, with the same sign."""
    return (direct * marginal > 0) & (marginal_p <= MARGINAL_SUPPORT)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The direct tests, each run when first needed."""

    variables: Variables
    parts: list[Part]
    marginal: PairTests
    """SNPs x measures."""
    nodes: Ints
    n_loci: int
    n_scanned: int | None
    """How many SNPs these were chosen from, if by their link to the measures."""

    @cached_property
    def across(self) -> AcrossTests:
        """Every SNP against every measure."""
        return across_tests(self.variables, self.parts, self.marginal, self._rivals)

    @cached_property
    def loci(self) -> tuple[Ints, Ints]:
        """Each locus's index SNP, and each SNP's locus."""
        return np.unique_inverse(self.variables.node[: self.variables.n_snps])

    @cached_property
    def snp_p(self) -> Floats:
        """SNPs x measures."""
        return p_of_z(self.across.z)

    @cached_property
    def locus_p(self) -> Floats:
        """Loci x measures."""
        return simes(self.snp_p, self.loci[1])

    @cached_property
    def locus_q(self) -> Floats:
        """Loci x measures. The links with marginal support must also pass by themselves.

        Most false links have that support, so they would gather there if many true ones lacked it.
        """
        p, supported = self.locus_p, self._supported
        n_tests = self.scanned_pairs or int(np.count_nonzero(~np.isnan(p)))
        sure = q_values(p, n_tests) <= SURE_Q
        weighted = p / pair_weights(sure, self.across.members, self.variables.n_snps, n_tests)
        q = q_values(weighted, n_tests)
        q[supported] = q_values(weighted[supported], n_tests)
        return np.maximum(q, p)

    @cached_property
    def snp_q(self) -> Floats:
        """SNPs x measures: the locus's q-value, raised for a SNP that carries less evidence."""
        locus = self.loci[1]
        return np.minimum(self.locus_q[locus] * np.maximum(self.snp_p / self.locus_p[locus], 1), 1)

    @property
    def marginal_q(self) -> Floats:
        """SNPs x measures: never below the locus's, or one wide locus would let false ones in."""
        p, locus = self.marginal.p_value, self.loci[1]
        by_locus = q_values(simes(p, locus), self.scanned_pairs)
        return np.maximum(q_values(p, self.scanned_pairs), by_locus[locus])

    @property
    def scanned_pairs(self) -> int | None:
        """SNPs that were passed over still count as tests, or choosing would be circular."""
        return self.n_scanned and self.n_scanned * self.variables.measures.size

    def links(self, fdr: float) -> pd.DataFrame:
        """The links at this false discovery rate.

        ``first`` and ``second`` are columns, and ``given`` those that the test conditioned on.
        """
        loci, measures = np.nonzero(self.locus_q <= fdr)
        links = zip(loci.tolist(), measures.tolist(), strict=True)
        leads = np.array([self._lead(locus, measure, fdr) for locus, measure in links], np.intp)
        within = self._within_links(np.empty((0, 2), dtype=np.intp))
        found = [self._across_links(leads, measures), within[within["q_value"] <= fdr]]
        return pd.concat(found, ignore_index=True)

    def links_between(self, pairs: Ints) -> pd.DataFrame:
        """The same for these pairs of nodes, whatever their tests say."""
        n_snps = self.variables.n_snps
        snps, measures = pairs[(pairs < n_snps).sum(axis=1) == 1].T
        within = self._within_links(pairs).merge(pd.DataFrame(pairs, columns=["first", "second"]))
        return pd.concat([self._across_links(snps, measures - n_snps), within], ignore_index=True)

    @property
    def _supported(self) -> Mask:
        snps, measures = np.nonzero(self.snp_p <= _CARRIES_LINK)
        tests = self.marginal[snps, measures]
        agree = has_support(self.across.z[snps, measures], tests.z, tests.p_value)
        supported = np.zeros(self.locus_p.shape, dtype=bool)
        supported[self.loci[1][snps[agree]], measures[agree]] = True
        return supported

    @property
    def _rivals(self) -> int:
        return self.n_scanned or self.n_loci

    def _within_links(self, asked: Ints) -> pd.DataFrame:
        members = self.across.members
        leads = members[members != NONE]
        loci, measures = within_tests(self.variables, self.nodes, leads, self._rivals, asked)
        n_loci = self.n_scanned or int((self.nodes < self.variables.n_snps).sum())
        return pd.concat(
            [
                _side_links(measures, self.variables.measures.size).assign(kind="brain-brain"),
                _side_links(loci, n_loci).assign(kind="snp-snp"),
            ]
        )

    def _across_links(self, snps: Ints, measures: Ints) -> pd.DataFrame:
        loci = self.loci[1][snps]
        given = list(
            map(partial(self.across.given, node=self.variables.node), snps, measures, strict=True)
        )
        return pd.DataFrame(
            {
                "first": snps,
                "second": measures + self.variables.n_snps,
                "given": pd.Series(given, dtype=object),
                "kind": "snp-brain",
                "partial_correlation": self.across.correlation[snps, measures],
                "z": self.across.z[snps, measures],
                "p_value": self.locus_p[loci, measures],
                "q_value": self.locus_q[loci, measures],
                "n": self.marginal.n[snps, measures],
            }
        )

    def _lead(self, locus: int, measure: int, fdr: float) -> int:
        """The strongest marginal association among the SNPs that carry the direct link."""
        snps = np.flatnonzero(self.loci[1] == locus)
        carries = self.snp_q[snps, measure] <= max(self.locus_q[locus, measure], fdr)
        strength = np.nan_to_num(np.abs(self.marginal.z[snps, measure])).round(6)
        is_index = snps == self.loci[0][locus]
        return int(snps[np.lexsort([~is_index, -strength, ~carries])[0]])


def _side_links(side: WithinTests, n_nodes: int) -> pd.DataFrame:
    p = p_of_z(side.tests.z)
    return pd.DataFrame(
        {
            "first": side.pairs[:, 0],
            "second": side.pairs[:, 1],
            "given": pd.Series(list(side.given), dtype=object),
            "partial_correlation": side.tests.correlation,
            "z": side.tests.z,
            "p_value": p,
            "q_value": q_values(p, n_nodes * (n_nodes - 1) // 2),
            "n": side.tests.n,
        }
    )
