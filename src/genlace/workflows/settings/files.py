"""Options from a settings file, or from a finished run."""

import json
import tomllib
from pathlib import Path
from typing import Any

from genlace.errors import InputError


def read_settings(path: Path, command: str) -> dict[str, Any]:
    """Read ``option = value`` lines of TOML, or the settings that a ``run.json`` recorded."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: {cause}. Give a TOML file of options, or a run.json.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: it holds no options. Give a TOML file of them, or a run.json.")
    if "format_version" in content:
        if (recorded := content.get("command")) != command:
            raise InputError(f"{path}: it records a run of {recorded}. Use genlace {recorded}.")
        # Repeating a run must never replace its result, or reach for its cluster, unasked.
        unrepeated = {"out", "overwrite", "scheduler", "threads"}
        content = {
            key: value for key, value in content["settings"].items() if key not in unrepeated
        }
    return {key.replace("-", "_"): value for key, value in content.items()}
