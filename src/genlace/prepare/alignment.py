"""Match subjects between inputs by ID, never by row."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.numerics.types import Ints

logger = logging.getLogger(__name__)

_DECORATION = re.compile(r"^(.*[/\\])?(sub(j|ject)?([-_]|(?=\d)))?|(_ses-|\.long\.).*$|(?<=\d)\.0$")
_PADDING = re.compile(r"(?<![\d.])0+(?=\d)")
_OPENING_COLUMNS = 1_000


@dataclass(frozen=True, eq=False)
class Match:
    """Which rows of several inputs are the same subject."""

    subjects: pd.Index
    """Those in every input, as the first one spells them, sorted."""
    rows: dict[str, Ints]
    """For each input, the position of each of ``subjects``."""
    table: pd.DataFrame
    """Everyone in any input: subject, kept, reason."""
    notes: list[str]


def match_subjects(sources: Mapping[str, pd.Index], family_ids: pd.Index | None = None) -> Match:
    """Find the subjects that every source has. ``family_ids`` are the first source's FIDs."""
    _refuse_row_numbers(sources)
    ids = {name: subject_ids(index, name) for name, index in sources.items()}
    first, *others = ids
    rows: dict[str, Ints] = {first: np.arange(len(ids[first]))}
    notes = []
    for name in others:
        rows[name], found = locate_subjects((first, ids[first]), (name, ids[name]), family_ids)
        notes += found
    shared = np.flatnonzero(np.min(list(rows.values()), axis=0) >= 0)
    if not shared.size:
        raise nobody_in_common(ids)
    labels = sources[first] if sources[first].dtype.kind in "iuf" else ids[first]
    shared = shared[labels[shared].argsort()]
    shared_rows = {name: found[shared] for name, found in rows.items()}
    return Match(sources[first][shared], shared_rows, _list_everyone(ids, rows), notes)


def align(*frames: Any) -> tuple[Any, ...]:
    """Keep the subjects that all inputs share, in one order.

    IDs that differ only in letter case, leading zeros or a ``sub-`` prefix are matched when that
    is one-to-one.

    Parameters
    ----------
    *frames : DataFrame, Series or Genotypes
        Rows are subjects, indexed by ID.

    Returns
    -------
    tuple
        The inputs, sorted by ID. Tables take the first input's spelling of the IDs.

    Examples
    --------
    >>> age = pd.Series([31, 45, 28], index=["007", "008", "009"])
    >>> volume = pd.Series([4.1, 3.8], index=["sub-9", "sub-7"])
    >>> align(age, volume)[1].to_dict()
    {'007': 3.8, '009': 4.1}
    """
    if not frames or not all(isinstance(f, pd.DataFrame | pd.Series | Genotypes) for f in frames):
        raise InputError("Subjects are matched by ID. Give DataFrames, Series or Genotypes.")
    named = {f"input {number}": frame for number, frame in enumerate(frames, 1)}
    match = match_subjects(
        {name: f.subjects if isinstance(f, Genotypes) else f.index for name, f in named.items()},
        family_ids_of(frames[0]) if isinstance(frames[0], Genotypes) else None,
    )
    for note in match.notes:
        logger.info(note)
    return tuple(
        frame.select(subjects=match.rows[name])
        if isinstance(frame, Genotypes)
        else frame.iloc[match.rows[name]].set_axis(match.subjects)
        for name, frame in named.items()
    )


def family_ids_of(genotypes: Genotypes) -> pd.Index | None:
    """The FID of each selected subject, if the file has them."""
    families = genotypes.file_family_ids
    return None if families is None else families[genotypes.rows]


def subject_ids(index: pd.Index, source: str) -> pd.Index:
    """Any index as text, refused if an ID is missing or repeated."""
    ids = index if index.dtype == "str" else pd.Index(map(_as_text, index), dtype="str")
    for row in np.flatnonzero(ids.isna() | (ids == ""))[:1]:
        raise InputError(f"{source}, row {row + 1}: the subject ID is missing. Fill it in.")
    if not ids.is_unique:
        repeated = ids[ids.duplicated()][0]
        one, another = np.flatnonzero(ids == repeated)[:2] + 1
        raise InputError(
            f"{source}: the subject ID {repeated!r} is repeated, in rows {one} and {another}. "
            "Keep one row for each subject."
        )
    return ids


def locate_subjects(
    wanted: tuple[str, pd.Index], among: tuple[str, pd.Index], family_ids: pd.Index | None = None
) -> tuple[Ints, list[str]]:
    """Where each wanted ID is in another named input, or -1, and notes on the rules used.

    Each looser rule sees only the IDs that stricter ones left unmatched.
    """
    (our_name, ours), (their_name, theirs) = wanted, among
    rows, notes = theirs.get_indexer(ours), []
    for rule, our_keys, their_keys in _rules(ours, theirs, family_ids, rows):
        open_rows, free = np.flatnonzero(rows < 0), np.setdiff1d(np.arange(len(theirs)), rows)
        open_rows = open_rows[our_keys[open_rows].isin(their_keys[free])]
        if not open_rows.size:
            continue
        keys = our_keys[open_rows]
        _require_one_to_one(keys, (our_name, ours, our_keys), their_name)
        _require_one_to_one(keys, (their_name, theirs, their_keys), our_name)
        free = free[their_keys[free].isin(keys)]
        rows[open_rows] = free[their_keys[free].get_indexer(keys)]
        notes.append(
            f"{open_rows.size:,} IDs in {their_name} were matched one-to-one to those in "
            f"{our_name} {rule}."
        )
    return rows, notes


