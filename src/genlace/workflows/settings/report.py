"""The options of ``genlace report``."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.common import Settings, option


@dataclass(frozen=True, kw_only=True)
class Revision(Settings):
    result: Path = option("A result folder.", metavar="DIR", positional=True)
    out: Path | None = option(
        "Write a copy here, and leave the result as it is.", None, metavar="DIR", panel="Run"
    )
    overwrite: bool = option("Replace what an earlier run wrote in --out.", False, panel="Run")


@dataclass(frozen=True, kw_only=True)
class ReportSettings(Revision):
    """Draw a finished result's report, figures and exports again."""
