"""Enrichment in gene sets and brain networks, for a graph, a scan or distance CCA."""

from typing import Any

from genlace.plot import enrichment as drawing
from genlace.report.blocks import Block, Fold, Picture, Section, Text
from genlace.report.panels import whole
from genlace.report.regions import atlas_picture
from genlace.report.tables import table
from genlace.report.wording import percent, sentences
from genlace.results import Result
from genlace.wording import counted

_MOST_OTHERS = 100
_COLUMNS = [
    *("set", "source", "query", "overlap", "size", "signals", "expected"),
    *("p_value", "q_value", "members"),
]


def enrichment_section(result: Result) -> Section:
    if "enrichment" not in result.tables or result.enrichment.empty:
        return Section("Enrichment", [])
    return Section("Enrichment", [*_gene_sets(result), *_networks(result)])


def enrichment_methods(result: Result) -> str:
    if "enrichment" not in result.tables:
        return ""
    headline, tested = result.headline, set(result.enrichment["set_kind"])
    test = (
        "by the hypergeometric test"
        if headline.get("enrichment_null") == "hypergeometric"
        else "against a null that allows for gene length and for genes that share a locus"
    )
    return sentences(
        "gene set" in tested
        and f"Genes were tested for enrichment in {counted(headline['n_gene_sets'], 'gene set')} "
        f"{test}, with the {counted(len(result.genes), 'gene')} that held an analysed SNP as the "
        "background.",
        "network" in tested
        and "Regions were tested for enrichment in brain networks by the hypergeometric test, "
        "with the analysed regions as the background.",
        bool(tested)
        and f"Enrichment is reported at a false discovery rate of "
        f"{percent(headline['enrichment_fdr'])} (Benjamini and Hochberg, 1995).",
    )


def _gene_sets(result: Result) -> list[Block | None]:
    if "n_gene_sets" not in result.headline:
        return [Text("To test the genes for enrichment in pathways, give --genes and --gene-sets.")]
    links = drawing.set_members(result)
    picture = Picture(
        "pathways",
        "Enriched gene sets and their genes",
        f"Each set is joined to those of its genes that were found. At most {drawing.MOST_SETS} "
        "sets are drawn. Sets that share most of their genes are one finding, not several.",
        whole(lambda ax: drawing.pathways(result, ax)),
        drawing.pathways_height(links),
    )
    return [picture if len(links) else None, *_tables(result, "gene set", "genes")]


def _networks(result: Result) -> list[Block | None]:
    if not result.enrichment["set_kind"].eq("network").any():
        return []
    return [*_tables(result, "network", "regions"), atlas_picture(result)]


def _tables(result: Result, kind: str, members: str) -> list[Block | None]:
    rows = result.enrichment[result.enrichment["set_kind"] == kind]
    level = result.headline["enrichment_fdr"]
    found = rows["q_value"] <= level
    titles = {"set": kind.capitalize(), "query": "For", "members": members.capitalize()}
    by_locus = kind == "gene set" and result.headline["enrichment_null"] == "locus"
    sources = list(rows["source"].unique()) if kind == "gene set" else []
    hidden = {"signals": not by_locus, "source": len(sources) < 2}
    columns = [name for name in _COLUMNS if not hidden.get(name)]
    shared: dict[str, Any] = {"file": "enrichment.tsv", "titles": titles, "links": {"set": "url"}}
    enriched = table(
        f"Enriched {kind}s",
        rows[found],
        columns,
        reading=sentences(
            f"Overlap counts the {members} found in the {kind}, out of its size among those "
            "analysed.",
            "Signals counts their separate loci, and Expected is the number that chance gives."
            if by_locus
            else "Expected is the overlap that chance gives.",
            len(sources) == 1 and f"The sets are from {sources[0]}.",
        ),
        **shared,
    )
    others = table("Not enriched", rows[~found], columns, most=_MOST_OTHERS, **shared)
    return [
        enriched or Text(f"No {kind} is enriched at a false discovery rate of {percent(level)}."),
        others and Fold(f"The {kind}s that fell short", [others]),
    ]
