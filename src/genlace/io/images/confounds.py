"""Head motion and other nuisance signals, from fMRIPrep, SPM or FSL."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from genlace.errors import InputError
from genlace.io.tables import Sheet, read_sheet
from genlace.numerics.types import Floats, Mask

# Each as fMRIPrep spells it now, and before version 1.2.
_MOTION = (
    *(("trans_x", "X"), ("trans_y", "Y"), ("trans_z", "Z")),
    *(("rot_x",), ("rot_y",), ("rot_z",)),
)
_SIGNALS = {"tissue": ("white_matter", "csf"), "global": ("global_signal",)}
_HEAD_RADIUS_MM = 50


@dataclass(frozen=True, eq=False)
class Confounds:
    regressors: Floats
    """Volumes x terms, complete."""
    displacement: Floats
    """Framewise, in millimetres. NaN for the first volume, and where motion is unknown."""
    unsteady: Mask
    """The volumes before the scanner reached its steady state."""


def read_confounds(path: Path, terms: list[str], volumes: int) -> Confounds:
    """Read ``terms``: motion, motion24, tissue, global, or columns by name or pattern.

    A term that ends in ``?`` is left out if the file does not have it.
    """
    sheet = read_sheet(path, header=None)
    if len(sheet) != volumes:
        raise InputError(
            f"{path}: it has {len(sheet)} rows, but its run has {volumes} volumes. If volumes were "
            "removed from the run, remove their rows too."
        )
    motion = _motion(sheet, path)
    blocks = [_term(sheet, term, motion) for term in terms]
    displacement = np.full(volumes, np.nan)
    if column := sheet.find("framewise_displacement"):
        displacement = sheet.numbers([column])[:, 0]
    elif motion is not None:
        steps = np.abs(np.diff(motion, axis=0))
        displacement[1:] = steps[:, :3].sum(axis=1) + _HEAD_RADIUS_MM * steps[:, 3:].sum(axis=1)
    marks = [name for name in sheet.columns if name.startswith(("non_steady", "NonSteady"))]
    unsteady = (sheet.numbers(marks) > 0).any(axis=1) if marks else np.zeros(volumes, bool)
    return Confounds(np.column_stack([np.empty((volumes, 0)), *blocks]), displacement, unsteady)


def _motion(sheet: Sheet, path: Path) -> Floats | None:
    """Three translations in millimetres, then three rotations in radians."""
    if sheet.has_header:
        names = [name for spellings in _MOTION if (name := sheet.find(*spellings))]
        return _complete(sheet, names) if len(names) == 6 else None
    if len(sheet.columns) != 6:
        raise InputError(
            f"{path}: it has no header and {len(sheet.columns)} columns, where SPM's rp file has "
            "6. Give it a header, and name its columns in --regress."
        )
    motion = _complete(sheet, sheet.columns)
    return np.roll(motion, 3, axis=1) if path.suffix == ".par" else motion


def _term(sheet: Sheet, term: str, motion: Floats | None) -> Floats:
    name = term.removesuffix("?")
    if name in ("motion", "motion24") and motion is not None:
        if name == "motion":
            return motion
        linear = np.column_stack([motion, np.diff(motion, axis=0, prepend=motion[:1])])
        return np.column_stack([linear, linear**2])
    columns = [found for wanted in _SIGNALS.get(name, [name]) if (found := sheet.find(wanted))]
    if "*" in name:
        columns = [column for column in sheet.columns if fnmatchcase(column, name)]
    if len(columns) >= len(_SIGNALS.get(name, [name])):
        return _complete(sheet, columns)
    if term.endswith("?"):
        return np.empty((len(sheet), 0))
    wanted = "columns trans_x to rot_z" if name.startswith("motion") else f"{name!r}"
    raise InputError(
        f"{sheet.source}: it has no {wanted}. Give --regress motion, motion24, tissue, global or "
        f"names of its columns, which start {', '.join(sheet.columns[:6])}."
    )


def _complete(sheet: Sheet, columns: list[str]) -> Floats:
    """These columns. A derivative has no first value, and takes its second."""
    values = np.array(sheet.numbers(columns))
    values[0] = np.where(np.isnan(values[0]), values[min(1, len(values) - 1)], values[0])
    for row, column in np.argwhere(np.isnan(values))[:1]:
        raise InputError(
            f"{sheet.place(row, columns[column])}: the value is missing. Fill it in, or leave the "
            "column out of --regress."
        )
    return values
