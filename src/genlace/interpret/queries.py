"""The lists of genes and of regions that each kind of result asks about."""

from dataclasses import dataclass

import pandas as pd

from genlace.data import Findings
from genlace.data.findings import scan_links
from genlace.interpret.features import (
    describe,
    direct_links,
    split_names,
    weighted_members,
)


@dataclass(frozen=True, eq=False)
class Query:
    """A list to test for enrichment."""

    name: str
    kind: str
    members: pd.Series
    """The locus that brought each gene in, indexed by gene, or anything indexed by region."""


def gene_queries(findings: Findings) -> list[Query]:
    """The genes of each hub region, of all links, of each component, or of a scan's loci."""
    match findings.kind:
        case "graph":
            links = direct_links(findings)
            snps = split_names(links["snps"])
            hubs = findings.tables["hubs"].query("kind == 'measure'")["node"]
            linked = {hub: snps[links["measure"].loc[snps.index] == hub] for hub in hubs}
            return [
                *(
                    Query(hub, "hub region", _genes_of(findings, own, links["locus"]))
                    for hub, own in linked.items()
                ),
                Query("all links", "all links", _genes_of(findings, snps, links["locus"])),
            ]
        case "dcca":
            return [
                Query(name, "component", _chosen_genes(findings, chosen))
                for name, chosen in _components(findings, "genetic").items()
            ]
        case "scan":
            hits = scan_links(findings).drop_duplicates("snp", ignore_index=True)
            return [Query("all hits", "all hits", _genes_of(findings, hits["snp"], hits["locus"]))]
    return []


def region_queries(findings: Findings) -> list[Query]:
    """The regions of each hub SNP, or of each component."""
    if findings.kind == "graph":
        hubs = findings.tables["hubs"].query("kind == 'snp'")
        links = direct_links(findings)
        lists = {
            hub.lead_snp: links["measure"][links["locus"] == hub.node] for hub in hubs.itertuples()
        }
    elif findings.kind == "dcca":
        lists = {name: rows["member"] for name, rows in _components(findings, "brain").items()}
    else:
        return []
    kind = "hub SNP" if findings.kind == "graph" else "component"
    return [Query(name, kind, _regions_of(findings, measures)) for name, measures in lists.items()]


def _components(findings: Findings, side: str) -> dict[str, pd.DataFrame]:
    chosen = weighted_members(findings, side)
    return {f"component {number}": rows for number, rows in chosen.groupby("component")}


def _genes_of(findings: Findings, snps: pd.Series, loci: pd.Series) -> pd.Series:
    """The locus of each gene that holds one of ``snps``, whose index points into ``loci``."""
    genes = split_names(describe(findings, snps, "snp", ["genes"])["genes"])
    return pd.Series(loci.loc[snps.index[genes.index]].to_numpy(), index=genes.to_numpy())


def _chosen_genes(findings: Findings, chosen: pd.DataFrame) -> pd.Series:
    """The feature that brought each gene in: itself, or a SNP or window that lies in it."""
    members = chosen["member"]
    genes = members[members.isin(findings.tables["genes"]["gene"])]
    snps = members.drop(genes.index)
    return pd.concat([genes.set_axis(genes), _genes_of(findings, snps, chosen["feature"])])


def _regions_of(findings: Findings, measures: pd.Series) -> pd.Series:
    regions = describe(findings, measures, "measure", ["region"])["region"]
    return pd.Series(0, index=regions.unique())
