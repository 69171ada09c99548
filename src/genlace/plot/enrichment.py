"""Enriched gene sets, with the genes that made them so."""

import pandas as pd
from matplotlib.axes import Axes

from genlace.data import Findings
from genlace.interpret.features import split_names
from genlace.plot import bipartite, style
from genlace.plot.source import Source, findings_of

MOST_SETS = 12


def pathways(result: Source, ax: Axes | None = None, *, most: int = MOST_SETS) -> Axes:
    """Draw each enriched gene set, joined to those of its genes that the analysis found.

    Parameters
    ----------
    result
        A graph, scan or dcca result that was given gene sets.
    ax
        Where to draw. The default is a new figure.
    most
        Draw this many of the most enriched sets.
    """
    findings = findings_of(result, "graph", "scan", "dcca", table="enrichment")
    links = set_members(findings, most)
    ax = style.axes_or_new(ax, 7.2, pathways_height(links))
    if links.empty:
        return style.nothing(ax, "No gene set is enriched")
    by_set = links.groupby("set", sort=False)
    sets = bipartite.arrange(by_set.size()).assign(hub=False)
    sets["label"] = [
        f"{style.wrap(name, 58)}\nq = {q:.2g}" for name, q in by_set["q_value"].min().items()
    ]
    genes = bipartite.arrange(bipartite.facing(links, "gene", "set", sets))
    genes = genes.assign(label=genes.index.map(style.shorten), hub=False)
    left, right = (bipartite.room_for(nodes["label"]) for nodes in (genes, sets))
    middle = (1 + left - right) / 2
    span = (middle - 0.15, middle + 0.15)
    ends = links["gene"].map(genes["y"]), links["set"].map(sets["y"])
    bipartite.join(ax, span, *ends, edgecolors=style.SOFT, linewidths=0.9)
    bipartite.column(ax, span[0], genes, "Gene", left=True)
    bipartite.column(ax, span[1], sets, "Gene set", left=False, marker="D")
    return ax


def set_members(findings: Findings, most: int = MOST_SETS) -> pd.DataFrame:
    """A row of ``set, gene, q_value`` for each gene found in the most enriched sets."""
    rows = findings.tables["enrichment"].query("set_kind == 'gene set'")
    rows = rows[rows["q_value"] <= findings.headline["enrichment_fdr"]].sort_values("q_value")
    rows = rows[rows["set"].isin(rows["set"].unique()[:most])]
    genes = split_names(rows["members"]).rename("gene")
    links = rows[["set", "q_value"]].join(genes).drop_duplicates(["set", "gene"])
    return links.reset_index(drop=True)


def pathways_height(links: pd.DataFrame) -> float:
    return bipartite.height_for(links["gene"].nunique(), 3 * links["set"].nunique()) - 0.3
