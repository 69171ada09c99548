"""The tables of a graph result, apart from its edges."""

import numpy as np
import pandas as pd

from genlace.association.summaries import genotype_means, qq_points
from genlace.data import Cohort
from genlace.estimators.graph.columns import Columns
from genlace.estimators.graph.evidence import Evidence
from genlace.numerics.forward import NONE

_LINKS_DRAWN = 12


def pair_table(columns: Columns, evidence: Evidence) -> pd.DataFrame:
    """Every SNP against every measure."""
    marginal, (n_snps, n_measures) = evidence.marginal, evidence.marginal.z.shape
    snps = columns.table.iloc[np.repeat(np.arange(n_snps), n_measures)]
    by_pair = {
        "n": marginal.n,
        "partial_correlation": evidence.across.correlation,
        "z": evidence.across.z,
        "p_value": evidence.snp_p,
        "q_value": evidence.snp_q,
        "marginal_correlation": marginal.correlation,
        "marginal_p_value": marginal.p_value,
        "marginal_q_value": evidence.marginal_q,
    }
    labels = {
        "snp": snps["name"].array,
        "chromosome": snps["chromosome"].array,
        "position": snps["position"].array,
        "measure": columns.table["name"].array.take(np.tile(evidence.variables.measures, n_snps)),
    }
    return pd.DataFrame(
        labels | {name: values.ravel() for name, values in by_pair.items()}, copy=False
    )


def neighbour_table(links: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """What each SNP-brain link's test held fixed, so that another cohort can repeat it."""
    held = links.loc[links["kind"] == "snp-brain", ["first", "second", "given"]].explode("given")
    places = held[held["given"].notna() & (held["given"] != NONE)].to_numpy(dtype=np.intp)
    names = pd.DataFrame(
        columns.names[places], columns=["source", "target", "neighbour"], dtype="str"
    )
    return names.sort_values(list(names), ignore_index=True)


def node_table(columns: Columns, edges: pd.DataFrame) -> pd.DataFrame:
    """Each locus and measure, with its degrees."""
    places = np.unique(columns.variables.node)
    nodes = columns.table.iloc[places].reset_index(drop=True)
    ends = pd.concat([edges["locus"].where(edges["locus"] != "", edges["source"]), edges["target"]])
    supported = (edges["kind"] == "snp-brain") & ~edges["conditional_only"]

    def degree(names: pd.Series) -> pd.Series:
        return nodes["name"].map(names.value_counts()).fillna(0).astype(int)

    return pd.DataFrame(
        {
            "node": nodes["name"],
            "kind": np.where(places < columns.variables.n_snps, "snp", "measure"),
            **nodes[["chromosome", "position"]],
            "degree": degree(ends),
            "snp_brain_degree": degree(ends[np.tile(supported, 2)]),
        }
    )


def feature_table(cohort: Cohort, columns: Columns) -> pd.DataFrame:
    """Every input column, with each analysed SNP's locus and whether a column is ordinal."""
    features, names, n_snps = cohort.features, columns.names, columns.variables.n_snps
    loci = pd.Series(names[columns.variables.node[:n_snps]], index=names[:n_snps])
    analysed = features["kept"] & features["kind"].isin(["snp", "measure"])
    return features.assign(
        locus=features["feature"].where(analysed).map(loci).fillna("").astype("str"),
        ordinal=analysed & features["feature"].isin(names[columns.ordinal]),
    )


def global_table(effects: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Name the SNPs and loci of `global_effects`."""
    snps = effects["snp"].to_numpy()
    place = columns.table.iloc[snps].reset_index(drop=True)
    return pd.DataFrame(
        {
            "locus": columns.table["name"].array.take(columns.variables.node[snps]),
            "snp": place["name"],
            **place[["chromosome", "position"]],
            **effects.drop(columns="snp"),
        }
    )


def qq_table(tests: pd.DataFrame) -> pd.DataFrame:
    """Thinned QQ points of the direct and the marginal tests."""
    series = {"direct": "p_value", "marginal": "marginal_p_value"}
    points = [
        qq_points(-np.log10(tests[column].to_numpy())).assign(series=name)
        for name, column in series.items()
    ]
    return pd.concat(points, ignore_index=True)[["series", "expected", "observed"]]


def means_table(edges: pd.DataFrame, columns: Columns, cohort: Cohort) -> pd.DataFrame:
    """The adjusted measure by genotype, for the strongest links."""
    counted = cohort.genotypes.variants["id"][~cohort.genotypes.continuous]
    links = edges[(edges["kind"] == "snp-brain") & edges["source"].isin(counted)]
    links = links.sort_values("conditional_only", kind="stable").head(_LINKS_DRAWN)
    place = pd.Index(columns.names).get_loc
    return genotype_means(
        (snp, measure, columns.levels[:, place(snp)], columns.variables.scores[place(measure)])
        for snp, measure in zip(links["source"], links["target"], strict=True)
    )
