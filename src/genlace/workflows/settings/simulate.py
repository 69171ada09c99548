"""The options of ``genlace simulate``."""

from dataclasses import dataclass

from genlace.workflows.settings.common import Output, option


@dataclass(frozen=True, kw_only=True)
class SimulateSettings(Output):
    """Write a simulated cohort as ordinary input files, with its truth."""

    design: str = option(
        "cohort (realistic, for graph, dcca and scan); mixed or discrete (the latent-graph "
        "paper's); independent, linear, nonlinear or gene-by-region (for dcca); timeseries (for "
        "connectivity); images (for extract).",
        metavar="DESIGN",
        positional=True,
    )
    subjects: int | None = option(
        "Subjects. Each design has its own default.", None, metavar="N", low=2, high=1_000_000
    )
    variables: int | None = option(
        "Variables of a paper's design, loci of cohort, or genes of gene-by-region.",
        None,
        metavar="N",
        low=6,
        high=100_000,
    )
    missing: float | None = option(
        "Share of values to leave missing.", None, metavar="SHARE", low=0, high=0.9
    )
    effect: float | None = option(
        "Size of what is planted. 0 plants nothing.", None, metavar="SIZE", low=0, high=10
    )
