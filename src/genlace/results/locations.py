"""The paths in a record: absolute in memory, and never so in ``run.json``, which is passed on.

There a path starts at the record's own folder, so a study can be moved whole, or at ``~``, since
the way to the home folder names a person.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

PARTIAL = ".partial"
LOCK = "genlace.lock"


def final_path(path: Path) -> Path:
    """Where a path will be once the folders being written around it are in place.

    Its folders are resolved, so that ``..`` is safe. A link to a file keeps its own name.
    """
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    for folder in (path, *path.parents):
        workspace = folder.parent
        if workspace.name.endswith(PARTIAL) and (workspace / LOCK).exists():
            out = workspace.parent / workspace.name.removesuffix(PARTIAL)
            return final_path(out) / path.relative_to(folder)
    return path


def portable(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The record as it is written in ``folder``."""
    folder, home = final_path(folder), Path.home().resolve()

    def relative(text: str) -> str:
        path = Path(text)
        if home.name and path.is_relative_to(home) and not folder.is_relative_to(home):
            return f"~/{path.relative_to(home).as_posix()}"
        # Nothing leads from one Windows drive to another.
        if path.anchor != folder.anchor:
            return text
        way = path.relative_to(folder, walk_up=True).as_posix()
        return way if way.startswith("..") else f"./{way}".removesuffix("/.")

    return _with_paths(record, relative)


def located(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A record that was read from ``folder``, with paths that hold from any working folder."""
    folder = final_path(folder)

    def absolute(text: str) -> str:
        if text.partition("/")[0] not in (".", "..", "~"):
            return text
        return str(final_path(Path(os.path.normpath(folder / Path(text).expanduser()))))

    return _with_paths(record, absolute)


def _with_paths(record: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    def changed(value: Any) -> Any:
        match value:
            case dict():
                return {key: changed(item) for key, item in value.items()}
            case list():
                return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    holders = record.keys() & {"settings", "inputs", "revisions"}
    return {**record, **{key: changed(record[key]) for key in holders}}
