"""Numbers that stand for a missing value, such as PLINK's -9 and SPSS's 999."""

import numpy as np
import pandas as pd

from genlace.wording import first_few

_CODES = (-99999, -9999, -999, -99, -9, 999, 9999, 99999)
_PLINK_CODE = -9
_FEWEST_OTHERS = 3
_RANGES_AWAY = 4


def blank_missing_codes(
    table: pd.DataFrame, source: str, is_plink: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Make a code missing where it cannot be a value of its column, and say so."""
    numeric = np.flatnonzero(table.dtypes == "float64")
    values, counts = table.iloc[:, numeric].to_numpy(), dict[float, list[str]]()
    coded = np.zeros(values.shape, bool)
    for code in _CODES:
        coded |= values == code
    for place in np.flatnonzero(coded.any(axis=0)):
        column = values[:, place]
        others = column[~coded[:, place] & ~np.isnan(column)]
        for code in np.unique(column[coded[:, place]]):
            if (is_plink and code == _PLINK_CODE) or _stands_apart(code, others):
                counts.setdefault(code, []).append(table.columns[numeric[place]])
                column = np.where(column == code, np.nan, column)
                table.isetitem(numeric[place], column)
    notes = [
        f"{code:g} was taken to mean missing in {source}: {first_few(names, 10)}."
        for code, names in counts.items()
    ]
    return table, notes


def _stands_apart(code: float, others: np.ndarray) -> bool:
    if others.size < _FEWEST_OTHERS:
        return False
    low, high = others.min(), others.max()
    if code < 0:
        return bool(low >= 0 or low - code > _RANGES_AWAY * (high - low))
    return bool(code - high > _RANGES_AWAY * (high - low) and code > 2 * high)
