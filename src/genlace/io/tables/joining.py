"""Join tables of the same subjects, or stack tables of the same columns."""

from functools import reduce

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.numerics.types import Mask
from genlace.prepare.alignment import locate_subjects, nobody_in_common


def join_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table with everyone in any of ``tables``, and NaN where a table lacks a subject."""
    if not tables:
        raise InputError("No table was given. Name a file.")
    return reduce(_join, tables)


def _join(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    ours, theirs = left.attrs["source"], right.attrs["source"]
    rows, matched = locate_subjects((theirs, right.index), (ours, left.index))
    notes = [*left.attrs["notes"], *right.attrs["notes"], *matched]
    if (rows < 0).all():
        if set(left.columns) != set(right.columns):
            raise nobody_in_common({ours: left.index, theirs: right.index})
        joined = pd.concat([left, right])
        notes.append(f"{theirs} has the columns of {ours} for other subjects, who were added.")
    else:
        right = right.set_axis(right.index.where(rows < 0, left.index[rows]))
        if 2 * (rows >= 0).sum() <= min(len(left), len(right)):
            _refuse_conflicts(left.iloc[rows[rows >= 0]], right[rows >= 0])
        everyone = left.index.append(right.index[rows < 0]).rename(left.index.name)
        joined = _side_by_side(left.reindex(everyone), right.reindex(everyone), notes)
    joined.attrs = {"source": f"{ours} + {theirs}", "notes": notes}
    return joined


def _refuse_conflicts(left: pd.DataFrame, right: pd.DataFrame) -> None:
    """In batches of mostly different subjects, a shared name is one measure with one value."""
    for name in left.columns.intersection(right.columns):
        for subject in left.index[_differ(left[name], right[name])][:1]:
            raise InputError(
                f"{right.attrs['source']}, column {name!r}: the subject {subject!r} has another "
                f"value in {left.attrs['source']}, though the two share few subjects. "
                "Keep each subject in one file, or rename the columns if they are other measures."
            )


def _side_by_side(left: pd.DataFrame, right: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A column in both is kept once if they agree, as eTIV does between hemispheres."""
    source, renamed = right.attrs["source"], {}
    shared = left.columns.intersection(right.columns)
    for name in shared:
        if _differ(left[name], right[name]).any():
            renamed[name] = f"{name} ({source})"
            while renamed[name] in left:
                renamed[name] += f" ({source})"
    if renamed:
        notes.append(
            f"{len(renamed):,} columns of {source} have earlier columns' names but other values, "
            "so the file's name was added to theirs."
        )
    same = shared.difference(renamed)
    left[same] = left[same].combine_first(right[same])
    return pd.concat([left, right.drop(columns=same).rename(columns=renamed)], axis=1)


def _differ(one: pd.Series, another: pd.Series) -> Mask:
    both = (one.notna() & another.notna()).to_numpy()
    if one.dtype == another.dtype == "float64":
        return both & ~np.isclose(one, another, rtol=1e-5, atol=0)
    return both & (one.to_numpy(object) != another.to_numpy(object))
