"""One module for each command: read, fit, interpret, write."""

import importlib
import os
from pathlib import Path
from typing import Any

from genlace.errors import InputError
from genlace.parallel import compute_on
from genlace.workflows.settings.common import Settings
from genlace.workflows.settings.files import is_record, options_in, read_settings_file

COMMANDS = (
    "demo",
    "graph",
    "dcca",
    "scan",
    "connectivity",
    "extract",
    "replicate",
    "compare",
    "enrich",
    "report",
    "simulate",
)


def settings_of(command: str) -> type[Settings]:
    """The class that declares a command's options."""
    if command not in COMMANDS:
        raise InputError(f"There is no command {command!r}. Choose from {', '.join(COMMANDS)}.")
    module = importlib.import_module(f"genlace.workflows.settings.{command}")
    settings: type[Settings] = getattr(module, f"{command.capitalize()}Settings")
    return settings


def run(command: str, /, settings: str | os.PathLike[str] | None = None, **options: Any) -> Any:
    """Do what the command line does, with its options as keywords.

    Analyses return their `Result`. For example, ``genlace.run("graph", genotypes="cohort.bed",
    brain="regions.csv", out="result")``. ``settings`` names a TOML file of further options, or the
    ``run.json`` of a run to repeat.
    """
    declared = settings_of(command)
    typed = {name: value for name, value in options.items() if value is not None}
    source = Path(settings or "").expanduser()
    content = read_settings_file(source) if settings else {}
    if is_record(content):
        from genlace.results.locations import located

        content = located(content, source.parent)
    chosen = declared.from_options(options_in(content, source, command, typed))
    workflow = importlib.import_module(f"genlace.workflows.{command}")
    with compute_on(chosen.threads, getattr(chosen, "scheduler", None)):
        if is_record(content):
            from genlace.workflows.repetition import check_repeat

            check_repeat(content, source, chosen, typed)
        return workflow.run(chosen)
