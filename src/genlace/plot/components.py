"""The components of distance CCA: weights, significance and the shape of the dependence."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from genlace.plot import style
from genlace.plot.source import Source, findings_of, rows_with

type Side = Literal["genetic", "brain"]

MOST_WEIGHTS = 30
_UNCLAIMED = "Not significant, so no feature is claimed"


def weights(
    result: Source,
    ax: Axes | None = None,
    *,
    side: Side = "genetic",
    component: int = 1,
    most: int = MOST_WEIGHTS,
) -> Axes:
    """Draw the largest weights of one side. The solid share of a bar is the feature's stability.

    Parameters
    ----------
    result
        A dcca result, or a fitted `DistanceCCA`.
    ax
        Where to draw. The default is a new figure.
    side
        ``"genetic"`` or ``"brain"``.
    component
        Which component, from 1.
    most
        Draw this many features.
    """
    findings = findings_of(result, "dcca")
    rows = rows_with(findings.tables["weights"], component=component, side=side)
    chosen = rows[rows["weight"] != 0]
    shown = chosen.loc[chosen["weight"].abs().nlargest(most).index]
    ax = style.axes_or_new(ax, height=weights_height(len(shown)))
    if shown.empty:
        return style.nothing(ax, _UNCLAIMED)
    places = np.arange(len(shown))
    solid = shown["weight"] * shown["stability"].fillna(1)
    for lengths, colour in ((shown["weight"], style.SOFT), (solid, style.MAIN)):
        ax.hlines(places, 0, lengths, colors=colour, linewidths=5.5)
    style.chart(ax, "Weight", ticks=4)
    style.name_ticks(ax, "y", places, (style.shorten(name) for name in shown["feature"]))
    ax.set(ylim=(len(shown) - 0.3, -0.7), xlim=(min(0, 1.05 * shown["weight"].min()), None))
    ax.spines["left"].set_visible(False)
    largest = f", the largest {len(shown)}" if len(shown) < len(chosen) else ""
    style.title(ax, f"{side.capitalize()} side: {len(chosen):,} of {len(rows):,}{largest}")
    return ax


def weights_height(count: int) -> float:
    return 0.8 + 0.125 * min(max(count, 4), MOST_WEIGHTS)


def null_distribution(
    result: Source,
    ax: Axes | None = None,
    *,
    method: Literal["distance", "linear"] | None = None,
    component: int = 1,
) -> Axes:
    """Draw the test statistics that permuted subjects give, and those observed in each split.

    Parameters
    ----------
    result
        A dcca result, or a fitted `DistanceCCA`.
    ax
        Where to draw. The default is a new figure.
    method
        ``"distance"`` or ``"linear"``. The default is the one that was fitted.
    component
        Which component, from 1.
    """
    findings = findings_of(result, "dcca", table="null")
    method = method or findings.headline["method"]
    bins = rows_with(findings.tables["null"], method=method, component=component)
    observed = rows_with(findings.tables["splits"], method=method, component=component)
    fitted = findings.tables["components" if method == findings.headline["method"] else "linear"]
    p_value = rows_with(fitted, component=component)["p_value"].iloc[0]

    ax = style.axes_or_new(ax, height=2.4)
    heights = bins["count"] / bins["count"].max()
    ax.stairs(heights, [*bins["low"], bins["high"].iloc[-1]], fill=True, color=style.SOFT, lw=0)
    ax.vlines(observed["z"], 0, 0.45, colors=style.POSITIVE, linewidths=1, zorder=3)
    style.chart(ax, "Test statistic (SD from the permuted mean)")
    ax.set(yticks=[], ylim=(0, 1.25))
    ax.spines["left"].set_visible(False)
    style.title(ax, f"{method.capitalize()} CCA, p = {p_value:.2g}")
    entries = {
        "Permuted": style.dot(style.SOFT, 40, "s"),
        "Observed" + ", in each split" * (len(observed) > 1): style.stroke(style.POSITIVE),
    }
    style.legend(ax, entries, loc="upper right", ncols=2)
    return ax


def dependence(
    result: Source, ax: Axes | None = None, *, by: Side = "genetic", component: int = 1
) -> Axes:
    """Draw one side's score against the other's, in bins of subjects.

    Points are means with 95% intervals, and the band is one standard deviation on either side.

    Parameters
    ----------
    result
        A dcca result, or a fitted `DistanceCCA`.
    ax
        Where to draw. The default is a new figure.
    by
        The side whose score makes the bins.
    component
        Which component, from 1.
    """
    findings = findings_of(result, "dcca", table="dependence")
    ax = style.axes_or_new(ax, height=2.6)
    bins = findings.tables["dependence"]
    bins = bins[(bins["component"] == component) & (bins["by"] == by)].sort_values("score")
    if bins.empty:
        return style.nothing(ax, _UNCLAIMED)
    score, mean = bins["score"], bins["mean"]
    ax.fill_between(score, mean - bins["sd"], mean + bins["sd"], color=style.FAINT, linewidth=0)
    style.means(ax, score, mean, bins["standard_error"], style.MAIN)
    other = "Brain" if by == "genetic" else "Genetic"
    return style.chart(ax, f"{by.capitalize()} score (SD)", f"{other} score (SD)")
