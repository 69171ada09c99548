"""Each subject's regional time series, from files of their own or from the output of extract."""

import os
import re
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa

from genlace.errors import InputError
from genlace.estimators.connectivity.series import MOTION, join_runs, orient
from genlace.io.subject_files import expand, group_by_subject
from genlace.io.tables.cells import read_cells
from genlace.io.tables.numbers import is_missing, is_number
from genlace.io.tables.sheet import sheet_from_rows
from genlace.io.text import format_suffix, reading
from genlace.io.tsv import read_tsv
from genlace.numerics.types import Floats
from genlace.parallel import map_blocks

type Sources = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

FOLDER = "timeseries"

_TABLES = (".csv", ".tsv", ".txt", ".1d", ".dat", ".npy", ".xlsx")
_CLOCKS = ("time", "t", "tr", "volume", "frame", "timepoint", "index")
_PLACEHOLDER = re.compile(r"(V|X|Var|t|TR|time|vol)_?\d+", re.IGNORECASE)


def read_timeseries(
    files: Sources, *, rows: str | None = None, n_regions: int | None = None
) -> dict[Hashable, pd.DataFrame]:
    """Read one table of time series for each subject, or for each run.

    Parameters
    ----------
    files
        Files, a glob, a folder of them, or the output of ``genlace extract``. A subject is named
        by the ``sub-`` label in the path, or else by the part of it that differs.
    rows : {"time", "regions"}, optional
        What the rows are, in files that name no regions. The default tells it from their shapes,
        and leaves them as they are if it cannot: `connectivity` then goes by its networks.
    n_regions
        How many regions there are, if known. It settles which way round the files are.

    Returns
    -------
    dict
        A time points x regions table for each subject. Several runs are stacked, with the run as
        the outer level of the index.
    """
    paths, motion = _locate(files)
    listed = [path for own in paths.values() for path in own]
    tables = map_blocks(_read_file, listed, label="Reading time series")
    runs = orient(dict(zip(listed, tables, strict=True)), n_regions, rows, from_files=True)
    series: dict[Hashable, pd.DataFrame] = {}
    for subject, own in paths.items():
        for path in own[1:]:
            if set(runs[path].columns) != set(runs[own[0]].columns):
                raise InputError(f"{path}: its regions are not those of {own[0]}. Use one atlas.")
        series[subject] = join_runs([runs[path] for path in own], motion.get(subject, np.nan))
        series[subject].attrs["source"] = str(own[0])
    return series


def timeseries_paths(files: Sources) -> list[Path]:
    """The files that `read_timeseries` reads."""
    return [path for own in _locate(files)[0].values() for path in own]


def run_paths(folder: Path, subject: Hashable, runs: int) -> list[Path]:
    """Where extract keeps a subject's runs."""
    name = quote(str(subject), safe="")
    endings = [f"_run-{number + 1}" for number in range(runs)] if runs > 1 else [""]
    return [folder / FOLDER / f"{name}{ending}.tsv" for ending in endings]


def _locate(files: Sources) -> tuple[dict[str, list[Path]], dict[str, float]]:
    """Each subject's files, and their head motion where extract measured it."""
    extracted, motion, loose = {}, {}, []
    for path in expand([files] if isinstance(files, str | os.PathLike) else files):
        if (path / "coverage.tsv").is_file():
            for subject, runs, moved in _extracted_subjects(path):
                if subject in extracted:
                    raise InputError(f"{path}: an earlier folder has some of its subjects too.")
                extracted[subject], motion[subject] = run_paths(path, subject, runs), moved
        elif path.is_dir():
            inner = (path / FOLDER if (path / FOLDER).is_dir() else path).iterdir()
            loose += sorted(p for p in inner if format_suffix(p) in _TABLES and p.name[0] != ".")
        else:
            loose.append(path)
    if not (extracted or loose):
        raise InputError(f"{files}: it holds no time series. Give one table for each subject.")
    way_out = "Narrow the glob, or name the files sub-01.tsv, sub-01_run-2.tsv and so on."
    return extracted | (group_by_subject(loose, way_out) if loose else {}), motion


def _extracted_subjects(folder: Path) -> Sequence[tuple[str, int, float]]:
    if not (folder / FOLDER).is_dir():
        raise InputError(
            f"{folder}: extract wrote no time series there. Run it with --output timeseries."
        )
    with reading(folder / "subjects.tsv", "the table that extract wrote", ValueError, KeyError):
        columns = {"subject": "str", "runs": "int64", MOTION: "float64"}
        table = read_tsv(folder / "subjects.tsv", columns)
    return list(table[table["runs"] > 0].itertuples(index=False))


def _read_file(path: Path) -> pd.DataFrame | Floats:
    """Time points x regions if the file names its regions, and otherwise its bare numbers."""
    if format_suffix(path) == ".npy":
        with reading(path, "a NumPy array", ValueError, TypeError, EOFError):
            return np.load(path).astype(float)
    lines, delimiter = read_cells(path)
    # Volumes censored at the start would pass for a header.
    blank = next((n for n in range(len(lines)) if not is_missing(pa.array(lines.row(n))).all()), 0)
    sheet = sheet_from_rows(lines[blank:], delimiter, header=None)
    columns, first = sheet.columns, pa.array(sheet.text(sheet.columns[0]))
    if (~is_number(first) & ~is_missing(first)).mean() > 0.5:
        names, values = sheet.text(columns[0]), sheet.numbers(columns[1:])
        body = slice(int(_counts_up(values[0])), None)
        return pd.DataFrame(values[body].T, columns=names[body].to_list())
    values = sheet.numbers()
    if sheet.has_header:
        named = [name for name in columns if name and name.casefold() not in _CLOCKS]
        table = pd.DataFrame(values, columns=columns)[named]
        if all(map(_PLACEHOLDER.fullmatch, named)):
            return table.to_numpy()
        return table.rename(columns=lambda name: name.removeprefix("#"))
    # pandas and spreadsheets number the rows and the columns.
    header, index = _counts_up(values[0, 1:]), _counts_up(values[1:, 0])
    names, values = values[0, int(index) :], values[int(header) :, int(index) :]
    if header and np.ptp(np.diff(names)) > 0:
        return pd.DataFrame(values, columns=[f"{name:.0f}" for name in names])
    return values


def _counts_up(values: Floats) -> bool:
    """Whether these are row or column numbers, region codes or times, and so no signal."""
    steps = np.diff(values)
    if steps.size < 1 or not (steps > 0).all():
        return False
    return bool((values % 1 == 0).all() or (steps.size > 2 and np.allclose(steps, steps[0])))
