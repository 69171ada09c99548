"""Look up what a result knows of its SNPs and measures."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from genlace.data import Findings
from genlace.data.findings import scan_links
from genlace.prepare.atlas import label_regions

_TEXT = ("chromosome", "locus", "genes", "nearest_gene", "region", "network", "anatomy")


def describe(
    findings: Findings, names: Iterable[str], kinds: Iterable[str] | str, columns: Sequence[str]
) -> pd.DataFrame:
    """These columns of ``features`` for each name, with "" or NaN for what is unknown.

    ``kinds`` says whether a name is that of a SNP, since a measure may have the same one.
    """
    names, features = list(names), findings.tables["features"]
    kinds = [kinds] * len(names) if isinstance(kinds, str) else kinds
    rows = np.flatnonzero(features["feature"].isin(names))[::-1]  # So that the first one stays.
    known = zip(features["feature"].array[rows], features["kind"].array[rows], rows, strict=True)
    row_of = {(name, kind == "snp"): row for name, kind, row in known if kind != "covariate"}
    keys = zip(names, kinds, strict=True)
    found = np.array([row_of.get((name, kind == "snp"), -1) for name, kind in keys], dtype=int)

    def column(name: str) -> pd.Series:
        whole = features[name] if name in features else pd.Series(np.nan, features.index)
        values = pd.Series(whole.array.take(found, allow_fill=True))
        return values.astype("str").fillna("") if name in _TEXT else values

    return pd.DataFrame({name: column(name) for name in columns})


def direct_links(findings: Findings) -> pd.DataFrame:
    """A graph's SNP-brain edges without the conditional-only: ``snp, measure, locus, snps``.

    ``snps`` lists the SNPs that the link may be due to.
    """
    edges = findings.tables["edges"]
    edges = edges[(edges["kind"] == "snp-brain") & ~edges["conditional_only"].isin([True])]
    names = {"source": "snp", "target": "measure", "locus": "locus", "locus_snps": "snps"}
    return edges[list(names)].rename(columns=names).astype("str").reset_index(drop=True)


def weighted_members(findings: Findings, side: str) -> pd.DataFrame:
    """``component, feature, member`` for the features of distance CCA that have a weight.

    A window's members are its SNPs, and a region's its voxels. A gene stands for itself, since
    its SNPs may also lie in others.
    """
    weights = findings.tables["weights"].query("side == @side and weight != 0")
    chosen = weights.merge(findings.tables["members"], on=["side", "feature"])
    if side == "genetic" and "genes" in findings.tables:
        is_gene = chosen["feature"].isin(findings.tables["genes"]["gene"])
        chosen["member"] = chosen["member"].mask(is_gene, chosen["feature"])
    return chosen[["component", "feature", "member"]].drop_duplicates(ignore_index=True)


def analysed(findings: Findings, kind: str) -> pd.DataFrame:
    """The rows of ``features`` for the SNPs or measures that were kept."""
    features = findings.tables["features"]
    return features[features["kept"] & (features["kind"] == kind)]


def split_names(lists: pd.Series) -> pd.Series:
    """One row for each name in comma-separated lists, under the index of its list."""
    return lists[lists != ""].str.split(",").explode().astype("str")


def with_regions(features: pd.DataFrame, regions: pd.DataFrame | None = None) -> pd.DataFrame:
    """``features`` with where each measure is. ``regions`` has a row for each measure, in order."""
    measures = features["feature"][features["kind"] == "measure"]
    regions = (label_regions(measures) if regions is None else regions).set_axis(measures.index)
    text = dict.fromkeys(["region", "network", "anatomy"], "")
    return features.assign(**regions.reindex(features.index).fillna(text))


def region_values(findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The analysed regions by name, and their ``degree`` or their weights in each component."""
    measures = analysed(findings, "measure")
    regions = measures.set_index("feature")
    if findings.kind == "dcca":
        weights = findings.tables["weights"].query("side == 'brain'")
        values = weights.pivot(index="feature", columns="component", values="weight")
        values = values.add_prefix("weights_component_")
        if not values.index.isin(regions.index).all():
            regions = measures.drop_duplicates("region").set_index("region")
    else:
        links = direct_links(findings) if findings.kind == "graph" else scan_links(findings)
        values = links.groupby("measure")["locus"].nunique().to_frame("degree")
    return regions, values.reindex(regions.index).fillna(0)
