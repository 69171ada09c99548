"""Links between two columns of named nodes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from genlace.plot import style

MOST_NAMES = 48
"""In one column. A longer one names only the nodes with the most links."""

_NAMED_IN_CROWD = 26
_ROW_INCHES = 0.135


def height_for(*lengths: int) -> float:
    """The inches that columns of these lengths need."""
    return 0.75 + _ROW_INCHES * min(max(*lengths, 3), MOST_NAMES + 6)


def room_for(labels: pd.Series) -> float:
    """The share of a page's width that the longest line of these labels takes."""
    longest = max(len(line) for label in labels for line in label.split("\n"))
    return 0.012 + 0.0078 * max(longest, 7)


def arrange(degrees: pd.Series, groups: pd.Series | None = None) -> pd.DataFrame:
    """Give each node, in order, a height ``y`` from 0 to 1, and say whether it is ``named``."""
    crowded = len(degrees) > MOST_NAMES
    named = degrees.rank(method="first", ascending=False) <= (
        _NAMED_IN_CROWD if crowded else MOST_NAMES
    )
    room = named.astype(float).where(named, (MOST_NAMES - _NAMED_IN_CROWD) / max((~named).sum(), 1))
    gaps = (
        0.0
        if groups is None
        else 0.5 * groups.ne(groups.shift().bfill()).to_numpy() * (len(groups) > 1)
    )
    ends = (room + gaps).cumsum()
    return pd.DataFrame({"y": (ends - room / 2) / ends.iloc[-1], "named": named, "degree": degrees})


def facing(links: pd.DataFrame, own: str, other: str, placed: pd.DataFrame) -> pd.Series:
    """The degrees of the ``own`` nodes, ordered to lie opposite their partners."""
    partners = links[other].map(placed["y"]).groupby(links[own], sort=False)
    return partners.size().loc[partners.median().sort_values(kind="stable").index]


def join(ax: Axes, span: tuple[float, float], starts: Any, ends: Any, **look: Any) -> None:
    """Draw a smooth curve for each link, from the left column's heights to the right's."""
    (left, right), middle = span, sum(span) / 2
    codes = [Path.MOVETO, *[Path.CURVE4] * 3]
    curves = [
        Path([(left, start), (middle, start), (middle, end), (right, end)], codes)
        for start, end in zip(starts, ends, strict=True)
    ]
    ax.add_collection(PathCollection(curves, facecolors="none", **look), autolim=False)


def column(
    ax: Axes, x: float, nodes: pd.DataFrame, heading: str, *, left: bool, marker: str = "o"
) -> None:
    """Draw nodes that have ``y``, ``named``, ``label``, ``degree`` and ``hub``, under a heading."""
    areas = np.where(nodes["named"], 10 + 35 * np.sqrt(nodes["degree"] / nodes["degree"].max()), 5)
    colours = np.where(nodes["hub"], style.HIGHLIGHT, style.MAIN).tolist()
    edges: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.4}
    ax.scatter(np.full(len(nodes), x), nodes["y"], areas, colours, marker=marker, zorder=3, **edges)
    edge, side = (x - 0.012, "right") if left else (x + 0.012, "left")
    for node in nodes[nodes["named"]].itertuples():
        weight = "bold" if node.hub else "normal"
        style.write(ax, edge, node.y, node.label, ha=side, fontweight=weight, in_layout=False)
    style.write(ax, edge, 0, heading, ha=side, va="bottom", color=style.MUTED, fontsize="medium")
    ax.set(xlim=(0, 1), ylim=(1, 0))
    ax.set_axis_off()
