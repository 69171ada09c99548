"""The links of a graph: between SNPs and regions, and within either."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from genlace.data import Findings
from genlace.interpret.features import describe
from genlace.plot import bipartite, style
from genlace.plot.heatmaps import colour_key
from genlace.plot.source import Source, findings_of, snp_brain_edges, snp_labels

type Within = Literal["brain-brain", "snp-snp"]

MOST_LINKS = 200
_MOST_NAMED_CELLS = 40


def network(result: Source, ax: Axes | None = None, *, most: int = MOST_LINKS) -> Axes:
    """Draw the SNP-brain links, with regions grouped by network.

    Colour is the sign and width the strength. Hubs are highlighted, and conditional-only links
    are dashed. A long column names only the nodes with the most links.

    Parameters
    ----------
    result
        A graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    most
        Draw this many links: those of hubs, and then the strongest.
    """
    findings = findings_of(result, "graph")
    links = drawn_links(findings, most)
    ax = style.axes_or_new(ax, 7.2, network_height(links))
    if links.empty:
        return style.nothing(ax, "No SNP-brain link was found")
    regions = _arranged_regions(findings, links)
    snps = bipartite.arrange(bipartite.facing(links, "node", "target", regions))
    snps["label"] = [style.shorten(name, 34) for name in snp_labels(findings, snps.index)]
    snps["hub"] = links.groupby("node")["snp_hub"].any()
    regions["hub"] = links.groupby("target")["region_hub"].any()

    grouped = regions["network"].ne("").any()
    left, right = (bipartite.room_for(nodes["label"][nodes["named"]]) for nodes in (snps, regions))
    brackets = 0.98 - bipartite.room_for(regions["network"].map(style.shorten)) if grouped else 1.0
    span = (left + 0.02, brackets - right - 0.02)
    strength = links["partial_correlation"].abs() / links["partial_correlation"].abs().max()
    crowding = min(1, (60 / len(links)) ** 0.4)
    conditional = links["conditional_only"].isin([True])
    for rows, dashes in ((conditional, (0, (2, 2))), (~conditional, "solid")):
        own = links[rows]
        bipartite.join(
            ax,
            span,
            own["node"].map(snps["y"]),
            own["target"].map(regions["y"]),
            edgecolors=style.sign_colours(own["partial_correlation"]),
            linewidths=crowding * (0.4 + 1.5 * strength[rows].to_numpy()) if len(own) else 1,
            linestyles=dashes,
            alpha=0.35 + 0.4 * crowding,
        )
    bipartite.column(ax, span[0], snps, "SNP", left=True, marker="s")
    bipartite.column(ax, span[1], regions, "Measure", left=False)
    if grouped:
        _bracket_networks(ax, brackets, regions)

    entries = {
        "Higher with the counted allele": style.stroke(style.POSITIVE),
        "Lower": style.stroke(style.NEGATIVE),
    }
    if conditional.any():
        entries["Conditional only"] = style.stroke(style.MUTED, linestyle=(0, (2, 2)))
    if snps["hub"].any() or regions["hub"].any():
        entries["Hub"] = style.dot(style.HIGHLIGHT, 35)
    style.legend(ax, entries, below=True)
    return ax


def edge_matrix(
    result: Source,
    ax: Axes | None = None,
    *,
    kind: Within = "brain-brain",
) -> Axes:
    """Draw the links among measures, by network, or among SNPs, by chromosome, as a matrix.

    Parameters
    ----------
    result
        A graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    kind
        Which links. Only nodes that have one are shown.
    """
    findings = findings_of(result, "graph")
    ax = style.axes_or_new(ax, 5.4, 5)
    edges = findings.tables["edges"][findings.tables["edges"]["kind"] == kind]
    if edges.empty:
        return style.nothing(ax, f"No {kind} link was found")
    features = findings.tables["features"]
    own = features["kind"].eq("snp") == (kind == "snp-snp")
    linked = features["feature"].isin(pd.concat([edges["source"], edges["target"]]))
    nodes = features[own & linked].drop_duplicates("feature")
    groups = nodes["chromosome" if kind == "snp-snp" else "network"].fillna("")
    order = np.argsort(groups.factorize()[0], kind="stable")
    names, groups = pd.Index(nodes["feature"].iloc[order]), groups.iloc[order]

    ends = [names.get_indexer(edges[end]) for end in ("source", "target")]
    size, reach = len(names), edges["partial_correlation"].abs().max()
    cells = ax.scatter(
        np.minimum(*ends),
        np.maximum(*ends),
        np.clip((230 / size) ** 2, 2, 200),
        edges["partial_correlation"],
        marker="s",
        cmap=style.SIGNED,
        norm=Normalize(-reach, reach),
        linewidths=0,
        rasterized=len(edges) > 1_000,
    )
    starts = np.flatnonzero(groups.ne(groups.shift()))
    stops = np.append(starts[1:], size)
    rules: dict[str, Any] = {"colors": style.FAINT, "linewidths": 0.5, "zorder": 0}
    ax.hlines(stops[:-1] - 0.5, -0.5, stops[:-1] - 0.5, **rules)
    ax.vlines(stops[:-1] - 0.5, stops[:-1] - 0.5, size - 0.5, **rules)
    ax.plot([-0.5, size - 0.5], [-0.5, size - 0.5], color=style.SOFT, linewidth=0.5)
    if size <= _MOST_NAMED_CELLS:
        places, labels = np.arange(size) * 1.0, list(names)
        guides: dict[str, Any] = {**rules, "colors": style.SOFT, "linestyles": "dotted"}
        ax.hlines(places, -0.5, places, **guides)
        ax.vlines(places, places, size - 0.5, **guides)
    else:
        roomy = (stops - starts > size / 45) & groups.iloc[starts].ne("").to_numpy()
        places, labels = ((starts + stops - 1) / 2)[roomy], list(groups.iloc[starts][roomy])
    what = "Measures" if kind == "brain-brain" else "SNPs"
    by = " by chromosome" if kind == "snp-snp" and labels and size > _MOST_NAMED_CELLS else ""
    style.chart(ax, f"{what} with a link ({size:,}){by}")
    labels = [style.shorten(label, 24) for label in labels]
    style.name_ticks(ax, "x", places, labels, **({} if by else style.SLANTED))
    style.name_ticks(ax, "y", places, labels)
    ax.set(aspect="equal", xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    colour_key(ax, cells, "Partial correlation")
    return ax


def penalty_path(result: Source, ax: Axes | None = None) -> Axes:
    """Draw the information criterion against the size of the penalised graph, and the choice.

    Parameters
    ----------
    result
        A graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    """
    findings = findings_of(result, "graph", table="path")
    ax = style.axes_or_new(ax, height=2.4)
    criterion = "ebic" if findings.headline["selection"] == "ebic" else "hbic"
    path = findings.tables["path"].sort_values("penalty")
    ax.plot(path["edges"], path[criterion], "o-", color=style.MAIN, markersize=2.5, linewidth=0.8)
    for row in path[path["chosen"]].itertuples():
        ax.scatter(row.edges, getattr(row, criterion), 50, style.HIGHLIGHT, linewidths=0, zorder=3)
        style.title(ax, f"Chosen: penalty {row.penalty:.3g}, {row.edges:,} links")
    return style.chart(ax, "Links in the graph", criterion.upper(), ticks=4)


def drawn_links(findings: Findings, most: int = MOST_LINKS) -> pd.DataFrame:
    """The SNP-brain edges that `network` draws, with the foremost last."""
    links = snp_brain_edges(findings)
    hubs = findings.tables["hubs"]
    links["snp_hub"] = links["node"].isin(hubs["lead_snp"])
    links["region_hub"] = links["target"].isin(hubs["node"][hubs["kind"] == "measure"])
    priority = links["partial_correlation"].abs() + 2 * (links["snp_hub"] | links["region_hub"])
    return links.loc[priority.nlargest(most).index[::-1]]


def is_crowded(links: pd.DataFrame) -> bool:
    return bool(links[["node", "target"]].nunique().max() > bipartite.MOST_NAMES)


def network_height(links: pd.DataFrame) -> float:
    return bipartite.height_for(links["node"].nunique(), round(1.2 * links["target"].nunique()))


def _arranged_regions(findings: Findings, links: pd.DataFrame) -> pd.DataFrame:
    """By network, and within one by their best-connected SNP, which keeps crossings few."""
    ranks = links["node"].value_counts().rank(method="first", ascending=False)
    regions = links["node"].map(ranks).groupby(links["target"]).agg(degree="size", partner="min")
    regions["network"] = describe(findings, regions.index, "measure", ["network"])["network"].array
    regions["place"] = regions.groupby("network")["partner"].transform("median")
    regions = regions.sort_values(["place", "network", "partner"], kind="stable")
    arranged = bipartite.arrange(regions["degree"], regions["network"])
    return arranged.assign(
        network=regions["network"], label=[style.shorten(name, 36) for name in regions.index]
    )


def _bracket_networks(ax: Axes, x: float, regions: pd.DataFrame) -> None:
    spans = regions[regions["network"] != ""].groupby("network", sort=False)["y"]
    tops, bottoms = spans.min(), spans.max()
    margin = 0.3 / len(regions) if len(regions) <= bipartite.MOST_NAMES else 0.002
    ax.vlines([x] * len(tops), tops - margin, bottoms + margin, colors=style.SOFT, linewidths=1.2)
    last = -1.0
    for name, middle in ((tops + bottoms) / 2).items():
        if middle - last > 0.85 / bipartite.MOST_NAMES:
            style.write(ax, x + 0.01, middle, style.shorten(name), color=style.MUTED)
            last = middle
