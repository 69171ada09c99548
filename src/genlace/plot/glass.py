"""Outlines of the brain in MNI millimetres, several to one axes.

The drawings are nilearn's. Its own plotting takes seconds to import and makes an artist of every
curve, so the files are read here and each view becomes a few paths.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from genlace.numerics.types import Floats
from genlace.plot.style import FAINT, MUTED, write
from genlace.prepare.atlas import nilearn_folder

type Side = Literal["side", "back", "top"]

# The two MNI axes that each view shows, then the scale and shift that fit its drawing to them.
_FITS = {
    "side": ([1, 2], (0.38, 0.38), (-108, -70)),
    "back": ([0, 2], (0.39, 0.39), (-73, -73)),
    "top": ([0, 1], (0.36, 0.37), (-71, -107)),
}
_CODES = {2: Path.LINETO, 3: Path.CURVE3, 4: Path.CURVE4}


@dataclass(frozen=True)
class View:
    """One outline, with the origin of MNI space at ``origin`` in the axes."""

    side: Side
    origin: tuple[float, float]

    def project(self, coordinates: Floats) -> Floats:
        return coordinates[..., _FITS[self.side][0]] + self.origin


def three_views(ax: Axes) -> list[View]:
    """Draw the brain from the side, from behind and from above."""
    views = [View("side", (108, 0)), View("back", (275, 0)), View("top", (440, 22))]
    _draw(ax, views, folds=True)
    for view in views[1:]:
        for x, letter in ((-66, "L"), (66, "R")):
            write(ax, view.origin[0] + x, 82, letter, color=MUTED, ha="center")
    ax.set(xlim=(-4, 518), ylim=(-90, 102))
    return views


def tiles(ax: Axes, titles: Sequence[str], columns: int) -> list[tuple[View, View]]:
    """Draw a small pair of views, from the side and from above, under each title."""
    width, height = 390, 250
    pairs = []
    for index, text in enumerate(titles):
        left, level = width * (index % columns), -height * (index // columns)
        pairs.append((View("side", (left + 108, level)), View("top", (left + 270, level + 22))))
        write(ax, left + 172, level + 116, text, ha="center")
    _draw(ax, [view for pair in pairs for view in pair], folds=False)
    rows = -(-len(titles) // columns)
    start = -20 - width * max(columns - len(titles), 0) / 2
    ax.set(xlim=(start, start + width * columns), ylim=(155 - height * rows, 135))
    return pairs


def _draw(ax: Axes, views: Sequence[View], *, folds: bool) -> None:
    layers = [(False, FAINT, 0.6), (True, MUTED, 0.6)] if folds else [(True, MUTED, 0.35)]
    for main, colour, width in layers:
        outlines = [(_outline(view.side, main), view.origin) for view in views]
        paths = [Path(np.add(path.vertices, origin), path.codes) for path, origin in outlines]
        lines = PathCollection(paths, facecolors="none", edgecolors=colour, linewidths=width)
        ax.add_collection(lines, autolim=False)
    ax.set_aspect("equal")
    ax.set_axis_off()


@cache
def _outline(side: Side, main: bool) -> Path:
    """The main lines of a view, which are black in the drawing, or else its folds."""
    file = nilearn_folder() / "plotting" / "glass_brain_files" / f"brain_schematics_{side}.json"
    points: list[list[float]] = []
    codes = []
    for line in json.loads(file.read_bytes())["paths"]:
        if (line["edgecolor"] == "#000000") != main:
            continue
        for start, *rest in (item["pts"] for item in line["items"]):
            if not points or points[-1] != start:
                points.append(start)
                codes.append(Path.MOVETO)
            points += rest
            codes += [_CODES[len(rest) + 1]] * len(rest)
    _, scale, shift = _FITS[side]
    return Path(np.array(points) * scale + shift, codes)
