"""Keep one visit for each subject. Repeated visits would count one person several times."""

import re
import shlex

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.tables.sheet import Sheet

_VISIT_NAMES = (
    *("session_id", "session", "ses", "visit", "visit_id", "visit_code", "VISCODE", "eventname"),
    *("redcap_event_name", "event", "timepoint", "wave", "instance"),
)
_SESSION_IN_ID = r"_ses-([A-Za-z0-9]+)"


def choose_visit(sheet: Sheet, key: str, visit: str | None) -> tuple[Sheet, str | None, list[str]]:
    """The rows of ``visit``, the column that then says nothing, and notes.

    A table without the visit's column, such as one of birth dates, is kept whole.
    """
    name, _, value = (part.strip() for part in (visit or "").rpartition("="))
    column, visits = _find_visits(sheet, key, name)
    if visits is None:
        return (
            sheet,
            None,
            [f"{sheet.source} names no visits, so all of it was kept."] if visit else [],
        )
    if not visit:
        if column is None or visits.nunique() > 1:
            return sheet, None, []
        return sheet, column, [f"{sheet.source} is all of one visit, so {column} was left out."]
    chosen = (visits.map(_plain) == _plain(value)).to_numpy()
    if not chosen.any():
        raise InputError(
            f"{sheet.source}, column {column or key!r}: no row is of the visit {value!r}. "
            f"Choose from {_some(visits)}."
        )
    note = f"Visit {value} has {chosen.sum():,} of the {chosen.size:,} rows of {sheet.source}."
    return sheet.select(chosen), column, [note]


def refuse_repeats(sheet: Sheet, ids: pd.Series, key: str) -> None:
    """Refuse a subject with several rows, and say how to choose between them."""
    people = ids.str.replace(f"{_SESSION_IN_ID}.*", "", regex=True)
    if people.is_unique:
        return
    repeated = people[people.duplicated()].iloc[0]
    one, another = sheet.rows.lines[np.flatnonzero(people == repeated)[:2]]
    column, visits = _find_visits(sheet, key, "")
    if visits is None or visits[people == repeated].nunique() == 1:
        fix = "Keep one row for each subject, or choose a visit with --visit COLUMN=VALUE."
    else:
        choice = f"{column}={visits[0]}" if column else visits[0]
        fix = f"Choose one visit of {_some(visits)}, as in --visit {shlex.quote(choice)}."
    raise InputError(
        f"{sheet.source}, column {key!r}: the subject ID {repeated!r} is repeated, on lines {one} "
        f"and {another}. {fix}"
    )


def _find_visits(sheet: Sheet, key: str, name: str) -> tuple[str | None, pd.Series | None]:
    """The column that names each row's visit, and its values. BIDS may put them in the IDs."""
    if (column := sheet.find(*([name] if name else _VISIT_NAMES))) not in (None, key):
        return column, sheet.text(column)
    ids = sheet.text(key)
    if ids.str.contains("_ses-", regex=False).all():
        return None, "ses-" + ids.str.extract(_SESSION_IN_ID, expand=False).fillna("")
    return None, None


def _plain(visit: str) -> str:
    return re.sub(r"^(ses-)?0*(?=.)|\.0$", "", visit.casefold())


def _some(visits: pd.Series) -> str:
    return ", ".join(map(repr, visits.unique()[:8]))
