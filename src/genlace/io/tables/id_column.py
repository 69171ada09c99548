"""Find the column that names the subjects, which row numbers must not pass for."""

import re

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.tables.freesurfer import is_freesurfer_corner
from genlace.io.tables.sheet import Sheet, find_column
from genlace.prepare.alignment import loose_ids

_SUBJECT_NAMES = (
    *("IID", "participant_id", "subject_id", "subject", "participant", "src_subject_id", "eid"),
    *("subjectkey", "subj_id", "sub_id", "subj", "sample_id", "patient_id", "PTID"),
)
_ROW_NAMES = ("", "X", "Unnamed: 0", "index", "row", "no", "nr", "lfd nr", "s no", "num", "number")
_LIKE_AN_ID_NAME = re.compile(r"(?i:subj|particip|patient|proband|(\b|_)(id|code)$)|[a-zR]ID$")
_NUMBER = r"[-+\d.,eE]*|NA"
_WHOLE_NUMBER = r"0|[1-9]\d{0,17}"
_FRACTION = r"-?\d*[.,]\d*[1-9]\d*"
_DATE = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}([ T].*)?"
_OPENING_COLUMNS = 50
# In fewer rows than this, any column may count up or be unique by chance.
_FEWEST_ROWS = 5


def find_id_column(sheet: Sheet) -> tuple[str, list[str]]:
    """The column of subject IDs, and the others that number the rows or name the subjects."""
    first, named = sheet.columns[0], _named_as_subjects(sheet)
    known = list(dict.fromkeys(filter(None, [*named, sheet.find("ID")])))
    if iid := sheet.find("IID"):
        key = iid
    elif named:
        key = min(named, key=lambda column: (_is_serial(sheet.text(column)), column != first))
        _refuse_other_labels(sheet, key)
    else:
        key = known[0] if known else first
        if rival := _better_than_numbers(sheet, key):
            known, key = [key], rival
    others = [first, *known] if _numbers_rows(sheet, first) else known
    return key, [column for column in dict.fromkeys(others) if column != key]


def is_named_as_id(column: str) -> bool:
    """Whether a column's name alone says that it holds IDs."""
    return bool(find_column([column], *_SUBJECT_NAMES) or _LIKE_AN_ID_NAME.search(column))


def _named_as_subjects(sheet: Sheet) -> list[str]:
    if named := list(dict.fromkeys(filter(None, map(sheet.find, _SUBJECT_NAMES)))):
        return named
    # R's names for measures, such as lh.insula.area, look like FreeSurfer's corner.
    corners = list(filter(is_freesurfer_corner, sheet.columns))
    is_corner = len(corners) == 1 and not sheet.text(corners[0]).str.fullmatch(_NUMBER).all()
    return corners if is_corner else []


def _better_than_numbers(sheet: Sheet, key: str) -> str | None:
    """The column of IDs, if there is one beside a ``key`` of row numbers or measurements."""
    numbers = sheet.text(key)
    if not (measured := numbers.str.fullmatch(_FRACTION).mean() > 0.5) and not _is_whole(numbers):
        return None
    others = _others(sheet, key)
    rivals = [name for name, text in others.items() if _are_bids_labels(text)]
    headed_as_rows = find_column([key], *_ROW_NAMES) is not None
    if rivals or not (measured or headed_as_rows or _is_serial(numbers)):
        return next(iter(rivals), None)
    unique = {name: text for name, text in others.items() if text.is_unique}
    rivals = [
        name
        for name, text in unique.items()
        if _LIKE_AN_ID_NAME.search(name) and (_is_whole(text) or _are_words(text))
    ]
    rivals += [
        name for name, text in unique.items() if _are_words(text) and text.str.contains(r"\d").all()
    ]
    if headed_as_rows and (beside := next(iter(others), "")) in unique:
        if _are_words(unique[beside]):
            rivals.append(beside)
        elif not rivals and _is_whole(unique[beside]) and _counts_up(numbers):
            raise _two_candidates(sheet, key, beside)
    return next(iter(rivals), None)


def _refuse_other_labels(sheet: Sheet, key: str) -> None:
    """The subject 7 matches sub-007 in other files, so here it cannot be called sub-012."""
    ids = sheet.text(key)
    for name, text in _others(sheet, key).items() if _is_whole(ids) else ():
        labels = loose_ids(pd.Index(text)) if _are_bids_labels(text) else pd.Index(ids)
        if (labels.isin(ids) & (labels != ids.to_numpy())).any():
            raise _two_candidates(sheet, key, name)


def _two_candidates(sheet: Sheet, one: str, another: str) -> InputError:
    return InputError(
        f"{sheet.source}: either of the columns {one!r} and {another!r} could hold the subject "
        "IDs. Name the one that matches the genotypes IID, or remove the other."
    )


def _others(sheet: Sheet, key: str) -> dict[str, pd.Series]:
    return {name: sheet.text(name) for name in sheet.columns[:_OPENING_COLUMNS] if name != key}


def _numbers_rows(sheet: Sheet, column: str) -> bool:
    text = sheet.text(column)
    return _is_whole(text) and (find_column([column], *_ROW_NAMES) is not None or _counts_up(text))


def _cells(text: pd.Series) -> pd.Series:
    """Without the last row, which may be a total, and an empty cell in a row of units."""
    return text[text.ne("") & ((text.index < len(text) - 1) | text.str.contains(r"\d"))]


def _is_whole(text: pd.Series) -> bool:
    return (cells := _cells(text)).size > 0 and bool(cells.str.fullmatch(_WHOLE_NUMBER).all())


def _is_serial(text: pd.Series) -> bool:
    """Whether these could be row numbers, after sorting and the removal of some rows."""
    return _is_whole(text) and _cells(text).astype("int64").max() <= 2 * len(text)


def _counts_up(text: pd.Series) -> bool:
    numbers = _cells(text).astype("int64").to_numpy() if _is_whole(text) else np.empty(0)
    return bool(numbers.size >= _FEWEST_ROWS and numbers[0] <= 1 and (np.diff(numbers) == 1).all())


def _are_bids_labels(text: pd.Series) -> bool:
    return bool(text.str.match(r"(?i)sub(j|ject)?[-_]?\d|sub-\w").mean() > 0.5)


def _are_words(text: pd.Series) -> bool:
    """Whether these are no quantities and no dates. A leading zero makes 007 a word."""
    words = text.str.contains(r"^0\d|[^-+.,\deE]") & ~text.str.fullmatch(_DATE)
    return bool(words.mean() > 0.5)
