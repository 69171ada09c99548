"""Turn a delimited file or a workbook into rows of text."""

import re
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from genlace.data import limits
from genlace.errors import InputError
from genlace.io.rows import BLANKS, Rows, split_quoted_rows, split_rows
from genlace.io.text import format_suffix, read_text, reading

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

# PLINK's header starts with #FID, and a column of row numbers may be headed #.
_COMMENT = r"#[# ]|#$|sep=.$|```"
_NUMPY_HEADER = re.compile(r"# (\w*id|sub\w*|participant)[,;\t]", re.IGNORECASE)
_DELIMITERS = ("\t", ";", "|", ",", BLANKS)
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 1 << 20


def read_cells(path: Path, *, unquoted_if: str | None = None) -> tuple[Rows, str | None]:
    """A table's rows, and the delimiter that parted them if it is text.

    ``unquoted_if`` names a column of a tab-separated format in which quotes mean nothing.
    """
    path, sheet = split_sheet_name(path)
    if format_suffix(path) in WORKBOOKS:
        return _read_workbook(path, sheet), None
    if format_suffix(path) == ".parquet":
        return _read_parquet(path), None
    text = read_text(path)
    if unquoted_if and unquoted_if in text[: text.find("\n")].split("\t"):
        return split_rows(path.name, text, "\t"), "\t"
    if _NUMPY_HEADER.match(text):
        text = text.removeprefix("# ")
    delimiter = _find_delimiter(text)
    return split_quoted_rows(path.name, text, delimiter, comment=_COMMENT), delimiter


def split_sheet_name(path: Path) -> tuple[Path, str]:
    """A file, and the sheet that is named after it if it is a workbook.

    >>> split_sheet_name(Path("study.xlsx:volumes"))[1]
    'volumes'
    """
    file, _, sheet = str(path).rpartition(":")
    return (Path(file), sheet) if file.lower().endswith(WORKBOOKS) else (path, "")


def _find_delimiter(text: str) -> str:
    """The delimiter that cuts most lines into one number of cells."""
    lines = (line[0] for line in re.finditer(r"(?m)^.*\S.*$", text[:_SAMPLE_CHARACTERS]))
    sample = list(islice((line for line in lines if not re.match(_COMMENT, line)), _SAMPLE_LINES))
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in sample]

    def agreement(delimiter: str) -> int:
        widths = Counter(len(line.split(delimiter.strip(BLANKS) or None)) for line in unquoted)
        uncut = widths.pop(1, 0)
        return max(widths.values(), default=0) if uncut <= widths.total() else 0

    return max(_DELIMITERS, key=agreement)


def _read_parquet(path: Path) -> Rows:
    with reading(path, "Parquet", pa.ArrowException):
        table = pd.read_parquet(path)
        table = table.reset_index(drop=isinstance(table.index, pd.RangeIndex))
        columns = [
            pa.chunked_array(
                [[str(name)], pa.array(values).cast(pa.large_string())], pa.large_string()
            )
            for name, values in table.items()
        ]
    cells = pa.chunked_array(
        [part for column in columns for part in column.chunks], pa.large_string()
    )
    height, width = len(table) + 1, len(columns)
    by_row = cells.take(np.arange(height * width).reshape(width, height).T.ravel()).fill_null("")
    lines = np.arange(height)
    return Rows(path.name, by_row.combine_chunks(), lines * width, np.full(height, width), lines)


def _read_workbook(path: Path, name: str) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with reading(path, "a workbook", CalamineError, zipfile.BadZipFile):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            limits.WORKBOOK_BYTES.check(size, str(path))
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                about.name: workbook.get_sheet_by_name(
                    about.name, load_merged_cells=format_suffix(path) != ".ods"
                )
                for about in workbook.sheets_metadata
                if about.visible == SheetVisibleEnum.Visible
            }
    if name and name not in sheets:
        raise InputError(f"{path}: it has no sheet {name!r}. Choose from {', '.join(sheets)}.")
    name = name or _choose_sheet(path, {name: (s.height, s.width) for name, s in sheets.items()})
    # One stray cell in a far corner makes a small file a vast grid.
    height, width = sheets[name].end or (0, 0)
    limits.WORKBOOK_CELLS.check((height + 1) * (width + 1), path.name)
    lists = [list(map(_cell_text, row)) for row in sheets[name].to_python(skip_empty_area=False)]
    # A cell merged down a column, such as a site's name, holds for each of its rows.
    for (top, left), (bottom, right) in sheets[name].merged_cell_ranges or ():
        for row in lists[top + 1 : bottom + 1] if left == right < len(lists[0]) else ():
            row[left] = lists[top][left]
    source = path.name if len(sheets) == 1 else f"{path.name}, sheet {name!r}"
    return Rows.from_lists(source, lists, np.arange(len(lists)) + 1)


def _choose_sheet(path: Path, shapes: dict[str, tuple[int, int]]) -> str:
    """The one sheet that holds a table, among covers, notes and empty sheets."""
    if not shapes:
        raise InputError(f"{path}: it has no visible sheet. Unhide the one with the table.")
    sizes = {name: height * width for name, (height, width) in shapes.items()}
    largest = max(sizes, key=sizes.__getitem__)
    rivals = [name for name in shapes if 2 * shapes[name][0] > shapes[largest][0]]
    if len(rivals) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, rivals))} each hold a table. "
            f"Name the one that you mean, as in {path.name}:{rivals[0]}."
        )
    return largest


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value)
