"""The options of ``genlace scan``."""

from dataclasses import dataclass
from typing import Literal

from genlace.workflows.settings.annotation import Annotation
from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import Cluster, ErrorRate, Output, Scores, option


@dataclass(frozen=True, kw_only=True)
class ScanSettings(Output, Cluster, ErrorRate, Annotation, Scores, CohortFiles):
    """Test every SNP against every brain measure.

    Genotypes are streamed, on this machine or a cluster. If a scan is killed, the same command goes
    on from its finished blocks.
    """

    statistic: Literal["latent", "distance", "linear"] = option(
        "Latent correlation; distance correlation, which also finds non-additive effects; or "
        "linear regression on the measures as they are.",
        "latent",
    )
    summary_statistics: Literal["parquet", "gwas-ssf", "both"] | None = option(
        "Also write every test, in this format.", None, panel="Run"
    )
    memory: str | None = option(
        "Memory to stay within, such as 8GB. Fewer threads run if that needs it.",
        None,
        metavar="SIZE",
        panel="Run",
    )
