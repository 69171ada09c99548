"""The options of ``genlace demo``."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.common import Output, option


@dataclass(frozen=True, kw_only=True)
class DemoSettings(Output):
    """Simulate a cohort, run both analyses, and say how much of the truth they found."""

    out: Path = option("Folder to write.", Path("genlace-demo"), metavar="DIR", panel="Run")
