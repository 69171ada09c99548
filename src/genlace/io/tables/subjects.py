"""Tables with one row for each subject."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from genlace.data import limits
from genlace.errors import InputError
from genlace.io.tables.cells import split_sheet_name
from genlace.io.tables.codes import blank_missing_codes
from genlace.io.tables.freesurfer import tidy_freesurfer
from genlace.io.tables.id_column import find_id_column
from genlace.io.tables.joining import join_tables
from genlace.io.tables.numbers import is_number
from genlace.io.tables.sheet import Sheet, read_sheet
from genlace.io.tables.visits import choose_visit, refuse_repeats
from genlace.io.text import as_paths, format_suffix

_PLINK_SUFFIXES = (".phe", ".phen", ".pheno", ".cov", ".covar", ".qcovar", ".eigenvec")
_TOTALS = r"(grand )?(total|sum|mean|average|median|sd|std|stdev|min|max|count):?"
_EXTRACTED = ("voxels.tsv", "regions.tsv")


def read_table(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    categories: Collection[str] = (),
    numeric: Collection[str] | None = None,
    visit: str | None = None,
) -> pd.DataFrame:
    """Read a subjects x variables table, or join several by subject.

    Parameters
    ----------
    paths : path or list of paths
        Delimited text (compressed or not), a workbook, Parquet, or a folder that ``extract`` wrote.
        ``book.xlsx:NAME`` chooses a sheet.
    categories : collection of str
        Columns to keep as text even if they hold numbers.
    numeric : collection of str, optional
        The only columns to read as numbers, so that faults in the others do no harm.
    visit : str, optional
        The visit to keep where subjects have several: ``"COLUMN=VALUE"``, or just the value.

    Returns
    -------
    DataFrame
        Indexed by subject ID as text. Numbers are floats, words stay text, and missing is NaN.
        ``attrs["notes"]`` says what was decided on the way.
    """
    files = dict.fromkeys(map(_in_folder, as_paths(paths)))
    return join_tables([_read_one(path, categories, numeric, visit) for path in files])


def table_path(path: Path) -> Path:
    """The file that `read_table` reads for ``path``."""
    return split_sheet_name(_in_folder(path))[0]


def _in_folder(path: Path) -> Path:
    """``path``, or the table in it if it is a folder that ``extract`` wrote."""
    if not path.is_dir():
        return path
    for name in _EXTRACTED:
        if (path / name).is_file():
            return path / name
    if (path / "timeseries").is_dir():
        raise InputError(f"{path}: it holds time series. Give it to genlace connectivity.")
    raise InputError(f"{path}: it is a folder without {' or '.join(_EXTRACTED)}. Give a table.")


def _read_one(
    path: Path, categories: Collection[str], numeric: Collection[str] | None, visit: str | None
) -> pd.DataFrame:
    sheet, notes = _with_header(read_sheet(path), path)
    key, passed_over = find_id_column(sheet)
    sheet = _without_margins(sheet, key)
    sheet, visit_column, visit_notes = choose_visit(sheet, key, visit)
    limits.SUBJECTS.check(len(sheet), sheet.source)
    is_plink = sheet.find("IID") == key
    family = sheet.find("FID") if is_plink else None
    ids = _subject_ids(sheet, key, family)

    named = {column for name in categories if (column := sheet.find(name))}
    pedigree = {family, sheet.find("SID"), sheet.find("PAT"), sheet.find("MAT")} if is_plink else ()
    skipped = {*passed_over, *pedigree, visit_column}.difference(named) | {key}
    if listed := ", ".join(name for name in passed_over if name and name not in named):
        notes.append(f"In {sheet.source} the subject ID is {key}, and {listed} was left out.")
    columns = [name for name in sheet.columns if name not in skipped]
    unneeded = () if numeric is None else set(columns).difference(map(sheet.find, numeric))
    table = sheet.to_frame(columns, categories=named.union(unneeded)).set_axis(ids)
    if "" in table:
        raise InputError(f"{sheet.source}: a column with values has no name. Name it or remove it.")
    table, code_notes = blank_missing_codes(tidy_freesurfer(table, key), sheet.source, is_plink)
    table.attrs = {"source": path.name, "notes": [*notes, *visit_notes, *code_notes]}
    return table


def _with_header(sheet: Sheet, path: Path) -> tuple[Sheet, list[str]]:
    """PLINK and GCTA allow FID, IID and values with no header. Other tables need one."""
    if sheet.has_header:
        return sheet, []
    if len(sheet.columns) > 2:
        families, ids = map(sheet.text, sheet.columns[:2])
        if format_suffix(path) in _PLINK_SUFFIXES or (families.eq(ids) | families.eq("0")).all():
            stem = re.sub(r"\..*", "", path.name)
            names = [f"{stem}_{number}" for number in range(1, len(sheet.columns) - 1)]
            note = f"{sheet.source} has no header, and was read as FID, IID and then values."
            return sheet.rename(["FID", "IID", *names]), [note]
    raise InputError(
        f"{sheet.rows.place(0)}: the table starts with values, not names. "
        "Add a header row that names the ID column and every other."
    )


def _without_margins(sheet: Sheet, key: str) -> Sheet:
    """Leave out a row of units below the header, and totals and means below the subjects."""
    ids = sheet.text(key)
    is_total = ids.str.fullmatch(_TOTALS, case=False).to_numpy()
    has_units = ids[0] == "" and not is_number(sheet.rows[:1].block(sheet.places)).any()
    end = len(ids) - np.logical_and.accumulate(is_total[::-1]).sum()
    return sheet.select(slice(int(has_units), end)) if end > has_units else sheet


def _subject_ids(sheet: Sheet, key: str, family: str | None) -> pd.Index:
    ids = sheet.text(key)
    for row in np.flatnonzero(ids == "")[:1]:
        raise InputError(f"{sheet.place(row, key)}: the subject ID is empty. Fill it in.")
    for row in np.flatnonzero(ids.str.fullmatch(r"\d[.,]\d+E\+\d+"))[:1]:
        raise InputError(
            f"{sheet.place(row, key)}: a spreadsheet has rounded the subject ID to {ids[row]}. "
            "Export the table again with that column as text."
        )
    if family and not ids.is_unique and (joined := sheet.text(family) + "_" + ids).is_unique:
        ids = joined
    refuse_repeats(sheet, ids, key)
    return pd.Index(ids, name=key or None)
