"""The options of ``genlace compare``."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.common import Output, option


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Output):
    """Count what two finished results share, and test it against chance."""

    first: Path = option("A result folder.", metavar="FIRST_DIR", positional=True)
    second: Path = option("Another result folder.", metavar="SECOND_DIR", positional=True)
