"""The penalised graph of a cohort's loci and measures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from genlace.data import Cohort
from genlace.estimators.graph.columns import Columns
from genlace.estimators.graph.evidence import Evidence
from genlace.estimators.graph.options import GraphOptions
from genlace.estimators.graph.penalised import PenalisedGraph, select_graph
from genlace.numerics.types import Floats, Ints

# Beside the default test, this graph is not worth more time than the test itself.
_MOST_NODES_TO_COMPARE = 1_000
_MOST_EDGES_TO_COMPARE = 2_500


@dataclass(frozen=True, eq=False)
class PenalisedFit:
    """A penalised graph, with the way to fit it again."""

    nodes: Ints
    names: pd.Index
    values: Floats
    """Subjects x nodes, then the design."""
    select: Callable[..., PenalisedGraph]
    graph: PenalisedGraph
    notes: list[str]

    @classmethod
    def of(
        cls, columns: Columns, evidence: Evidence, cohort: Cohort, options: GraphOptions
    ) -> Self:
        """Fit every node, or only the most linked where the graph is there just to compare."""
        nodes, notes = columns.nodes, []
        if options.controls_fdr and nodes.size > _MOST_NODES_TO_COMPARE:
            nodes = _most_linked(nodes, evidence)
            notes.append(
                f"The penalty path and the matrices hold the {nodes.size:,} most linked nodes."
            )
        design = cohort.design.to_numpy(dtype=float)
        values = np.hstack([columns.levels[:, nodes], design])
        select: Callable[..., PenalisedGraph] = partial(
            select_graph,
            ordinal=np.append(columns.ordinal[nodes], np.zeros(design.shape[1], dtype=bool)),
            n_covariates=design.shape[1],
            **_method(options),
        )
        graph = select(values, clusters=columns.variables.clusters)
        notes += [] if options.controls_fdr else graph.notes
        return cls(nodes, pd.Index(columns.names[nodes]), values, select, graph, notes)

    @property
    def pairs(self) -> Ints:
        """The columns that each edge joins."""
        return self._pairs_of(self.graph)

    @property
    def correlation(self) -> pd.DataFrame:
        """Before projection."""
        return pd.DataFrame(self.graph.correlation, index=self.names, columns=self.names)

    @property
    def precision(self) -> pd.DataFrame:
        """At the chosen penalty."""
        return pd.DataFrame(self.graph.precision.toarray(), index=self.names, columns=self.names)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """The content of ``matrices.npz``."""
        return {
            "nodes": self.names.to_numpy(dtype=str),
            "correlation": self.graph.correlation,
            "precision": self.graph.precision.toarray(),
        }

    def refit(self, rows: Ints) -> Ints:
        """The pairs that these subjects link."""
        return self._pairs_of(self.select(self.values[rows]))

    def links(self, evidence: Evidence) -> pd.DataFrame:
        """The edges with their tests, and with this graph's own partial correlations."""
        own = self.graph.edges.drop(columns=["source", "target"])
        own[["first", "second"]] = self.pairs
        return evidence.links_between(self.pairs).drop(columns="partial_correlation").merge(own)

    def _pairs_of(self, graph: PenalisedGraph) -> Ints:
        return self.nodes[graph.edges[["source", "target"]].to_numpy(dtype=np.intp)]


def _method(options: GraphOptions) -> dict[str, Any]:
    unbounded = options.preset == "paper" and options.correlation == "latent"
    return {
        "correlation": "unbounded" if unbounded else options.correlation,
        "projection": options.projection,
        "solver": options.solver,
        "selection": {"fdr": "hbic", "penalty": "fixed"}.get(options.selection, options.selection),
        "penalty": options.penalty,
        "most_edges": _MOST_EDGES_TO_COMPARE if options.controls_fdr else np.inf,
        "seed": options.seed,
    }


def _most_linked(nodes: Ints, evidence: Evidence) -> Ints:
    """The loci and measures with the smallest p-values. Loci get at least half of the places."""
    n_snps, p = evidence.variables.n_snps, np.nan_to_num(evidence.locus_p, nan=1)
    loci = nodes[nodes < n_snps]
    for_measures = max(_MOST_NODES_TO_COMPARE // 2, _MOST_NODES_TO_COMPARE - loci.size)
    measures = n_snps + np.argsort(p.min(axis=0), kind="stable")[:for_measures]
    order = np.argsort(p.min(axis=1, initial=1), kind="stable")
    return np.union1d(evidence.loci[0][order[: _MOST_NODES_TO_COMPARE - measures.size]], measures)
