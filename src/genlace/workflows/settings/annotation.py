"""The options that turn links into biology."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.common import Genes, Regions, option


@dataclass(frozen=True, kw_only=True)
class Annotation(Regions, Genes):
    gene_sets: tuple[Path, ...] = option(
        "GMT file of gene sets, for enrichment. Repeatable.", (), metavar="FILE", panel="Annotation"
    )
