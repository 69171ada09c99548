"""Write a figure as files that a journal accepts."""

import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave

PAGE_WIDTH = 7.2
"""In inches: two columns of a journal."""

_DOTS_PER_INCH = 300
_SETTINGS: dict[Any, Any] = {
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "svg.fonttype": "none",  # Text stays text, for editors and for the reader's own fonts.
    "svg.hashsalt": "genlace",
}
# Matplotlib's settings are global, so two reports cannot be drawn at once.
_drawing = threading.Lock()


def write_figure(draw: Callable[[Figure], object], height: float, stem: Path) -> Path:
    """Draw on a fresh figure, whatever the user's settings, and write it as PNG and SVG.

    Returns the path of the SVG file.
    """
    png, svg = (stem.with_name(f"{stem.name}.{suffix}") for suffix in ("png", "svg"))
    with _drawing, mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure((PAGE_WIDTH, height), dpi=_DOTS_PER_INCH)
        canvas = FigureCanvasAgg(figure)
        draw(figure)
        # With a layout engine, `savefig` would draw each format twice.
        canvas.draw()
        imsave(png, canvas.buffer_rgba(), dpi=_DOTS_PER_INCH, pil_kwargs={"compress_level": 1})
        figure.set_layout_engine(None)
        figure.savefig(svg, metadata={"Date": None})
    return svg
