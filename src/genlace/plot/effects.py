"""The size of single links: by genotype, by group, and in a second cohort."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from genlace.interpret.features import describe
from genlace.plot import style
from genlace.plot.source import Source, findings_of, rows_with, snp_label

MOST_COMPARED = 10


def genotype_effect(
    result: Source, ax: Axes | None = None, *, snp: str | None = None, measure: str | None = None
) -> Axes:
    """Draw a measure's adjusted mean for each genotype, with 95% intervals.

    A genotype that fewer than five subjects have is left out.

    Parameters
    ----------
    result
        A graph or scan result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    snp, measure
        One of the links in ``genotype_means.tsv``. The default is the strongest.
    """
    findings = findings_of(result, "graph", "scan", table="genotype_means")
    ax = style.axes_or_new(ax, 2.6, 2.3)
    groups = findings.tables["genotype_means"]
    if groups.empty:
        return style.nothing(ax, "No link was found")
    for column, name in (("snp", snp), ("measure", measure)):
        groups = rows_with(groups, **{column: name or groups[column].iloc[0]})
    mean = groups["mean"].to_numpy()
    colour = style.NEGATIVE if mean[-1] < mean[0] else style.POSITIVE
    style.means(ax, groups["genotype"], mean, groups["standard_error"], colour)

    first = groups.head(1)
    about = describe(findings, first["snp"], "snp", ["counted_allele", "other_allele", "genes"])
    counted, other, genes = about.iloc[0].fillna("")
    names = [
        (counted * copies + other * (2 - copies) if len(counted) == len(other) == 1 else copies)
        for copies in groups["genotype"]
    ]
    style.chart(ax, ylabel=style.shorten(first["measure"].iloc[0], 34), ticks=4)
    ax.yaxis.label.set_fontsize("small")
    labels = (f"{name}\nn = {n:,}" for name, n in zip(names, groups["n"], strict=True))
    style.name_ticks(ax, "x", groups["genotype"], labels)
    ax.set_xlim(-0.5, 2.5)
    style.title(ax, style.shorten(snp_label(first["snp"].iloc[0], genes), 30))
    return ax


def group_effects(result: Source, ax: Axes | None = None, *, most: int = MOST_COMPARED) -> Axes:
    """Draw the slope of SNP-brain links in each group, with 95% intervals.

    Parameters
    ----------
    result
        A graph result with groups, or such a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    most
        Draw this many links: those with the most evidence of a difference.
    """
    findings = findings_of(result, "graph", table="groups")
    links = findings.tables["edges"].query("kind == 'snp-brain'").dropna(subset="group_p_value")
    links = links.nsmallest(most, "group_p_value")[["source", "target", "kind"]]
    ax = style.axes_or_new(ax, 6, 1 + 0.25 * len(links))
    if links.empty:
        return style.nothing(ax, "No SNP-brain link was compared")
    slopes = links.assign(row=np.arange(len(links))).merge(findings.tables["groups"])
    groups, entries = slopes.groupby("group", sort=False), {}
    for index, (name, own) in enumerate(groups):
        colour, marker = (look[index % len(look)] for look in (style.SERIES, style.MARKERS))
        y = own["row"] + 0.6 * ((index + 0.5) / len(groups) - 0.5)
        ax.hlines(y, own["ci_low"], own["ci_high"], colors=colour, linewidths=0.9)
        ax.scatter(own["slope"], y, 14, colour, marker=marker, linewidths=0)
        entries[style.shorten(name)] = style.dot(colour, 20, marker)
    ax.axvline(0, color=style.SOFT, linewidth=0.6, zorder=0)
    style.chart(ax, "Slope, in standard deviations")
    names = links["source"].map(style.shorten) + " and " + links["target"].map(style.shorten)
    style.name_ticks(ax, "y", range(len(links)), names)
    ax.set_ylim(len(links) - 0.5, -0.5)
    style.legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def replication(result: Source, ax: Axes | None = None) -> Axes:
    """Draw each link's correlation in the second cohort against that in the first.

    Parameters
    ----------
    result
        A replicate result.
    ax
        Where to draw. The default is a new figure.
    """
    findings = findings_of(result, "replicate")
    ax = style.axes_or_new(ax, 4, 3.6)
    links = findings.tables["replication"].dropna(subset=["discovery_correlation", "correlation"])
    if links.empty:
        return style.nothing(ax, "Nothing could be tested")
    entries = {}
    for name, held, colour, fill in (
        ("Not replicated", False, style.MUTED, "white"),
        ("Replicated", True, style.MAIN, style.MAIN),
    ):
        own = links[links["replicated"] == held]
        x = own["discovery_correlation"]
        look: dict[str, Any] = {"rasterized": len(own) > 1_000}
        if "ci_low" in own:
            ax.vlines(x, own["ci_low"], own["ci_high"], colors=colour, lw=0.6, alpha=0.5, **look)
        ax.scatter(x, own["correlation"], 16, fill, edgecolors=colour, lw=0.7, zorder=3, **look)
        entries[f"{name} ({len(own):,})"] = style.dot(
            colour, 16, markerfacecolor=fill, markeredgewidth=0.7
        )
    ax.update_datalim([(0, 0)])
    ax.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.6, linestyle=(0, (4, 3)))
    ax.axhline(0, color=style.SOFT, linewidth=0.6, zorder=0)
    style.chart(ax, "Correlation in the first cohort", "Correlation in the second cohort")
    style.legend(ax, dict(reversed(entries.items())), loc="upper left")
    return ax
