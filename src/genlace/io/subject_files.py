"""Files that each belong to one subject: finding them, and telling whose they are."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from genlace.errors import InputError

# Files that differ in these parts of their names are repeats of one measurement.
_REPEATS = frozenset({"run", "dir"})
_ENTITY = re.compile(r"(?:^|_)([a-z]+)-([A-Za-z0-9+-]+)|_(run)(\d+)")
# SPM and CAT12 put letters before a name at each step, and FSL an extension after a folder's.
_BEFORE_SUB = re.compile(r"(?<![^_])[a-z\d]+(?=sub-)")
_TISSUE_MAP = re.compile(r"(s\d*)?(m0?)?wr?[cp][1-6]_?")
_FSL_FOLDER = re.compile(r"\.(g?feat|ica)$")
_EXTENSION = re.compile(r"\.\w+(\.gz|\.bz2|\.zst)?$", re.IGNORECASE)


def expand(patterns: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths that each glob matches, sorted within a glob and without repeats."""
    found: list[Path] = []
    for pattern in (Path(pattern).expanduser() for pattern in patterns):
        literal = pattern.exists()
        names = [pattern] if literal else glob.glob(str(pattern), recursive=True)  # noqa: PTH207
        if not names:
            raise InputError(f"{pattern}: no file has or matches this name. Check the path.")
        found += sorted(Path(os.path.normpath(name)) for name in names)
    return list(dict.fromkeys(found))


def stem(name: str) -> str:
    """A file name less its extension and compression."""
    return _EXTENSION.sub("", name)


def entities(path: Path) -> dict[str, str]:
    """The ``key-value`` parts of a BIDS path. Folders may give the subject and the session.

    >>> entities(Path("sub-01/ses-a/task-rest_run-02_bold.nii.gz"))
    {'sub': '01', 'ses': 'a', 'task': 'rest', 'run': '2'}
    """
    folders = (_FSL_FOLDER.sub("", part).partition("-") for part in path.parent.parts[-4:])
    found = {key: value for key, _, value in folders if key in ("sub", "ses") and value}
    name = _BEFORE_SUB.sub("", path.name)
    found |= {match[1] or match[3]: match[2] or match[4] for match in _ENTITY.finditer(name)}
    if found.get("run", "").isdigit():
        found["run"] = str(int(found["run"]))
    return found


def name_subjects(paths: Sequence[Path], way_out: str) -> list[str]:
    """Whose each file is: its ``sub-`` label, or else the part of its path that tells it apart.

    >>> name_subjects([Path("a/007/con.nii"), Path("a/008/con.nii")], "")
    ['007', '008']
    >>> name_subjects([Path("S1_aal.csv"), Path("S2_aal.csv")], "")
    ['S1', 'S2']
    """
    parsed = [entities(path) for path in paths]
    if all("sub" in parts for parts in parsed):
        return [f"sub-{parts['sub']}" for parts in parsed]
    steps = [
        [*path.absolute().parent.parts, re.split(r"_(?:ses-|task-|run-?\d)", stem(path.name))[0]]
        for path in paths
    ]
    distinct = len({tuple(step) for step in steps})
    if distinct == 1:
        return [steps[0][-1]] * len(paths)
    for names in zip(*steps, strict=False):
        if len(set(names)) == distinct:
            return _without_shared_ending(_without_tool_marks(names))
    raise InputError(
        f"{paths[0]} and {len(paths) - 1} more: no one part of these paths names the subject. "
        f"{way_out}"
    )


def _without_tool_marks(names: Sequence[str]) -> list[str]:
    if all(map(_TISSUE_MAP.match, names)):
        return [_TISSUE_MAP.sub("", name, count=1) or name for name in names]
    return [_FSL_FOLDER.sub("", name) for name in names]


def _without_shared_ending(names: Sequence[str]) -> list[str]:
    # A number stays with the word before it: it may be a family member's, as in FAM7_1.
    words = [re.split(r"_(?!\d)", name) for name in names]
    while min(map(len, words)) > 1 and len({name[-1] for name in words}) == 1:
        words = [name[:-1] for name in words]
    return ["_".join(name) for name in words]


def group_by_subject(paths: Sequence[Path], way_out: str) -> dict[str, list[Path]]:
    """Each subject's files, which must be repeated runs of one kind of scan."""
    grouped = defaultdict(list)
    for subject, path in zip(name_subjects(paths, way_out), paths, strict=True):
        grouped[subject].append(path)
    for first, *others in grouped.values():
        for other in others:
            differing = {key for key, _ in entities(first).items() ^ entities(other).items()}
            if not differing or differing - _REPEATS:
                cause = ", ".join(f"{key}-" for key in sorted(differing - _REPEATS))
                raise InputError(
                    f"{first} and {other} belong to one subject, but are not numbered runs of one "
                    f"scan{cause and f' (they differ in {cause})'}. {way_out}"
                )
    return dict(grouped)
