"""Find the table among a file's rows: its header, its body and its columns."""

import re

import numpy as np
import pyarrow.compute as pc

from genlace.data import limits
from genlace.errors import InputError
from genlace.io.rows import Rows
from genlace.io.tables.numbers import is_number
from genlace.numerics.types import Ints, Mask

_OPENING_ROWS = 60
_OPENING_COLUMNS = 50


def find_table(
    rows: Rows, *, header: bool | None, row_names: bool
) -> tuple[list[str] | None, Rows, Ints]:
    """The column names, the body, and the place of each column in a row.

    Titles, footnotes, empty rows and columns, and repeats of the header are left out. With
    ``row_names``, a header that is one name short is R's, which leaves the first column unnamed.
    """
    limits.COLUMNS.check(int(rows.widths.max(initial=0)), rows.source)
    filled = np.flatnonzero(pc.binary_length(rows.cells).to_numpy())
    first, last = np.searchsorted(filled, [rows.starts, rows.starts + rows.widths])
    used = last > first
    if not used.any():
        raise InputError(f"{rows.source}: it is empty. Export it again.")
    rows, counts = rows[used], (last - first)[used]
    ends = filled[last[used] - 1] - rows.starts + 1

    top, named = _find_top(rows, counts, header)
    names = rows.row(top)[: ends[top]] if named else None
    body = np.arange(top + named, _find_bottom(rows, counts, top))
    if names:
        body = body[~_repeats(rows[body], names)]
        one_short = (rows.widths[body] == rows.widths[top] + 1).all()
        if row_names and one_short and (ends[body] > len(names)).any():
            names = ["", *names]
    width = len(names) if names else int(ends[top])
    if not names:
        width = max(width, min(int(ends[body].max()), int(rows.widths[top])))
    _check_widths(rows[body], ends[body], width, rows.lines[top])

    rows, places = rows[body], np.arange(width)
    vacant = [
        place
        for place, name in enumerate(names or rows.row(0)[:width])
        if not name and not rows.column(place).ne("").any()
    ]
    places = np.delete(places, vacant)
    return [names[place] for place in places] if names else None, rows, places


def _find_top(rows: Rows, counts: Ints, header: bool | None) -> tuple[int, bool]:
    """The table's first row, and whether it holds names."""
    opening, counts = rows[:_OPENING_ROWS], counts[:_OPENING_ROWS]
    usual = counts[len(counts) // 2 :].max()
    full = 2 * counts > usual
    numbers = is_number(opening.block(np.arange(_OPENING_COLUMNS))).reshape(len(opening), -1)
    data = np.flatnonzero(full & numbers.any(axis=1))
    first_data = int(data[0]) if data.size else len(opening)
    # pandas and R leave the corner above the row names empty.
    named = (counts + (opening.column(0) == "").to_numpy())[:first_data]
    distance = np.where(2 * named > usual, np.abs(named - usual), np.inf)
    distance[_cover_the_body(opening)[:first_data] & (named >= usual)] = 0
    if header is not False and np.isfinite(distance).any():
        return int(distance.argmin()), True
    top = first_data if data.size and header is not False else int(full.argmax())
    return top, header is True and not _is_subject(opening[top:])


def _cover_the_body(rows: Rows) -> Mask:
    """Rows as wide as the later ones that fill all their columns, and perhaps some empty ones."""
    cells = rows.block(np.arange(1, _OPENING_COLUMNS)).fill_null("")
    filled = pc.binary_length(cells).to_numpy().reshape(len(rows), -1) > 0
    later = slice(len(rows) // 2, None)
    return (filled >= filled[later].any(axis=0)).all(axis=1) & np.isin(
        rows.widths, rows.widths[later]
    )


def _is_subject(rows: Rows) -> bool:
    """Whether the first row is data, though regions that are numbered make names of numbers too."""
    first, *values = rows.row(0)[:_OPENING_COLUMNS]
    shapes = rows.column(0).str.replace(r"\d+", "0", regex=True)
    like_the_ids = re.search(r"\d", first) is not None and shapes[0] in shapes[1:].array
    fractions = sum(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", value) is not None for value in values)
    return like_the_ids or (fractions > 0 and not re.search(r"(?i)^$|id|sub|participant", first))


def _find_bottom(rows: Rows, counts: Ints, top: int) -> int:
    """Where footnotes start: lone cells of several words below a wider table."""
    bottom = len(rows)
    while counts[top] > 1 and counts[bottom - 1] == 1 and " " in "".join(rows.row(bottom - 1)):
        bottom -= 1
    return bottom


def _repeats(body: Rows, names: list[str]) -> np.ndarray:
    """Rows that repeat the header, as in files joined end to end."""
    same = (body.column(len(names) - 1) == names[-1]).to_numpy(copy=True)
    same[same] = [body.row(row)[: len(names)] == names for row in np.flatnonzero(same).tolist()]
    return same


def _check_widths(body: Rows, ends: Ints, width: int, top_line: int) -> None:
    for row in np.flatnonzero((body.widths < width) | (ends > width))[:1]:
        if ends[row] > width:
            found, fix = ends[row], "Name every column, and quote cells that hold the delimiter."
        else:
            found, fix = body.widths[row], "Write NA in each gap, and check that the file is whole."
        raise InputError(
            f"{body.place(row)}: it has {found} cells, but line {top_line} has {width}. {fix}"
        )
