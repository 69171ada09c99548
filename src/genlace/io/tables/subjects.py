"""Tables with one row for each subject."""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from genlace.io.tables.sheet import read_sheet


def read_table(path: str | os.PathLike[str], *, categories: Collection[str] = ()) -> pd.DataFrame:
    """Read a subjects x variables table, indexed by subject ID as text."""
    sheet = read_sheet(path)
    key = sheet.find("IID") or sheet.columns[0]
    columns = [name for name in sheet.columns if name not in (key, sheet.find("FID"))]
    table = sheet.to_frame(columns, categories=categories).set_axis(pd.Index(sheet.text(key)))
    table.attrs = {"source": Path(path).name, "notes": []}
    return table
