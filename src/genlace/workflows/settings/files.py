"""Options from a settings file, or from a finished run."""

import json
import tomllib
from pathlib import Path
from typing import Any

from genlace.errors import InputError

# Repeating a run must never replace its result, or reach for its cluster, unasked.
_UNREPEATED = {"out", "overwrite", "scheduler", "threads"}


def read_settings_file(path: Path) -> dict[str, Any]:
    """Read ``option = value`` lines of TOML, or a ``run.json``."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: {cause}. Give a TOML file of options, or a run.json.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: it holds no options. Give a TOML file of them, or a run.json.")
    return content


def is_record(content: dict[str, Any]) -> bool:
    return "format_version" in content


def options_in(
    content: dict[str, Any], path: Path, command: str, typed: dict[str, Any]
) -> dict[str, Any]:
    """The options that a settings file gives, or that repeat a record's run. ``typed`` ones win."""
    if is_record(content):
        if (recorded := content.get("command")) == "python":
            raise InputError(f"{path}: it records a fit made in Python. Run that script again.")
        if recorded != command:
            raise InputError(f"{path}: it records a run of {recorded}. Use genlace {recorded}.")
        if not isinstance(content.get("settings"), dict):
            raise InputError(f"{path}: it has lost its settings. Restore it, or type the options.")
        content = {k: v for k, v in content["settings"].items() if k not in _UNREPEATED}
        for name in content.keys() - typed.keys():
            if isinstance(content[name], dict):
                raise InputError(
                    f"{path}: it leaves out the files of --{name}, whose names hold subject IDs. "
                    f"Type --{name} again."
                )
    return {key.replace("-", "_"): value for key, value in content.items()} | typed
