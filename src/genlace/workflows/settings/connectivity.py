"""The options of ``genlace connectivity``."""

from dataclasses import dataclass
from typing import Literal

from genlace.workflows.settings.common import Covariates, ErrorRate, Groups, Output, Regions, option


@dataclass(frozen=True, kw_only=True)
class ConnectivitySettings(Groups, Covariates, Regions, ErrorRate, Output):
    """Linear and distance CCA between brain networks, overall and by group."""

    timeseries: tuple[str, ...] = option(
        "One table for each subject, as a quoted glob or a folder, or the output of extract. "
        "Repeatable.",
        metavar="GLOB",
        panel="Input",
    )
    rows: Literal["time", "regions"] | None = option(
        "What the rows are in files that name no regions. The default tells from their shape.",
        None,
        panel="Input",
    )
    splits: int = option(
        "Times that half of the subjects give the weights. An even number.",
        10,
        metavar="N",
        low=2,
        high=100,
    )
