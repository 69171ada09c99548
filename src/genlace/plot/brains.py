"""Regions and their links on a glass brain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from genlace.data import Findings
from genlace.interpret.features import describe, region_values
from genlace.plot import glass, style
from genlace.plot.source import Source, findings_of, rows_with, snp_brain_edges, snp_labels
from genlace.prepare.atlas import COORDINATES

MOST_HUBS = 12
MOST_NETWORKS = 24
MOST_CONNECTIONS = 400

_LARGEST_AREA = 120
_ROOMY = 25
_MNI_BOX = [-90, -126, -72], [90, 90, 108]
_UNPLACED = "No region has MNI coordinates"


def brain(result: Source, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """Draw the regions that were found, from the side, from behind and from above.

    A region's size shows its number of loci or, for distance CCA, its weight.

    Parameters
    ----------
    result
        A graph, scan or dcca result, or a fitted estimator.
    ax
        Where to draw. The default is a new figure.
    component
        Which component of distance CCA.
    """
    findings = findings_of(result, "graph", "scan", "dcca")
    ax = style.axes_or_new(ax, 7.2, 2.9)
    regions = found_regions(findings, component).dropna(subset=COORDINATES)
    if regions.empty:
        return style.nothing(ax, _UNPLACED)
    views = glass.three_views(ax)
    found = regions[regions["value"] != 0].sort_values(["hub", "value"], ascending=[True, False])
    _scatter(ax, views, regions, 2, style.SOFT, linewidths=0)
    if found.empty:
        return ax
    sizes = found["value"].abs()
    largest = max(sizes.max(), 0 if findings.kind == "dcca" else 3)
    areas = _LARGEST_AREA * min(1, (_ROOMY / len(found)) ** 0.5) * (0.12 + 0.88 * sizes / largest)
    colours = np.where(found["hub"], style.HIGHLIGHT, style.MAIN).tolist()
    _scatter(ax, views, found, areas, colours, edgecolors="white", linewidths=0.5)

    entries = {"Not found": style.dot(style.SOFT, 3)} if len(found) < len(regions) else {}
    for size, area in {sizes.min(): areas.min(), sizes.max(): areas.max()}.items():
        loci = "1 locus" if size == 1 else f"{size:,.0f} loci"
        name = f"Weight {size:.2g}" if findings.kind == "dcca" else loci
        entries[name] = style.dot(style.MAIN, area)
    if found["hub"].any():
        entries["Hub"] = style.dot(style.HIGHLIGHT, 45)
    style.legend(ax, entries, below=True)
    return ax


def hubs(result: Source, ax: Axes | None = None, *, snps: Sequence[str] | None = None) -> Axes:
    """Draw, for each hub SNP, the regions that it is linked to, coloured by sign.

    Parameters
    ----------
    result
        A graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    snps
        SNPs that have links. The default is the twelve hubs with the most.
    """
    findings = findings_of(result, "graph")
    if snps is None:
        snps = findings.tables["hubs"].query("kind == 'snp'")["lead_snp"].head(MOST_HUBS).tolist()
    columns, height = tile_grid(len(snps))
    ax = style.axes_or_new(ax, 7.2, height + 0.25)
    if not snps:
        return style.nothing(ax, "No SNP is a hub")
    links = snp_brain_edges(findings)
    links = links[~links["conditional_only"].isin([True])].reset_index(drop=True)
    places = _within_the_brain(describe(findings, links["target"], "measure", COORDINATES))
    links = links[["node", "partial_correlation"]].join(places).rename(columns={"node": "snp"})
    titles = [style.shorten(name) for name in snp_labels(findings, pd.Index(snps))]
    for snp, views in zip(snps, glass.tiles(ax, titles, columns), strict=True):
        own = rows_with(links, snp=snp)
        for colour, marker, rows in (
            (style.POSITIVE, "o", own["partial_correlation"] >= 0),
            (style.NEGATIVE, "s", own["partial_correlation"] < 0),
        ):
            edges = {"edgecolors": "white", "linewidths": 0.3}
            _scatter(ax, views, own[rows], 64 / columns, colour, marker=marker, **edges)
    entries = {
        "Higher with the counted allele": style.dot(style.POSITIVE),
        "Lower with the counted allele": style.dot(style.NEGATIVE, marker="s"),
    }
    style.legend(ax, entries, below=True)
    return ax


def networks(result: Source, ax: Axes | None = None) -> Axes:
    """Draw the regions of each brain network that was analysed.

    Parameters
    ----------
    result
        A graph, scan, dcca or connectivity result, or a fitted estimator.
    ax
        Where to draw. The default is a new figure.
    """
    members = placed_networks(findings_of(result, "graph", "scan", "dcca", "connectivity"))
    columns, height = tile_grid(len(members))
    ax = style.axes_or_new(ax, 7.2, height)
    if not members:
        return style.nothing(ax, "No region has both coordinates and a network")
    titles = [f"{style.shorten(name)} ({len(rows):,})" for name, rows in members.items()]
    points = [
        view.project(rows[COORDINATES].to_numpy())
        for rows, views in zip(members.values(), glass.tiles(ax, titles, columns), strict=True)
        for view in views
    ]
    x, y = np.concatenate(points).T
    ax.scatter(x, y, 28 / columns, style.MAIN, linewidths=0)
    return ax


def connectome(result: Source, ax: Axes | None = None, *, most: int = MOST_CONNECTIONS) -> Axes:
    """Draw the direct links between brain regions on a glass brain.

    Parameters
    ----------
    result
        A graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    most
        Draw this many of the strongest links.
    """
    findings = findings_of(result, "graph")
    ax = style.axes_or_new(ax, 7.2, 2.9)
    regions = found_regions(findings).dropna(subset=COORDINATES)
    if regions.empty:
        return style.nothing(ax, _UNPLACED)
    edges = findings.tables["edges"].query("kind == 'brain-brain'")
    edges = edges[edges["source"].isin(regions.index) & edges["target"].isin(regions.index)]
    strength = edges["partial_correlation"].abs().nlargest(most).iloc[::-1]
    edges, strength = edges.loc[strength.index], strength.to_numpy() / strength.max()
    ends = np.stack([regions.loc[edges[end], COORDINATES] for end in ("source", "target")], axis=1)
    views = glass.three_views(ax)
    for view in views:
        lines = LineCollection(
            list(view.project(ends)),
            colors=style.sign_colours(edges["partial_correlation"]),
            linewidths=0.15 + 1.1 * strength**2,
            alpha=0.65,
            zorder=2,
        )
        ax.add_collection(lines, autolim=False)
    _scatter(ax, views, regions, 3, style.INK, linewidths=0)
    entries = {"Positive": style.stroke(style.POSITIVE), "Negative": style.stroke(style.NEGATIVE)}
    style.legend(ax, entries, below=True)
    return ax


def found_regions(findings: Findings, component: int = 1) -> pd.DataFrame:
    """Every region by name, with its ``value`` (loci or weight) and whether it is a ``hub``."""
    regions, values = region_values(findings)
    name = f"weights_component_{component}" if findings.kind == "dcca" else "degree"
    if findings.kind == "dcca":
        rows_with(findings.tables["components"], component=component)
    marked = findings.tables.get("hubs")
    is_hub = marked is not None and regions.index.isin(marked["node"][marked["kind"] == "measure"])
    return _within_the_brain(regions).assign(value=values.get(name, 0.0), hub=is_hub)


def placed_networks(findings: Findings) -> dict[str, pd.DataFrame]:
    """The analysed regions that have coordinates, by network, for the largest networks."""
    features = findings.tables["features"]
    regions = features[features["kept"]].reindex(columns=["network", *COORDINATES])
    regions = _within_the_brain(regions).dropna()
    regions = regions[regions["network"] != ""].drop_duplicates()
    largest = regions["network"].value_counts().index[:MOST_NETWORKS]
    return {name: regions[regions["network"] == name] for name in largest}


def tile_grid(count: int) -> tuple[int, float]:
    """How many small brains go across a page, and how many inches tall all of them are."""
    columns = 5 if count > MOST_HUBS else min(max(count, 2), 4)
    return columns, -(-max(count, 1) // columns) * 4.6 / columns


def _within_the_brain(regions: pd.DataFrame) -> pd.DataFrame:
    """Blank the coordinates of another space, which would land in the neighbouring view."""
    places, (low, high) = regions[COORDINATES], _MNI_BOX
    inside = ((places >= low) & (places <= high)).all(axis=1)
    return regions.assign(**places.where(inside, axis=0))


def _scatter(
    ax: Axes,
    views: Sequence[glass.View],
    regions: pd.DataFrame,
    areas: float | pd.Series,
    colours: str | list[str],
    **look: Any,
) -> None:
    points = np.concatenate([view.project(regions[COORDINATES].to_numpy()) for view in views])
    sizes = np.tile(areas, len(views)) if isinstance(areas, pd.Series) else areas
    colours = colours if isinstance(colours, str) else colours * len(views)
    ax.scatter(
        points[:, 0], points[:, 1], sizes, colours, zorder=3, rasterized=len(points) > 5_000, **look
    )
