"""The options of ``genlace replicate``."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import Cluster, ErrorRate, Output, Regions, Scores, option


@dataclass(frozen=True, kw_only=True)
class ReplicateSettings(Output, Cluster, ErrorRate, Regions, Scores, CohortFiles):
    """Test a finished result's links, or its frozen weights, in another cohort."""

    result: Path = option("A graph, scan or dcca result folder.", metavar="DIR", positional=True)
