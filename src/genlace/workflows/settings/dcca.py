"""The options of ``genlace dcca``."""

from dataclasses import dataclass
from typing import Literal

from genlace.workflows.settings.annotation import Annotation
from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import Cluster, Output, Preset, Scores, option


@dataclass(frozen=True, kw_only=True)
class DccaSettings(Output, Cluster, Preset, Annotation, Scores, CohortFiles):
    """Find the set of genes and the set of regions that depend on each other, linearly or not.

    Weights are chosen in some subjects and tested in the others, so the p-value holds however many
    SNPs are given. With --genes a feature is a gene; without, a SNP or a window of SNPs.
    """

    components: int = option("Components to look for.", 1, metavar="N", low=1, high=50)
    permutations: int = option("Permutations of each split.", 9999, metavar="N", low=1, high=10**6)
    test: Literal["held-out", "refit"] = option(
        "Permute the held-out subjects, or repeat the whole fit for each permutation. Refitting "
        "is exact rather than cautious, and far slower.",
        "held-out",
    )
    alpha: float = option(
        "Claim features for components whose p-value is at most this.",
        0.05,
        metavar="P",
        low=1e-6,
        high=0.5,
    )
    window: int | None = option(
        "Group SNPs in windows of this many neighbours, not by gene. Without --genes, the default "
        "is single SNPs for up to 2,000, and windows of at least 10 for more.",
        None,
        metavar="SNPS",
        panel="SNPs",
        low=1,
        high=10**6,
    )
