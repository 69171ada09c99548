"""Write a figure as files that a journal accepts."""

import struct
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from isal import isal_zlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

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
        png.write_bytes(_png(np.asarray(canvas.buffer_rgba())))
        figure.set_layout_engine(None)
        figure.savefig(svg, metadata={"Date": None})
    return svg


def _png(pixels: np.ndarray) -> bytes:
    """RGBA pixels as a PNG file.

    Pillow always searches for row filters, which takes ten times as long and gains nothing on
    line art.
    """
    height, width, _ = pixels.shape
    rows = np.zeros((height, 1 + 4 * width), np.uint8)  # The leading 0 means no filter.
    rows[:, 1:] = pixels.reshape(height, -1)
    dots_per_metre = round(_DOTS_PER_INCH / 0.0254)
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0),
        b"pHYs" + struct.pack(">IIB", dots_per_metre, dots_per_metre, 1),
        b"IDAT" + isal_zlib.compress(rows.data, 1),
        b"IEND",
    ]
    framed = (
        (len(part) - 4).to_bytes(4) + part + isal_zlib.crc32(part).to_bytes(4) for part in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
