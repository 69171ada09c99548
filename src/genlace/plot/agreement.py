"""How far two results agree."""

import numpy as np
from matplotlib.axes import Axes

from genlace.plot import style
from genlace.plot.source import Source, findings_of


def overlap(result: Source, ax: Axes | None = None) -> Axes:
    """Draw, for each kind of discovery, the shares that one result, both and the other report.

    Parameters
    ----------
    result
        A compare result.
    ax
        Where to draw. The default is a new figure.
    """
    findings = findings_of(result, "compare")
    counts = findings.tables["comparison"]
    ax = style.axes_or_new(ax, 7.2, 0.6 + 0.3 * len(counts))
    first, second = (style.shorten(findings.headline[key]) for key in ("first", "second"))
    parts = [
        (f"Only {first}", counts["first"] - counts["overlap"], style.SERIES[2], style.INK),
        ("Both", counts["overlap"], style.MAIN, "white"),
        (f"Only {second}", counts["second"] - counts["overlap"], style.HIGHLIGHT, style.INK),
    ]
    totals = (counts["first"] + counts["second"] - counts["overlap"]).clip(lower=1)
    rows, start = np.arange(len(counts)), 0 * totals
    for _, numbers, colour, ink in parts:
        shares = numbers / totals
        ax.barh(rows, shares, 0.7, start, color=colour)
        for row in rows[shares > 0.012 * numbers.map("{:,}".format).str.len()]:
            middle = start.iloc[row] + shares.iloc[row] / 2
            style.write(ax, middle, row, f"{numbers.iloc[row]:,}", ha="center", color=ink)
        start = start + shares
    for row in rows[start == 0]:
        style.write(ax, 0, row, "None in either", color=style.MUTED)
    style.chart(ax)
    style.name_ticks(ax, "y", rows, (item[0].upper() + item[1:] for item in counts["item"]))
    ax.set(xticks=[], xlim=(0, 1), ylim=(len(counts) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    entries = {name: style.dot(colour, 45, "s") for name, _, colour, _ in parts}
    style.legend(ax, entries, below=True)
    return ax
