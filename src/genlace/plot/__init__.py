"""Figures of a result, as in its report.

Each function takes a result or a fitted estimator, draws on the matplotlib axes that it is given
or on a new figure, and returns the axes. None changes matplotlib's settings.
"""

from genlace.plot.agreement import overlap
from genlace.plot.brains import brain, connectome, hubs, networks
from genlace.plot.components import dependence, null_distribution, weights
from genlace.plot.effects import genotype_effect, group_effects, replication
from genlace.plot.enrichment import pathways
from genlace.plot.genome import manhattan, qq
from genlace.plot.heatmaps import connectivity, differences
from genlace.plot.links import edge_matrix, network, penalty_path

__all__ = [
    "brain",
    "connectivity",
    "connectome",
    "dependence",
    "differences",
    "edge_matrix",
    "genotype_effect",
    "group_effects",
    "hubs",
    "manhattan",
    "network",
    "networks",
    "null_distribution",
    "overlap",
    "pathways",
    "penalty_path",
    "qq",
    "replication",
    "weights",
]
