"""Describe each link: its names, its marginal support and the SNPs that could be its cause."""

import numpy as np
import pandas as pd

from genlace.estimators.graph.columns import Columns
from genlace.estimators.graph.evidence import Evidence, has_support
from genlace.estimators.graph.variables import UNPLACED, unit_rows
from genlace.numerics.tails import p_of_z
from genlace.numerics.types import Ints

KINDS = ("snp-brain", "brain-brain", "snp-snp")
# A SNP stays a suspect until the lead fits 100 times better, in likelihood.
_LIKELIHOOD_GAP = 2 * np.log(100)
_LEAST_RIVAL_R2 = 0.2
_ON_REQUEST = ["stability", "group_p_value", "group_q_value"]


def edge_table(
    links: pd.DataFrame, columns: Columns, evidence: Evidence, *, with_rivals: bool
) -> pd.DataFrame:
    """The rows of ``edges.tsv``, from `Evidence.links`."""
    first, second = links["first"].to_numpy(), links["second"].to_numpy()
    source = columns.table.iloc[first].reset_index(drop=True)
    marginal = _marginal_support(links, evidence)
    supported = has_support(links["partial_correlation"].to_numpy(), *marginal.to_numpy().T)
    edges = pd.DataFrame(
        {
            "source": source["name"],
            "target": pd.array(columns.names[second], dtype="str"),
            **links[["kind", "partial_correlation", "z", "p_value", "q_value", "n"]],
            **marginal,
            "conditional_only": ~supported,
            **source[["counted_allele", "chromosome", "position"]],
            **_loci(links, columns, evidence, with_rivals),
            **links[links.columns.intersection(_ON_REQUEST)],
        }
    ).astype({"kind": "str"})
    strength = -edges["z"].abs().round(6)
    keys = edges.assign(order=edges["kind"].map(KINDS.index), strength=strength)
    order = keys.sort_values(["order", "strength", "source", "target"]).index
    return edges.loc[order].reset_index(drop=True)


def _marginal_support(links: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    pairs, variables = links[["first", "second"]].to_numpy(), evidence.variables
    across = (links["kind"] == "snp-brain").to_numpy()
    correlation, z = np.empty((2, len(pairs)))
    tests = evidence.marginal[pairs[across, 0], pairs[across, 1] - variables.n_snps]
    correlation[across], z[across] = tests.correlation, tests.z
    plain = variables.test(pairs[~across], np.empty((np.count_nonzero(~across), 0), dtype=np.intp))
    correlation[~across], z[~across] = plain.correlation, plain.z
    return pd.DataFrame({"marginal_correlation": correlation, "marginal_p_value": p_of_z(z)})


def _loci(
    links: pd.DataFrame, columns: Columns, evidence: Evidence, with_rivals: bool
) -> pd.DataFrame:
    variables, names = evidence.variables, columns.names
    positions = columns.table["position"].to_numpy(dtype=float, na_value=np.nan)
    members = (
        pd.Series(np.arange(variables.n_snps)).groupby(variables.node[: variables.n_snps]).indices
    )

    def describe(first: int, second: int) -> tuple[str, str, float, float]:
        if first >= variables.n_snps:
            return "", "", np.nan, np.nan
        snps = members[variables.node[first]]
        if with_rivals and second >= variables.n_snps and variables.chromosome[first] != UNPLACED:
            snps = np.union1d(snps, _rivals(evidence, first, second - variables.n_snps))
        snps = snps[np.lexsort([names[snps].astype(str), positions[snps]])]
        start, end = np.fmin.reduce(positions[snps]), np.fmax.reduce(positions[snps])
        return names[variables.node[first]], ",".join(names[snps]), start, end

    types = {"locus": "str", "locus_snps": "str", "locus_start": "Int64", "locus_end": "Int64"}
    rows = list(map(describe, links["first"], links["second"], strict=True))
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _rivals(evidence: Evidence, lead: int, measure: int) -> Ints:
    """SNPs in LD with the lead that would fit the measure about as well in its place."""
    variables, z = evidence.variables, np.nan_to_num(evidence.across.z[:, measure])
    near = np.flatnonzero(variables.chromosome == variables.chromosome[lead])
    unit = unit_rows(variables.scores[[lead]])[0]
    r = np.clip(
        np.nan_to_num(variables.scores[near]) @ unit / np.sqrt(variables.counts[near]), -1, 1
    )
    # Other loci were tested given the lead, so its share of their z is put back.
    alone = r * z[lead] + np.sqrt(1 - r**2) * z[near]
    return near[(r**2 > _LEAST_RIVAL_R2) & (alone**2 > z[lead] ** 2 - _LIKELIHOOD_GAP)]
