"""The options that turn links into biology."""

from dataclasses import dataclass
from pathlib import Path

from genlace.workflows.settings.common import Genes, Regions, option


@dataclass(frozen=True, kw_only=True)
class Annotation(Regions, Genes):
    gene_sets: tuple[Path, ...] = option(
        "GMT file of gene sets, for enrichment. Repeatable.", (), metavar="FILE", panel="Annotation"
    )
    anatomy: str | None = option(
        "Name each region after a label image in MNI space. nilearn downloads aal or "
        "harvard-oxford.",
        None,
        metavar="NAME_OR_FILE",
        panel="Annotation",
    )
    anatomy_labels: Path | None = option(
        "Table of that image's labels and names. The default is the table named like the image.",
        None,
        metavar="FILE",
        panel="Annotation",
    )
