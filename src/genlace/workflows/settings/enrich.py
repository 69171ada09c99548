"""The options of ``genlace enrich``."""

from dataclasses import dataclass
from typing import Literal

from genlace.workflows.settings.annotation import Annotation
from genlace.workflows.settings.common import option
from genlace.workflows.settings.report import Revision


@dataclass(frozen=True, kw_only=True)
class EnrichSettings(Revision, Annotation):
    """Add hubs and enrichment to a finished graph, dcca or scan result."""

    preset: Literal["paper"] | None = option(
        "Use the published hub rule and the plain hypergeometric test, which ignores gene length "
        "and loci. The default follows the result.",
        None,
    )
    fdr: float | None = option(
        "False discovery rate at which a set counts as enriched. The default is the result's.",
        None,
        metavar="Q",
        low=1e-12,
        high=0.5,
    )
