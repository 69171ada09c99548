"""Text as rows of cells, held in Arrow so that millions of them cost little."""

import csv
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genlace.errors import InputError
from genlace.io.text import read_text
from genlace.numerics.types import Ints, Mask

BLANKS = " "
"""As a delimiter, any run of spaces and tabs."""

_SPACES = " \t\r\n"
_PADDING = _SPACES + "\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}"


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of trimmed cells, which remember the lines that they came from."""

    source: str
    cells: pa.Array
    """Every row's cells, end to end."""
    starts: Ints
    widths: Ints
    lines: Ints

    @classmethod
    def from_lists(cls, source: str, lists: list[list[str]], lines: Ints) -> Self:
        """One row for each list of cells."""
        nested = pa.array(lists, pa.large_list(pa.large_string()))
        edges = nested.offsets.to_numpy()
        return cls(source, pc.utf8_trim(nested.values, _PADDING), edges[:-1], np.diff(edges), lines)

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, rows: slice | Ints | Mask) -> Self:
        return replace(
            self, starts=self.starts[rows], widths=self.widths[rows], lines=self.lines[rows]
        )

    def row(self, index: int) -> list[str]:
        """One row's cells."""
        return list(self.cells.slice(self.starts[index], self.widths[index]).to_pylist())

    def block(self, columns: Ints) -> pa.Array:
        """These cells of every row, row after row. Cells past a row's end are null."""
        absent = (columns >= self.widths[:, None]).ravel()
        places = (self.starts[:, None] + columns).ravel()
        return self.cells.take(pa.array(places, mask=absent if absent.any() else None))

    def column(self, index: int) -> pd.Series:
        """One cell of every row, with "" past a row's end."""
        return pd.Series(self.block(np.array([index])).fill_null(""), dtype="str")

    def integers(self, index: int, meaning: str) -> Ints:
        """A column of whole numbers, such as positions."""
        text = self.column(index)
        try:
            numbers = pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
        for row in np.flatnonzero(~(np.abs(numbers) < 2**53) | (numbers != np.round(numbers)))[:1]:
            raise InputError(
                f"{self.place(row)}: the {meaning} is {text[row]!r}, not a whole number. "
                "Correct that line."
            )
        return numbers.astype(np.int64)

    def require_width(self, least: int, layout: str) -> None:
        """Refuse rows with too few cells for ``layout``."""
        for row in np.flatnonzero(self.widths < least)[:1]:
            raise InputError(
                f"{self.place(row)}: it has {self.widths[row]} of the {least} fields of {layout}. "
                "The file may be cut short: copy or export it again."
            )

    def place(self, row: int) -> str:
        """The file and line of a row, for a message."""
        return f"{self.source}, line {self.lines[row]}"


def split_rows(
    source: str, text: str, delimiter: str, *, comment: str | None = None, first_line: int = 1
) -> Rows:
    """Cut text into rows, where quotes mean nothing. ``comment`` matches lines to pass over."""
    lines, _ = _cut(pa.array([text], pa.large_string()), "\n")
    trimmed = pc.ascii_trim_whitespace(lines)
    skipped = pc.equal(trimmed, "")
    if comment:
        skipped = pc.or_(skipped, pc.match_substring_regex(trimmed, f"^({comment})"))
    kept = np.flatnonzero(~skipped.to_numpy(zero_copy_only=False))
    lines = (trimmed if delimiter == BLANKS else lines).take(kept)
    cells, edges = _cut(lines, delimiter)
    trim = pc.ascii_trim if text.isascii() else pc.utf8_trim
    cells = trim(cells, delimiter + (_SPACES if text.isascii() else _PADDING))
    return Rows(source, cells, edges[:-1], np.diff(edges), kept + first_line)


def _cut(lines: pa.Array, delimiter: str) -> tuple[pa.Array, Ints]:
    """Cells that end with their delimiter, and each line's first. Nothing is copied."""
    _, offsets, data = lines.buffers()
    line_edges = np.frombuffer(offsets, np.int64, len(lines) + 1)
    content = np.frombuffer(data, np.uint8, line_edges[-1])
    cuts = content == ord(delimiter)
    if delimiter == BLANKS:
        cuts |= content == ord("\t")
        cuts[:-1] &= ~cuts[1:]
    places = np.flatnonzero(cuts)
    before = np.searchsorted(places, line_edges)
    edges = np.insert(places + 1, before, line_edges)
    cells = pa.Array.from_buffers(lines.type, edges.size - 1, [None, pa.py_buffer(edges), data])
    return cells, before + np.arange(before.size)


def split_quoted_rows(source: str, text: str, delimiter: str, *, comment: str) -> Rows:
    """Cut text into rows, where a quoted cell may hold delimiters and line breaks."""
    rows = split_rows(source, text, delimiter, comment=comment)
    if '"' not in text:
        return rows
    # R quotes every name. That needs no parser while each quotation is one whole cell.
    quoted = rows.cells.filter(pc.starts_with(rows.cells, '"'))
    whole = pc.all(pc.match_substring_regex(quoted, '^"[^"]*"$')).as_py()
    if whole and 2 * len(quoted) == text.count('"'):
        return replace(rows, cells=pc.utf8_trim(rows.cells, _PADDING + '"'))
    text = re.sub(f"(?m)^({comment}).*", "", text)
    if delimiter == BLANKS:
        text = re.sub(r"(?m) +$", "", text.replace("\t", " "))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lists, ends = [], [0]
    try:
        for cells in reader:
            spans_lines = reader.line_num > ends[-1] + 1
            if spans_lines and any(_holds_rows(cell, delimiter, len(cells)) for cell in cells):
                raise csv.Error
            lists.append(cells)
            ends.append(reader.line_num)
    except csv.Error:
        raise InputError(
            f"{source}, line {ends[-1] + 1}: a quotation mark is never closed. Remove it."
        ) from None
    rows = Rows.from_lists(source, lists, np.array(ends[:-1]) + 1)
    return rows[rows.widths > 0]


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    """Whether a cell is as wide as a row, as when a stray quote swallows the lines below it."""
    return "\n" in cell and cell.count(delimiter) >= width - 1


def read_rows(path: Path, delimiter: str = BLANKS, *, comment: str | None = None) -> Rows:
    """Read a file that a program wrote in a fixed layout."""
    return split_rows(path.name, read_text(path), delimiter, comment=comment)
