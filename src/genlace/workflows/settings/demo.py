"""The options of ``genlace demo``."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.common import Output, option


@dataclass(frozen=True, kw_only=True)
class DemoSettings(Output):
    """Run both papers' analyses on simulated cohorts, and say how much of the truth they found."""

    out: Path = option("Folder to write.", Path("genlace-demo"), metavar="DIR", panel="Run")
