"""Undo the options of aparcstats2table and asegstats2table that change a table's layout."""

import re

import pandas as pd

from genlace.prepare.freesurfer_names import describe_freesurfer

_APARC_CORNER = re.compile(r"(lh|rh)\.\w+(?:\.\w+)*\.(\w+)")
_WHOLE_BRAIN = ("eTIV", "BrainSegVolNotVent")


def is_freesurfer_corner(name: str) -> bool:
    """Whether FreeSurfer's scripts head the column of subjects so."""
    return name.lower().startswith("measure:") or _APARC_CORNER.fullmatch(name) is not None


def tidy_freesurfer(table: pd.DataFrame, corner: str) -> pd.DataFrame:
    """Subjects as rows and regions with their full names. ``corner`` heads the first column."""
    if not is_freesurfer_corner(corner):
        return table
    aparc = _APARC_CORNER.fullmatch(corner)

    def full_name(name: str) -> str:
        if not aparc or name in _WHOLE_BRAIN:
            return name
        side, measure = aparc.groups()
        return f"{side}_{name.removeprefix(f'{side}_').removesuffix(f'_{measure}')}_{measure}"

    if any(describe_freesurfer(full_name(name))[0] for name in table.index):  # --transpose
        table = table.T.rename_axis(index=corner, columns=None)
    return table.rename(columns=full_name)  # --parcid-only
