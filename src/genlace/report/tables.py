"""Turn a result's table into the cells of a page."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from genlace.report.blocks import Column, Link, Table
from genlace.report.columns import COLUMNS
from genlace.wording import first_few

MOST_ROWS = 5_000
_MOST_NAMES = 12
_LEAST_PROBABILITY = 1e-300
_IN_ANY_UNITS = ("beta", "standard_error", "expected", "odds_ratio")
_LISTS = ("locus_snps", "members", "partners", "genes")


def table(
    title: str,
    frame: pd.DataFrame,
    columns: Sequence[str] | None = None,
    *,
    reading: str = "",
    file: str | None = None,
    titles: Mapping[str, str] | None = None,
    links: Mapping[str, str] | None = None,
    most: int = MOST_ROWS,
    total: int | None = None,
) -> Table | None:
    """Show those of ``columns`` that ``frame`` has anything in. An empty frame gives no table.

    ``titles`` renames columns, and ``links`` names the column that holds another's web address.
    ``total`` is the number of rows, if the caller has cut ``frame`` already.
    """
    shown = frame.head(most)
    names = [name for name in columns or frame.columns if name in shown and _filled(shown[name])]
    if not names:
        return None
    cells: dict[str, Sequence[str | Link]] = {name: _cells(shown[name]) for name in names}
    for name, addresses in (links or {}).items():
        if addresses in shown:
            cells[name] = list(map(_linked, shown[name], shown[addresses], strict=True))
    headers = [_header(shown[name], titles or {}) for name in names]
    rows = list(zip(*cells.values(), strict=True))
    return Table(title, reading, headers, rows, total or len(frame), file)


def _filled(column: pd.Series) -> bool:
    return bool((column.notna() & column.ne("")).any())


def _header(column: pd.Series, titles: Mapping[str, str]) -> Column:
    name = str(column.name)
    title, meaning = COLUMNS.get(name, (name.replace("_", " ").capitalize(), ""))
    return Column(titles.get(name, title), meaning, column.dtype.kind in "iuf")


def _linked(text: str, address: str) -> str | Link:
    return Link(text, address) if address.startswith(("https://", "http://")) else text


def _cells(column: pd.Series) -> list[str]:
    name, known = str(column.name), column.dropna()
    if column.dtype.kind == "b":
        cells = ["yes" if value else "no" for value in known]
    elif column.dtype.kind in "iuf":
        cells = _numbers(name, known.to_numpy(dtype=float))
    else:
        cells = [
            first_few(value.split(","), _MOST_NAMES) if name in _LISTS else str(value)
            for value in known
        ]
    filled = np.full(len(column), "", dtype=object)
    filled[column.notna().to_numpy()] = cells
    return list(filled)


def _numbers(name: str, values: np.ndarray) -> list[str]:
    if name.endswith(("p_value", "q_value")):
        return list(map(_probability, values))
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if "correlation" in name:
        style = "z.3f"
    elif name in _IN_ANY_UNITS:
        return [_signed(value, "z,.0f" if abs(value) >= 999.5 else "z#.3g") for value in values]
    elif largest >= 1000 or (values == values.round()).all():
        style = "z,.0f"
    else:
        style = "z.1f" if largest >= 10 else "z.2f" if largest >= 1 else "z.3f"
    return [_signed(value, style) for value in values]


def _probability(p: float) -> str:
    if p < _LEAST_PROBABILITY:
        return f"<{_LEAST_PROBABILITY}"
    return f"{p:#.3g}" if p >= 1e-3 else f"{p:.1e}".replace("e-0", "e-")


def _signed(value: float, style: str) -> str:
    text = format(value, style).rstrip(".").replace("inf", "\N{INFINITY}")
    return re.sub("^-", "\N{MINUS SIGN}", text)
