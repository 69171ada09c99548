"""``run.json``: what a folder is, and which of its files genlace wrote."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from genlace.errors import InputError
from genlace.results.locations import located, portable

FORMAT_VERSION = 1
RECORD = "run.json"
# Where a resumable run keeps its finished work. It is no part of the result.
BLOCKS = "blocks"
# A subfolder of per-subject files lists them itself, which keeps their names out of run.json.
LISTING = ".files.json"
# Stands, with their number, for per-subject files that an option named one by one.
LISTED = "files_listed"
_TYPES = {
    **dict.fromkeys(["kind", "summary"], str),
    **dict.fromkeys(["settings", "versions", "headline", "tables"], dict),
}
_LISTS = {"files": str, "notes": str, "inputs": dict, "revisions": dict}


def read_record(folder: Path) -> dict[str, Any]:
    """Read a folder's ``run.json``, if this version of genlace understands it."""
    path = folder / RECORD
    if not path.is_file():
        cause = f"it has no {RECORD}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder}: {cause}. Give the folder that a run's --out named.")
    return located(check_record(_read_json(path), path), folder)


def check_record(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """Refuse a record of a newer format, or one whose parts are not what genlace writes."""
    version = record.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{path}: it has no format_version, so genlace did not write it.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: its format_version is {version}, and this genlace reads up to "
            f"{FORMAT_VERSION}. Upgrade genlace."
        )
    for key, value in record.items():
        if key in _LISTS:
            sound = isinstance(value, list) and all(isinstance(item, _LISTS[key]) for item in value)
        else:
            sound = isinstance(value, _TYPES.get(key, object))
        if not sound:
            raise InputError(
                f"{path}: its {key} is damaged. Restore it, or run the analysis again."
            )
    return record


def write_record(
    folder: Path, record: Mapping[str, Any], kept: Iterable[str] = ()
) -> dict[str, Any]:
    """Write ``run.json``, listing the files that are now in ``folder``. Returns what it holds.

    It also lists ``kept``: files of the result being replaced that are to stay where they are.
    """
    files = sorted({*_list_files(folder, folder), *kept, RECORD})
    content = to_plain({"format_version": FORMAT_VERSION, **record, "files": files})
    _write_json(folder / RECORD, portable(content, folder))
    return dict(content)


def list_privately(folder: Path) -> None:
    """Have a finished subfolder of per-subject files list them itself."""
    _write_json(folder / LISTING, {"files": _list_files(folder, folder)})


def recorded_files(folder: Path, listing: str = RECORD) -> list[Path]:
    """The files in ``folder`` that genlace wrote and that are still there, relative to it."""
    found = {Path(listing)}
    for name in map(Path, _read_json(folder / listing).get("files", ())):
        path = folder / name
        # A name that leads out of the folder, or through a link, is no file of ours.
        inside = not name.is_absolute() and path.resolve() == folder.resolve() / name
        if not inside or not path.is_file():
            continue
        if name.name in (RECORD, LISTING) and name.parent.parts:
            found.update(name.parent / inner for inner in recorded_files(path.parent, name.name))
        found.add(name)
    return sorted(found)


def to_plain(value: Any) -> Any:
    """The value in JSON's own types, with null for a number that is not finite."""
    match value:
        case Mapping():
            return {str(key): to_plain(item) for key, item in value.items()}
        case list() | tuple():
            return [to_plain(item) for item in value]
        case np.ndarray() | np.generic():
            return to_plain(value.tolist())
        case float() if not math.isfinite(value):
            return None
        case os.PathLike():
            return os.fspath(value)
    return value


def _list_files(folder: Path, root: Path) -> list[str]:
    """Every file below ``folder``. A subfolder that lists its own stands as that one list."""
    files = []
    for path in sorted(set(folder.iterdir()) - {root / BLOCKS}):
        own = [path / name for name in (RECORD, LISTING) if (path / name).is_file()]
        if path.is_dir() and not own:
            files += _list_files(path, root)
        else:
            files.append((own[0] if own else path).relative_to(root).as_posix())
    return files


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: it is damaged ({error}). Run the analysis again.") from None
    return content if isinstance(content, dict) else {}


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
