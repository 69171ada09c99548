"""The options of ``genlace graph``."""

from dataclasses import dataclass
from typing import Literal

from genlace.workflows.settings.annotation import Annotation
from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import (
    Cluster,
    ErrorRate,
    Groups,
    Output,
    Preset,
    Scores,
    option,
)


@dataclass(frozen=True, kw_only=True)
class GraphSettings(Cluster, Output, Annotation, Preset, ErrorRate, Groups, Scores, CohortFiles):
    """Find direct links between SNPs and brain measures, at a false discovery rate that holds.

    Without --brain, it finds the links among the SNPs alone.
    """

    selection: Literal["fdr", "hbic", "ebic", "stability", "penalty"] | None = option(
        "Which links to report: those that pass a test (fdr, the default), or the edges of a "
        "penalised graph, which controls no error rate.",
        None,
    )
    solver: Literal["glasso", "clime", "nodewise"] = option(
        "The penalised graph's solver.", "glasso"
    )
    projection: Literal["clip", "max-norm"] | None = option(
        "How the latent matrix is made positive semidefinite. The default is clip.", None
    )
    penalty: float | None = option("Report the penalised graph at this penalty.", None, metavar="X")
    correlation: Literal["latent", "pearson"] = option(
        "With pearson, report the paper's penalised baseline.", "latent"
    )
    ordinal: str | None = option(
        "Measures to treat as ordinal, separated by commas, besides those with at most 7 values.",
        None,
        metavar="COLUMNS",
    )
    bootstraps: int = option(
        "Resamples for each link's stability.", 0, metavar="N", low=0, high=100_000
    )
