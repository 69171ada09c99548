"""The look that all figures share. It is set on each artist, never on matplotlib as a whole.

Names from the user's files reach a figure only through this module, which keeps them literal.
"""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from genlace.numerics.tails import Z_95

# From Okabe and Ito's and Paul Tol's palettes, which colour-blind readers can tell apart.
POSITIVE = "#d55e00"
NEGATIVE = "#0072b2"
MAIN = "#332288"
HIGHLIGHT = "#e69f00"
INK = "#1c2430"
MUTED = "#66707d"
SOFT = "#aab2bd"
FAINT = "#e4e8ed"
SERIES = (MAIN, HIGHLIGHT, "#56b4e9", "#009e73", "#cc79a7", MUTED)
MARKERS = "os^Dv<"
SIGNED = LinearSegmentedColormap.from_list(
    "signed", ["#034a75", NEGATIVE, "w", POSITIVE, "#8a3b00"]
)
STRENGTH = LinearSegmentedColormap.from_list("strength", ["#f7f8fb", "#88bbdd", MAIN])

SLANTED = {"rotation": 45, "ha": "right", "va": "center", "rotation_mode": "anchor"}
LOG_P = "\N{MINUS SIGN}log₁₀ p"


def axes_or_new(ax: Axes | None, width: float = 3.6, height: float = 3.0) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def shorten(name: object, width: int = 28) -> str:
    """One printable line. The middle goes, since names tend to differ at their ends.

    >>> shorten("lh_caudalanteriorcingulate_thickness", 20)
    'lh_caudalante…ckness'
    """
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def wrap(name: object, width: int, lines: int = 2) -> str:
    return textwrap.fill(shorten(name, 200), width, max_lines=lines, placeholder="…")


def write(ax: Axes, x: float, y: float, text: str, **style: Any) -> Text:
    style = {"color": INK, "va": "center", "fontsize": "small", **style}
    return ax.text(x, y, text, parse_math=False, usetex=False, **style)


def title(ax: Axes, text: str) -> None:
    # A fixed height spares matplotlib a search for one.
    ax.set_title(text, loc="left", y=1, fontsize="medium", color=INK, parse_math=False)


def name_ticks(
    ax: Axes, axis: Literal["x", "y"], places: ArrayLike, names: Iterable[str], **style: Any
) -> None:
    ticks = ax.xaxis if axis == "x" else ax.yaxis
    ticks.set_ticks(places, list(names), parse_math=False, **style)
    ax.tick_params(axis, length=0)


def chart(ax: Axes, xlabel: str = "", ylabel: str = "", *, ticks: int = 5) -> Axes:
    """Quiet axes with two spines. Call it before `name_ticks`."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize="small", width=0.6, length=2.5)
    for axis, label in ((ax.xaxis, xlabel), (ax.yaxis, ylabel)):
        axis.set_label_text(label, color=INK, parse_math=False)
        if axis.get_scale() == "linear":
            axis.set_major_locator(few_ticks(ticks))
    return ax


def few_ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10])


def legend(ax: Axes, entries: Mapping[str, Artist], *, below: bool = False, **place: Any) -> None:
    if below:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": len(entries), **place}
    box = ax.legend(
        list(entries.values()),
        list(entries),
        frameon=False,
        fontsize="small",
        labelcolor=INK,
        handlelength=1.4,
        handletextpad=0.5,
        borderaxespad=0.2,
        **place,
    )
    for text in box.get_texts():
        text.set_parse_math(False)


def dot(colour: str, area: float = 25, marker: str = "o", **style: Any) -> Line2D:
    """A marker for a legend, whose size is given as `scatter` takes it."""
    style = {"markeredgewidth": 0, **style}
    return Line2D([], [], linestyle="", marker=marker, color=colour, ms=area**0.5, **style)


def stroke(colour: str, **style: Any) -> Line2D:
    return Line2D([], [], color=colour, **{"linewidth": 1.4, **style})


def means(ax: Axes, x: ArrayLike, mean: ArrayLike, error: ArrayLike, colour: str) -> None:
    """Join means that have standard errors, and give each its 95% interval."""
    x, mean, reach = np.asarray(x), np.asarray(mean), Z_95 * np.asarray(error)
    ax.vlines(x, mean - reach, mean + reach, colors=colour, linewidths=1)
    ax.plot(x, mean, "o-", color=colour, linewidth=0.6, markersize=4, markeredgewidth=0)


def sign_colours(values: ArrayLike) -> Sequence[str]:
    return np.where(np.asarray(values) < 0, NEGATIVE, POSITIVE).tolist()


def nothing(ax: Axes, message: str) -> Axes:
    """Say that there is nothing to draw, which is a finding and no error."""
    ax.set_axis_off()
    write(ax, 0.5, 0.5, message, ha="center", color=MUTED, transform=ax.transAxes)
    return ax
