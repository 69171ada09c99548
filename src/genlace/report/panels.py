"""Lay the functions of `genlace.plot` out on a figure."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

type Panel = Callable[[Axes], object]
type Drawing = Callable[[Figure], None]


def whole(panel: Panel, below: float = 0.0) -> Drawing:
    """A drawing without axis labels fills the figure, but for some inches for a legend ``below``.

    Placing it directly saves most of the time that it takes to draw.
    """

    def draw(figure: Figure) -> None:
        figure.set_layout_engine(None)
        height = figure.get_figheight()
        bottom, top = (below + 0.05) / height, 1 - 0.2 / height
        panel(figure.add_axes((0.005, bottom, 0.99, top - bottom)))

    return draw


def grid(panels: Sequence[Panel], columns: int | None = None) -> Drawing:
    """Panels in rows. With fewer panels than ``columns``, they are centred."""
    columns = columns or len(panels)

    def draw(figure: Figure) -> None:
        across = min(columns, len(panels))
        share = across / columns
        figure.set_layout_engine("constrained", rect=((1 - share) / 2, 0, share, 1), wspace=0.06)
        cells = figure.add_gridspec(rows_of(len(panels), columns), across)
        for index, panel in enumerate(panels):
            panel(figure.add_subplot(cells[divmod(index, across)]))

    return draw


def rows_of(count: int, columns: int) -> int:
    return -(-count // columns)
