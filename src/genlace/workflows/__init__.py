"""One module for each command: read, fit, interpret, write."""

import importlib
from typing import Any

from genlace.errors import InputError
from genlace.parallel import compute_on
from genlace.workflows.settings.common import Settings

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


def run(command: str, /, **options: Any) -> Any:
    """Do what the command line does, with its options as keywords.

    Analyses return their `Result`. For example, ``genlace.run("graph", genotypes="cohort.bed",
    brain="regions.csv", out="result")``.
    """
    settings = settings_of(command).from_options(options)
    workflow = importlib.import_module(f"genlace.workflows.{command}")
    with compute_on(settings.threads, getattr(settings, "scheduler", None)):
        return workflow.run(settings)
