"""Add hubs and enrichment to what an analysis found, and say them in words."""

from dataclasses import replace

import pandas as pd

from genlace.data import Findings
from genlace.interpret.enrichment import enrich_gene_sets, enrich_networks
from genlace.interpret.features import with_regions
from genlace.interpret.hubs import hub_table
from genlace.wording import first_few

INTERPRETED = ("graph", "dcca", "scan")
_NAMES_SHOWN = 3


def add_biology[F: Findings](
    findings: F, gene_sets: pd.DataFrame | None = None, *, paper: bool | None = None
) -> F:
    """The findings with ``hubs``, ``enrichment`` and a headline sentence on each.

    Without ``gene_sets``, the rows of an earlier test of gene sets are kept. ``paper`` asks for
    the published rules, which by default follow the fit's own preset.
    """
    if findings.kind not in INTERPRETED:
        return findings
    findings = replace(findings, tables=dict(findings.tables), headline=dict(findings.headline))
    tables, headline, sentences = findings.tables, findings.headline, []
    paper = headline.get("preset") == "paper" if paper is None else paper
    if "region" not in tables["features"]:
        tables["features"] = with_regions(tables["features"])
    if findings.kind == "graph":
        headline["hub_rule"] = "paper" if paper else "loci"
        tables["hubs"] = hubs = hub_table(findings, paper=paper)
        headline["n_hub_regions"] = int((hubs["kind"] == "measure").sum())
        headline["n_hub_snps"] = int((hubs["kind"] == "snp").sum())
        if "nodes" in tables:
            tables["nodes"] = _mark_hubs(tables["nodes"], hubs)
        sentences += _describe_hubs(hubs)

    parts = [enrich_networks(findings, paper=paper)]
    if gene_sets is not None:
        parts.append(enrich_gene_sets(findings, gene_sets, paper=paper))
        headline["enrichment_null"] = "hypergeometric" if paper else "locus"
        headline["n_gene_sets"] = len(gene_sets.drop_duplicates(["source", "set"]))
        named = gene_sets["member"].str.upper()
        headline["n_genes_in_sets"] = int(tables["genes"]["gene"].str.upper().isin(named).sum())
    elif "enrichment" in tables:
        parts.append(tables["enrichment"].query("set_kind == 'gene set'"))
    tables["enrichment"] = enrichment = pd.concat(parts, ignore_index=True)
    headline["enrichment_fdr"] = level = (
        headline.get("enrichment_fdr") or headline.get("fdr") or 0.05
    )
    headline["n_enriched"] = int((enrichment["q_value"] <= level).sum())
    headline["biology"] = " ".join([*sentences, *_describe_enrichment(enrichment, level)])
    return findings


def _mark_hubs(nodes: pd.DataFrame, hubs: pd.DataFrame) -> pd.DataFrame:
    def keys(table: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([table["node"], table["kind"] == "snp"])

    return nodes.assign(hub=keys(nodes).isin(keys(hubs)))


def _describe_hubs(hubs: pd.DataFrame) -> list[str]:
    sentences = []
    sides = ("measure", "region", "node", "network"), ("snp", "SNP", "lead_snp", "genes")
    for kind, noun, name, detail in sides:
        own = hubs[hubs["kind"] == kind]
        names = [
            f"{node} ({about})" if about else node
            for node, about in zip(own[name], own[detail], strict=True)
        ]
        if names:
            sentences.append(
                f"Hub {noun}{'s' * (len(names) > 1)}: {first_few(names, _NAMES_SHOWN)}."
            )
    return sentences


def _describe_enrichment(enrichment: pd.DataFrame, level: float) -> list[str]:
    sentences = []
    for kind, rows in enrichment.groupby("set_kind", sort=False):
        found = rows[rows["q_value"] <= level].groupby("set", sort=False)["query"].first()
        names = [f"{name} (for {query})" for name, query in found.items()]
        if names:
            sentences.append(
                f"Enriched {kind}{'s' * (len(names) > 1)}: {first_few(names, _NAMES_SHOWN)}."
            )
        else:
            sentences.append(f"No {kind} is enriched.")
    return sentences
