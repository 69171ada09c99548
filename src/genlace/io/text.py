"""Text files as rows of cells, held in Arrow so that millions of them cost little."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from genlace.data import limits
from genlace.errors import InputError
from genlace.numerics.types import Ints, Mask

BLANKS = " "
"""As a delimiter, any run of spaces and tabs."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PADDING = " \t\r\n\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}"
_CHUNK_BYTES = 1 << 22


def as_paths(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def require_file(path: Path, role: str = "") -> None:
    """Refuse a path that is no file. ``role`` says why it is needed."""
    if path.is_dir():
        raise InputError(f"{path}: it is a folder. Give one of the files in it.")
    if not path.exists():
        raise InputError(f"{path}: there is no such file. {role or 'Check the path.'}")


@contextmanager
def reading(path: Path, kind: str, *failures: type[Exception]) -> Iterator[None]:
    """Report a library's failure to read ``path`` as bad input."""
    require_file(path)
    try:
        yield
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{path}: you may not read it. Check its permissions.") from None
    except (OSError, *failures) as error:
        raise InputError(
            f"{path}: it cannot be read as {kind} ({str(error).strip().rstrip('.')}). "
            "It may be cut short or misnamed: copy or export it again."
        ) from None


def format_suffix(path: Path) -> str:
    """The extension that tells a file's format, under any that tells its compression.

    >>> format_suffix(Path("chr1.dose.VCF.gz"))
    '.vcf'
    """
    return Path(re.sub(r"\.(b?gz|bz2|zst)$", "", path.name.lower())).suffix


def stream_text(path: Path) -> Iterator[tuple[int, str]]:
    """A program's UTF-8 output in pieces of whole lines, each with the number of its first."""
    first_line = 1
    with (
        reading(path, "text"),
        io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", errors="replace") as file,
    ):
        while piece := file.read(_CHUNK_BYTES):
            rest = file.readline(limits.LINE_BYTES.most + 1)
            limits.LINE_BYTES.check(len(rest), str(path))
            yield first_line, piece + rest
            first_line += piece.count("\n") + 1


def read_text(path: Path) -> str:
    """A whole file as text, unpacked if it is compressed."""
    content, unbroken = bytearray(), 0
    with reading(path, "text"), pa.input_stream(path) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            content += chunk
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            limits.TEXT_BYTES.check(len(content), str(path))
            limits.LINE_BYTES.check(unbroken, str(path))
    text = str(from_bytes(content, cp_isolation=_ENCODINGS, threshold=np.inf).best() or "")
    if "\0" in text or (content and not text):
        raise InputError(f"{path}: it is not text. Unpack it, or save it as CSV in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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
    def from_lists(cls, source: str, lists: pa.Array | list[list[str]], lines: Ints) -> Self:
        """One row for each list of cells."""
        if isinstance(lists, list):
            lists = pa.array(lists, pa.large_list(pa.large_string()))
        edges = lists.offsets.to_numpy().astype(np.int64)
        return cls(source, pc.utf8_trim(lists.values, _PADDING), edges[:-1], np.diff(edges), lines)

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
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
    trimmed = pc.ascii_trim_whitespace(lines)
    skipped = pc.equal(trimmed, "")
    if comment:
        skipped = pc.or_(skipped, pc.match_substring_regex(lines, f"^({comment})"))
    kept = np.flatnonzero(~skipped.to_numpy(zero_copy_only=False))
    if delimiter == BLANKS:
        lists = pc.ascii_split_whitespace(trimmed.take(kept))
    else:
        lists = pc.split_pattern(lines.take(kept), delimiter)
    return Rows.from_lists(source, lists, kept + first_line)


def split_quoted_rows(source: str, text: str, delimiter: str, *, comment: str) -> Rows:
    """Cut text into rows, where a quoted cell may hold delimiters and line breaks."""
    if '"' not in text:
        return split_rows(source, text, delimiter, comment=comment)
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