def refuse_transposed(source: str, table: pd.DataFrame, subjects: pd.Index) -> None:
    """Refuse a table whose columns are the subjects, since its rows may match some by number."""
    known = pd.Index(map(_as_text, subjects), dtype="str")
    if 2 * known.isin(list(map(_as_text, table.index))).sum() > len(table):
        return
    names = pd.Index(map(_as_text, table.columns[:_OPENING_COLUMNS]), dtype="str")
    # Regions are often numbered from 1, as subjects are.
    found = loose_ids(names).isin(loose_ids(known)) & ~names.str.fullmatch(r"\d|[1-9]\d\d?")
    if found.sum() > max(len(names) / 4, 1):
        raise InputError(
            f"{source}: its columns, such as {names[found][0]!r}, are subjects. Transpose it, so "
            "that each subject has a row."
        )


def loose_ids(ids: pd.Index) -> pd.Index:
    """IDs without letter case, leading zeros, BIDS's prefix, or FreeSurfer's folders.

    >>> loose_ids(pd.Index(["sub-007", "7.0", "/data/S01/", "s1.long.base"])).tolist()
    ['7', '7', 's1', 's1']
    """
    return pd.Index(map(_loose, ids.tolist()), dtype="str")


def _rules(
    ours: pd.Index, theirs: pd.Index, family_ids: pd.Index | None, rows: Ints
) -> Iterator[tuple[str, pd.Index, pd.Index]]:
    """Ever looser spellings of both sides, while ``rows`` leaves some of each unmatched."""

    def matched() -> int:
        return int((rows >= 0).sum())

    if matched() == min(len(ours), len(theirs)):
        return
    if family_ids is not None:
        yield "by PLINK's form FID_IID", family_ids + "_" + ours, theirs
    our_keys, their_keys = loose_ids(ours), loose_ids(theirs)
    yield (
        "by ignoring letter case, leading zeros, folders and BIDS's sub- and ses-",
        our_keys,
        their_keys,
    )
    prefixed = "by ignoring a family or site before an underscore"
    if not matched() and _have_prefixes(ours):
        yield prefixed, _endings_among(ours, their_keys), their_keys
    if not matched() and _have_prefixes(theirs):
        yield prefixed, our_keys, _endings_among(theirs, our_keys)


def _have_prefixes(ids: pd.Index) -> bool:
    """Whether a family or site may lead each ID. One word and a count, as in roi_7, is neither."""
    if not ids.str.contains("_").all():
        return False
    words = ids.str.extract(r"^(.*[^\d_].*)_0*\d{1,3}$", expand=False)
    return words.hasnans or words.nunique() > 1


def _endings_among(ids: pd.Index, keys: pd.Index) -> pd.Index:
    """Each ID's longest ending that is in ``keys``. An IID may itself hold underscores."""
    known, found = set(keys.tolist()), []
    for text in ids.tolist():
        endings = (_loose(text[mark.end() :]) for mark in re.finditer("_", text))
        found.append(next((ending for ending in endings if ending in known), f"_{text}"))
    return pd.Index(found, dtype="str")


def _loose(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().strip().rstrip("/")
    return _PADDING.sub("", _DECORATION.sub("", plain))


def _require_one_to_one(
    keys: pd.Index, side: tuple[str, pd.Index, pd.Index], other_name: str
) -> None:
    name, ids, own_keys = side
    for key in own_keys[own_keys.duplicated() & own_keys.isin(keys)][:1]:
        one, another = ids[own_keys == key][:2]
        raise InputError(
            f"{name}: both {one!r} and {another!r} could be the same subject of {other_name}, "
            "since they differ only in letter case, leading zeros or a prefix. "
            "Spell the IDs the same way in both."
        )


def _as_text(label: Any) -> str:
    if isinstance(label, tuple):
        return "_".join(map(_as_text, label))
    if pd.isna(label):
        return ""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _refuse_row_numbers(sources: Mapping[str, pd.Index]) -> None:
    """pandas' default index would match the IDs 1, 2, 3, ... with everyone one row out."""
    if not any(index.dtype.kind == "O" for index in sources.values()):
        return
    for name, index in sources.items():
        if isinstance(index, pd.RangeIndex) and index.name is None and index.start == 0:
            raise InputError(
                f"{name}: its index holds row numbers, so it has no subjects in common with the "
                "other inputs. Make the subject IDs its index, with set_index."
            )


def nobody_in_common(ids: Mapping[str, pd.Index]) -> InputError:
    """The error for named inputs that share no subject."""
    spellings = "; ".join(
        f"{name} has {', '.join(map(repr, index.sort_values()[:3])) or 'none'}"
        for name, index in ids.items()
    )
    return InputError(
        f"The inputs have no subjects in common: {spellings}. Spell the IDs the same way in each, "
        "and give each table one row for each subject, with the IDs in a column named subject."
    )


def _list_everyone(ids: Mapping[str, pd.Index], rows: Mapping[str, Ints]) -> pd.DataFrame:
    first = next(iter(ids))
    seen = pd.concat(
        {
            name: pd.Series(True, ids[first][rows[name] >= 0].append(index.delete(taken)))
            for name, index in ids.items()
            for taken in [rows[name][rows[name] >= 0]]
        },
        axis=1,
        sort=False,
    ).sort_index()
    absences = np.array([f"not in {name}" for name in ids])
    patterns, pattern_of = np.unique(seen.isna().to_numpy(), axis=0, return_inverse=True)
    reasons = np.array(["; ".join(absences[pattern]) for pattern in patterns])[pattern_of]
    return pd.DataFrame({"subject": seen.index, "kept": reasons == "", "reason": reasons})
