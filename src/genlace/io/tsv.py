"""Tab-separated tables that are quick to write, safe in a spreadsheet and exact when read back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from pyarrow import csv

from genlace.numerics.types import Floats
from genlace.parallel import map_blocks, spans

_CELLS_PER_BLOCK = 500_000
_MISSING = "NA"
# A leading apostrophe keeps a cell as text. Text that starts with one gets a second, so that
# reading can always take one off. A lone sign is an allele or a strand, and no formula.
_FORMULA = r"(?s)^([=@'\t\r]|[+-].|\s+[=@+-])"
# Some spreadsheets also split at commas and semicolons, which could lay a formula bare.
_QUOTED = r'["\t\r\n]|[,;]\s*[=@+-]'


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """The table as it will read back: a default index, plain types, and "" for missing text."""
    columns = {str(name): _tidy_column(column) for name, column in table.items()}
    return pd.DataFrame(columns, copy=False).reset_index(drop=True)


def _tidy_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = pd.array(column.cat.categories)
        codes = column.cat.codes.to_numpy()
        column = pd.Series(levels.take(codes, allow_fill=True), index=column.index)
    if column.dtype == object:
        column = column.convert_dtypes()
    if column.dtype.kind == "f":
        return column.astype(str(column.dtype).lower())
    if column.dtype.kind in "biu":
        flags = column.dtype.kind == "b"
        plain, nullable = ("bool", "boolean") if flags else ("int64", "Int64")
        return column.astype(nullable if column.hasnans else plain)
    return column.astype("str").fillna("")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index, gzipped if ``path`` ends in ``.gz``.

    Numbers keep every digit, and the same table always gives the same bytes.
    """
    content = pa.Table.from_pandas(tidy(table), preserve_index=False)

    def pack(lines: bytes) -> bytes:
        # Gzip members may follow each other, so blocks compress side by side.
        return igzip.compress(lines, compresslevel=1, mtime=0) if path.suffix == ".gz" else lines

    def encode(rows: slice) -> bytes:
        columns = [_cells(column.combine_chunks()) for column in content[rows].columns]
        return pack(_join(pc.binary_join_element_wise(*columns, "\t"), "\n"))

    blocks = spans(len(content), max(1, _CELLS_PER_BLOCK // max(1, content.num_columns)))
    with path.open("wb") as file:
        file.write(pack(_join(_cells(pa.array(content.column_names, pa.string())), "\t")))
        file.writelines(map_blocks(encode, blocks))


@contextmanager
def write_rows(columns: Sequence[str], path: Path) -> Iterator[Callable[..., None]]:
    """Write a wide table as it is made: ``write(numbers)``, or ``write(numbers, name)``."""
    with path.open("wb") as file:

        def write(numbers: Floats, name: str | None = None) -> None:
            labels = _cells(pa.array([] if name is None else [name], pa.string()))
            cells = _cells(pa.array(numbers, from_pandas=True))
            file.write(_join(pa.concat_arrays([labels, cells]), "\t"))

        file.write(_join(_cells(pa.array(columns, pa.string())), "\t"))
        yield write


def _join(texts: pa.Array, separator: str) -> bytes:
    whole = pa.ListArray.from_arrays([0, len(texts)], texts)
    return pc.binary_join(whole, separator)[0].as_buffer().to_pybytes() + b"\n"


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").fill_null(_MISSING)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.string()).fill_null(_MISSING)
    coded = column.cast(pa.string()).dictionary_encode()
    text = pc.replace_substring_regex(coded.dictionary, _FORMULA, r"'\1", max_replacements=1)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, _QUOTED), quoted, text).take(coded.indices)


def read_tsv(path: Path, dtypes: Mapping[str, str]) -> pd.DataFrame:
    """Read back what `write_tsv` wrote, given each column's name and pandas type."""
    types = {
        name: pa.string() if dtype == "str" else pa.type_for_alias(dtype.lower())
        for name, dtype in dtypes.items()
    }
    types |= {f"'{name}": kind for name, kind in types.items()}
    content = csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False, block_size=1 << 24),
        csv.ParseOptions(delimiter="\t", newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, null_values=[_MISSING]),
    )
    table = content.to_pandas().rename(columns=lambda name: name.removeprefix("'"))
    table = table[list(dtypes)].astype(dtypes)
    for name in table.select_dtypes("str"):
        table[name] = table[name].str.removeprefix("'")
    return table
