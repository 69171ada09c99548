"""One reading layer for every delimited file and workbook."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from genlace.errors import InputError
from genlace.io.rows import Rows
from genlace.io.tables.cells import read_cells
from genlace.io.tables.layout import find_table
from genlace.io.tables.numbers import (
    Numbers,
    is_missing,
    local_numbers,
    plain_numbers,
    points_may_group,
)
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import spans

_BLOCK_CELLS = 1 << 18
_OPENING_ROWS = 20
# Gaps among numbers, but answers among words: no medication, not demented.
_ANSWERS = ("none", "nd", "n.d.")
_PUNCTUATION = re.compile(r"[\W_]+")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table's cells, still as text, which know their lines for messages."""

    columns: list[str]
    """Unique names. Without a header they are "1", "2", ..."""
    has_header: bool
    rows: Rows
    places: Ints
    delimiter: str | None
    """None in a workbook, whose numbers have no locale."""

    @property
    def source(self) -> str:
        """The file's name, for messages."""
        return self.rows.source

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, rows: slice | Ints | Mask) -> Self:
        """Keep these rows."""
        return replace(self, rows=self.rows[rows])

    def without(self, columns: Collection[str]) -> Self:
        """Leave out these columns."""
        kept = [name not in columns for name in self.columns]
        return replace(self, columns=list(compress(self.columns, kept)), places=self.places[kept])

    def rename(self, columns: list[str]) -> Self:
        """Give the columns these names."""
        return replace(self, columns=columns)

    def place(self, row: int, column: str) -> str:
        """The file, line and column of a cell, for a message."""
        return f"{self.rows.place(row)}, column {column!r}"

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, whatever its case and punctuation."""
        return _find(self._by_name, names)

    def require(self, *names: str) -> str:
        """Like `find`, but refuses a table without the column."""
        if (column := self.find(*names)) is None:
            raise InputError(
                f"{self.source}: it has no column {' or '.join(map(repr, names))}. "
                f"Its header starts {', '.join(self.columns[:8])}. Check the names."
            )
        return column

    def text(self, column: str) -> pd.Series:
        """A column as it is written: 007 and NA stay so, and an empty cell is ""."""
        return self.rows.column(self._place_of[column]).rename(column)

    def labels(self, column: str) -> pd.Series:
        """A column of categories, with NaN for the usual spellings of missing.

        A dash beside plus signs is a minus. Spellings that differ only in case, spacing or a last
        full stop become the commonest one.
        """
        text = self.text(column)
        answers = text.str.lower().isin(_ANSWERS)
        if text.str.fullmatch(r"[-+/]*\+[-+/]*").any():
            answers |= text.str.fullmatch("[-\N{EN DASH}\N{EM DASH}]+")
        text = text.mask(is_missing(pa.array(text)) & ~answers)
        usual: dict[str, str] = {}
        respelled = {}
        for label in (
            text.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
        ):
            tidy = " ".join(unicodedata.normalize("NFKC", label).split())
            respelled[label] = usual.setdefault(tidy.casefold().removesuffix("."), tidy)
        return text.map(respelled).astype("str")

    def numbers(self, columns: Sequence[str] | None = None) -> Floats:
        """These columns, or all, as rows x columns floats with NaN for missing. Text is refused."""
        columns = self.columns if columns is None else columns
        parsed = self._parse(columns)
        self._refuse(parsed, np.ones(len(columns), bool), columns)
        return parsed.values

    def integers(self, column: str) -> Ints:
        """A column of whole numbers with no gaps, such as positions."""
        return self.rows.integers(self._place_of[column], column)

    def to_frame(
        self, columns: Sequence[str] | None = None, *, categories: Collection[str] = ()
    ) -> pd.DataFrame:
        """Columns of numbers as floats, and ``categories`` and columns of words as text.

        Text in a column that is mostly numbers is refused.
        """
        columns = self.columns if columns is None else columns
        parsed = self._parse(columns)
        texts, counts = parsed.text.sum(axis=0), np.isfinite(parsed.values).sum(axis=0)
        numeric = (counts >= texts) & np.array([name not in categories for name in columns], bool)
        self._refuse(parsed, numeric, columns)
        frame = pd.DataFrame(parsed.values, columns=columns, copy=False)
        if numeric.all():
            return frame
        words = pd.DataFrame({name: self.labels(name) for name in frame.columns[~numeric]})
        return pd.concat([frame.loc[:, numeric], words], axis=1)[list(columns)]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return _by_name(self.columns)

    @cached_property
    def _place_of(self) -> dict[str, int]:
        return dict(zip(self.columns, self.places.tolist(), strict=True))

    def _parse(self, columns: Sequence[str]) -> Numbers:
        places = np.array([self._place_of[name] for name in columns], dtype=int)
        values = np.empty((len(self), places.size))
        for span in spans(len(self), 1 + _BLOCK_CELLS // max(places.size, 1)):
            cells = self.rows[span].block(places)
            doubtful = self.delimiter in (";", "\t") and points_may_group(cells)
            if doubtful or (plain := plain_numbers(cells)) is None:
                return local_numbers(self.rows.block(places), places.size, self.delimiter)
            values[span] = plain.reshape(values[span].shape)
        nowhere = np.zeros(values.shape, bool)
        return Numbers(values, nowhere, nowhere)

    def _refuse(self, parsed: Numbers, numeric: Mask, columns: Sequence[str]) -> None:
        for faulty, cause in (
            (parsed.text, "is not a number. Correct it, or write NA if the value is missing"),
            (
                parsed.undecided,
                "may have a decimal mark or a thousands separator. "
                "Save the table as a workbook, or with decimal points, no thousands separators "
                "and commas between the cells",
            ),
        ):
            if (faulty := faulty & numeric).any():
                row, column = divmod(int(faulty.argmax()), len(columns))
                value = self.text(columns[column])[row]
                raise InputError(f"{self.place(row, columns[column])}: {value[:60]!r} {cause}.")


def read_sheet(path: str | os.PathLike[str], *, header: bool | None = True) -> Sheet:
    """Read a delimited file, compressed or not, or a workbook.

    With ``header=None`` the table has a header if its first row holds no number. With True it has
    one unless that row is plainly a subject's.
    """
    return sheet_from_rows(*read_cells(Path(path)), header=header)


def sheet_from_rows(
    rows: Rows, delimiter: str | None = None, *, header: bool | None = True
) -> Sheet:
    """Find the table in a file's rows."""
    names, body, places = find_table(rows, header=header, row_names=delimiter not in (",", None))
    if not len(body):
        raise InputError(f"{rows.source}: it has a header but no rows. Export it again.")
    columns = names or [str(number + 1) for number in range(places.size)]
    for name, count in Counter(columns).items():
        if count > 1:
            cause = f"are named {name!r}" if name else "have no name"
            raise InputError(f"{rows.source}: {count} columns {cause}. Give each its own name.")
    return Sheet(columns, names is not None, body, places, delimiter)


def find_column(columns: Sequence[str], *names: str) -> str | None:
    """The column with the first of these names, whatever its case and punctuation.

    >>> find_column(["Participant ID", "Age"], "subject", "participant_id")
    'Participant ID'
    """
    return _find(_by_name(columns), names)


def find_header(rows: Rows, names: tuple[str, ...]) -> tuple[int, int] | None:
    """The row and the place of the first of these column names."""
    for row in range(min(len(rows), _OPENING_ROWS)):
        cells = rows.row(row)[:100]
        if (name := find_column(cells, *names)) is not None:
            return row, cells.index(name)
    return None


def _by_name(columns: Sequence[str]) -> dict[str, str]:
    """Each column under its own name, and under a plain one that no earlier column has."""
    return {_plain(column): column for column in reversed(columns)} | {c: c for c in columns}


def _find(columns: dict[str, str], names: Sequence[str]) -> str | None:
    found = (columns.get(name, columns.get(_plain(name))) for name in names)
    return next((column for column in found if column is not None), None)


def _plain(name: str) -> str:
    return _PUNCTUATION.sub("", name.casefold())
