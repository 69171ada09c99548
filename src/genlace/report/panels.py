"""Lay the functions of `genlace.plot` out on a figure."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

type Panel = Callable[[Axes], object]
type Drawing = Callable[[Figure], None]

# Inches around a chart, for its title and for numbered axes.
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.52, 0.12, 0.22, 0.42


def whole(panel: Panel, below: float = 0.0) -> Drawing:
    """A drawing without axes fills the figure, less some inches for a legend ``below``."""

    def draw(figure: Figure) -> None:
        height = figure.get_figheight()
        bottom, top = (below + 0.05) / height, 1 - 0.2 / height
        panel(figure.add_axes((0.005, bottom, 0.99, top - bottom)))

    return draw


def grid(panels: Sequence[Panel], columns: int | None = None, *, named: bool = False) -> Drawing:
    """Charts in rows. With fewer panels than ``columns``, they are centred.

    Margins are measured only for charts with ``named`` ticks, since that takes as long as drawing.
    """
    columns = columns or len(panels)

    def draw(figure: Figure) -> None:
        across, down = min(columns, len(panels)), rows_of(len(panels), columns)
        indent = (1 - across / columns) / 2
        if named:
            figure.set_layout_engine("constrained", rect=(indent, 0, 1 - 2 * indent, 1))
        page_width, page_height = figure.get_size_inches()
        width = 1 / columns - (_LEFT + _RIGHT) / page_width
        height = 1 / down - (_TOP + _BOTTOM) / page_height
        cells = figure.add_gridspec(
            down,
            across,
            left=indent + _LEFT / page_width,
            right=1 - indent - _RIGHT / page_width,
            bottom=_BOTTOM / page_height,
            top=1 - _TOP / page_height,
            **(
                {}
                if named
                else {"wspace": 1 / columns / width - 1, "hspace": 1 / down / height - 1}
            ),
        )
        for index, panel in enumerate(panels):
            panel(figure.add_subplot(cells[divmod(index, across)]))

    return draw


def rows_of(count: int, columns: int) -> int:
    return -(-count // columns)
