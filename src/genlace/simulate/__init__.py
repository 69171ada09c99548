"""Cohorts with known truth, and a score of how much of it an analysis found."""

from genlace.simulate.factors import factor_design, gene_by_region
from genlace.simulate.images import task_images
from genlace.simulate.paper import paper_design
from genlace.simulate.realistic import cohort
from genlace.simulate.simulation import Simulation
from genlace.simulate.timeseries import network_timeseries
from genlace.simulate.truth import describe_score, score

__all__ = [
    "Simulation",
    "cohort",
    "describe_score",
    "factor_design",
    "gene_by_region",
    "network_timeseries",
    "paper_design",
    "score",
    "task_images",
]
