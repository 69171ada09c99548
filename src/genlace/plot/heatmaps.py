"""Heat maps of the connections between brain networks."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize

from genlace.plot import style
from genlace.plot.source import Source, findings_of, rows_with

type Method = Literal["linear", "distance"]

MOST_WITH_NUMBERS = 10


def connectivity(
    result: Source, ax: Axes | None = None, *, method: Method = "distance", group: str = "all"
) -> Axes:
    """Draw the held-out canonical correlation of each pair of networks.

    All groups share one colour scale. A pair that is not significant has a cross, or its number
    in brackets.

    Parameters
    ----------
    result
        A connectivity result.
    ax
        Where to draw. The default is a new figure.
    method
        ``"linear"`` or ``"distance"``.
    group
        ``"all"``, or one group or band.
    """
    findings = findings_of(result, "connectivity")
    pairs = rows_with(findings.tables["connectivity"], method=method)
    scale = Normalize(0, max(pairs["correlation"].max(), 0.01))
    pairs = rows_with(pairs, group=group)
    ax = style.axes_or_new(ax, 4.2, 3.6)
    plain = pairs["q_value"] <= findings.headline["fdr"]
    x, y = _triangle(ax, pairs, "correlation", findings.headline["networks"], style.STRENGTH, scale)
    if len(findings.headline["networks"]) <= MOST_WITH_NUMBERS:
        size = "small" if len(findings.headline["networks"]) <= 6 else "x-small"
        for column, row, value, found in zip(x, y, pairs["correlation"], plain, strict=True):
            number = f"{value:z.2f}".replace("0.", ".")
            colour = "white" if scale(value) > 0.65 else style.INK
            text = number if found else f"({number})"
            style.write(ax, column, row, text, ha="center", color=colour, fontsize=size)
    else:
        ax.scatter(x[~plain], y[~plain], 8, style.MUTED, marker="x", linewidths=0.5)
    who = "" if group == "all" else f", {style.shorten(group)}"
    style.title(ax, f"{method.capitalize()} CCA{who}")
    return ax


def differences(
    result: Source,
    ax: Axes | None = None,
    *,
    method: Method = "distance",
    groups: tuple[str, str] | None = None,
) -> Axes:
    """Draw how each connection differs between two groups. A dot marks a significant difference.

    Parameters
    ----------
    result
        A connectivity result with groups.
    ax
        Where to draw. The default is a new figure.
    method
        ``"linear"`` or ``"distance"``.
    groups
        ``group_a`` and ``group_b`` of ``differences.tsv``. The default is the first two.
    """
    findings = findings_of(result, "connectivity", table="differences")
    pairs = rows_with(findings.tables["differences"], method=method)
    # Scaled to the intervals, so that differences within chance look pale.
    reach = max(pairs[["ci_low", "ci_high"]].abs().max(axis=None), 0.01)
    first, second = groups or pairs[["group_a", "group_b"]].iloc[0]
    pairs = rows_with(pairs, group_a=first, group_b=second)
    ax = style.axes_or_new(ax, 4.2, 3.6)
    scale = Normalize(-reach, reach)
    x, y = _triangle(ax, pairs, "difference", findings.headline["networks"], style.SIGNED, scale)
    found = pairs["q_value"] <= findings.headline["fdr"]
    ax.scatter(x[found], y[found], 16, "white", edgecolors=style.INK, linewidths=0.7)
    names = " minus ".join(style.shorten(name, 16) for name in (second, first))
    style.title(ax, f"{method.capitalize()} CCA, {names}")
    return ax


def colour_key(ax: Axes, colours: ScalarMappable, label: str = "") -> None:
    """A small colour bar in the empty corner of a lower triangle."""
    key = ax.inset_axes((0.84, 0.6, 0.035, 0.36))
    bar = ax.figure.colorbar(colours, cax=key, ticks=style.few_ticks(3))
    bar.set_label(label, fontsize="small", color=style.INK)
    key.yaxis.set_label_position("left")
    key.tick_params(length=0, labelsize="small", labelcolor=style.INK)
    key.spines[:].set_visible(False)


def _triangle(
    ax: Axes,
    pairs: pd.DataFrame,
    column: str,
    networks: list[str],
    colours: Colormap,
    scale: Normalize,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the lower triangle without its diagonal. Returns the centre of each pair's cell."""
    ends = [pd.Index(networks).get_indexer(pairs[end]) for end in ("network_a", "network_b")]
    x, y = np.minimum(*ends), np.maximum(*ends) - 1
    size = len(networks) - 1
    cells = np.full((size, size), np.nan)
    cells[y, x] = pairs[column]
    corners = np.arange(size + 1) - 0.5
    mesh = ax.pcolormesh(corners, corners, cells, cmap=colours, norm=scale)
    mesh.set(edgecolor="white", linewidth=min(1, 10 / size))
    style.chart(ax)
    ax.spines[:].set_visible(False)
    ax.set(aspect="equal", ylim=(size - 0.5, -0.5), xlim=(-0.5, max(size, 2) - 0.5))
    names = [style.shorten(name, 20) for name in networks]
    letters = {"fontsize": "small" if size < 20 else max(2, 130 / size)}
    slant = style.SLANTED if size * max(map(len, names)) > 20 else {}
    style.name_ticks(ax, "x", range(size), names[:-1], **letters, **slant)
    style.name_ticks(ax, "y", range(size), names[1:], **letters)
    colour_key(ax, mesh)
    return x, y
