"""Imaging genetics: which genetic variants go with which brain measures, and how sure that is."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genlace import plot, simulate
    from genlace.data import Genotypes
    from genlace.errors import ConvergenceError, InputError
    from genlace.estimators.cca.correlation import distance_correlation, distance_test
    from genlace.estimators.cca.estimator import DistanceCCA, LinearCCA
    from genlace.estimators.connectivity.analysis import connectivity
    from genlace.estimators.graph.estimator import LatentGraph
    from genlace.estimators.graph.matrices import (
        latent_correlation,
        nearest_correlation,
        precision_path,
    )
    from genlace.estimators.replication.analysis import replicate
    from genlace.estimators.scan.analysis import scan
    from genlace.io.genes import read_genes
    from genlace.io.genotypes import read_genotypes
    from genlace.io.gmt import read_gene_sets
    from genlace.io.images.reader import read_images
    from genlace.io.lists import read_snps
    from genlace.io.tables import read_table
    from genlace.io.timeseries import read_timeseries
    from genlace.io.weights import read_weights
    from genlace.parallel import compute_on
    from genlace.prepare.alignment import align
    from genlace.prepare.scores import add_scores, average_networks, polygenic_score
    from genlace.prepare.selection import select_snps
    from genlace.results import Result, load_result
    from genlace.workflows import run
    from genlace.workflows.interpretation import compare, enrich, find_hubs, save_result

__all__ = [
    "ConvergenceError",
    "DistanceCCA",
    "Genotypes",
    "InputError",
    "LatentGraph",
    "LinearCCA",
    "Result",
    "add_scores",
    "align",
    "average_networks",
    "compare",
    "compute_on",
    "connectivity",
    "distance_correlation",
    "distance_test",
    "enrich",
    "find_hubs",
    "latent_correlation",
    "load_result",
    "nearest_correlation",
    "plot",
    "polygenic_score",
    "precision_path",
    "read_gene_sets",
    "read_genes",
    "read_genotypes",
    "read_images",
    "read_snps",
    "read_table",
    "read_timeseries",
    "read_weights",
    "replicate",
    "run",
    "save_result",
    "scan",
    "select_snps",
    "simulate",
]

# Names load on first use, so that `import genlace` costs nothing.
_HOMES = {
    "ConvergenceError": "errors",
    "DistanceCCA": "estimators.cca.estimator",
    "Genotypes": "data",
    "InputError": "errors",
    "LatentGraph": "estimators.graph.estimator",
    "LinearCCA": "estimators.cca.estimator",
    "Result": "results",
    "add_scores": "prepare.scores",
    "align": "prepare.alignment",
    "average_networks": "prepare.scores",
    "compare": "workflows.interpretation",
    "compute_on": "parallel",
    "connectivity": "estimators.connectivity.analysis",
    "distance_correlation": "estimators.cca.correlation",
    "distance_test": "estimators.cca.correlation",
    "enrich": "workflows.interpretation",
    "find_hubs": "workflows.interpretation",
    "latent_correlation": "estimators.graph.matrices",
    "load_result": "results",
    "nearest_correlation": "estimators.graph.matrices",
    "polygenic_score": "prepare.scores",
    "precision_path": "estimators.graph.matrices",
    "read_gene_sets": "io.gmt",
    "read_genes": "io.genes",
    "read_genotypes": "io.genotypes",
    "read_images": "io.images.reader",
    "read_snps": "io.lists",
    "read_table": "io.tables",
    "read_timeseries": "io.timeseries",
    "read_weights": "io.weights",
    "replicate": "estimators.replication.analysis",
    "run": "workflows",
    "save_result": "workflows.interpretation",
    "scan": "estimators.scan.analysis",
    "select_snps": "prepare.selection",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"genlace.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"genlace.{name}")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("genlace")
    raise AttributeError(f"module 'genlace' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
