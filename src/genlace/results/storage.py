"""A result's tables and arrays as files, and back."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.tsv import read_tsv, write_tsv
from genlace.results.folder import recover
from genlace.results.record import RECORD, read_record, write_record
from genlace.results.result import Result

_ARRAYS = "matrices.npz"
_GZIPPED = {"tests"}
_KINDS = ("graph", "dcca", "scan", "connectivity", "replicate", "compare")
_FOUND = ("kind", "summary", "headline", "notes")


def write_tables(result: Result, folder: Path, kept: Collection[str] = ()) -> None:
    """Write each table as a TSV file and the arrays as one NPZ file, except the files ``kept``."""
    for name, table in result.tables.items():
        if table_file(name) not in kept:
            write_tsv(table, folder / table_file(name))
    if result.arrays and _ARRAYS not in kept:
        arrays: dict[str, Any] = {
            name: np.array(array.tolist(), dtype=str) if array.dtype.kind in "OT" else array
            for name, array in result.arrays.items()
        }
        np.savez(folder / _ARRAYS, allow_pickle=False, **arrays)


def seal(result: Result, folder: Path, kept: Collection[str] = ()) -> Result:
    """Write ``run.json``, the last file of a result."""
    tables = {
        name: {
            "file": table_file(name),
            "rows": len(table),
            "columns": table.dtypes.astype(str).to_dict(),
        }
        for name, table in result.tables.items()
    }
    found = {key: getattr(result, key) for key in _FOUND}
    return replace(
        result, run=write_record(folder, {**result.run, **found, "tables": tables}, kept)
    )


def load_result(path: str | os.PathLike[str]) -> Result:
    """Open a result folder.

    Parameters
    ----------
    path
        The folder that ``--out`` named, or its ``run.json``.

    Returns
    -------
    Result
        Its tables have the names, numbers and types that were computed.

    Raises
    ------
    InputError
        If the folder is not a whole result, or a newer genlace wrote it.
    """
    folder = result_folder(path)
    run = read_record(folder)
    tables = {
        name: _load_table(folder, name, about)
        for name, about in run["tables"].items()
        # A folder is shared without its subjects' IDs.
        if name != "subjects" or (folder / table_file(name)).exists()
    }
    arrays = _load_arrays(folder / _ARRAYS) if _ARRAYS in run["files"] else {}
    found = {key: run[key] for key in _FOUND}
    return Result(**found, tables=tables, arrays=arrays, run=run, path=folder)


def result_folder(path: str | os.PathLike[str]) -> Path:
    """The folder that ``path`` names, if it holds a result."""
    path = Path(path).expanduser()
    folder = path.parent if path.name == RECORD else path
    recover(folder)
    run = read_record(folder)
    if "tables" not in run:
        inner = [Path(name).parent for name in run.get("files", ()) if name.endswith(f"/{RECORD}")]
        choices = " or ".join(str(folder / name) for name in inner) or "an analysis's --out folder"
        raise InputError(
            f"{folder}: {run.get('command')} wrote it, and it is not a result. Give {choices}."
        )
    if lost := sorted({*_FOUND, "files"} - run.keys()):
        raise _damaged(folder / RECORD, f"it has no {lost[0]}")
    if run["kind"] not in _KINDS:
        raise InputError(f"{folder}: this genlace knows no result of {run['kind']}. Upgrade it.")
    return folder


def table_file(table: str) -> str:
    """The name of a table's file."""
    return f"{table}.tsv.gz" if table in _GZIPPED else f"{table}.tsv"


def _load_table(folder: Path, name: str, about: Any) -> pd.DataFrame:
    match about:
        # The name becomes a file's when the result is revised, so it may not lead elsewhere.
        case {"rows": int(rows), "columns": dict(columns)} if name.isidentifier():
            file = table_file(name)
        case _:
            raise _damaged(folder / RECORD, f"it misdescribes the table {name}")
    try:
        table = read_tsv(folder / file, {column: str(kind) for column, kind in columns.items()})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder / file, error) from None
    if len(table) != rows:
        raise _damaged(folder / file, f"{len(table):,} rows in place of {rows:,}")
    return table


def _load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, cause: object) -> InputError:
    state = f"it has changed since genlace wrote it ({cause})" if path.exists() else "it is missing"
    return InputError(f"{path}: {state}. Restore it, or run the analysis again.")
