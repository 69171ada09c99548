"""A finished analysis."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from genlace.data import Findings
from genlace.data.notebook import list_tables
from genlace.io.exports import build_graph
from genlace.io.tsv import tidy
from genlace.results.record import to_plain

if TYPE_CHECKING:
    import networkx as nx


@dataclass(eq=False, repr=False)
class Result(Findings):
    """The tables, arrays and record of one analysis.

    Each table is also an attribute: ``result.edges`` is ``result.tables["edges"]``. Missing text
    is "", and a missing number is NaN.

    Attributes
    ----------
    kind
        graph, dcca, scan, connectivity, replicate or compare.
    summary
        The finding in plain words.
    headline
        Counts, diagnostics and the settings as they were resolved.
    tables, arrays
        By name.
    notes
        What the run decided, as sentences.
    run
        The content of ``run.json``. It has no settings or inputs for a fit made in Python.
    path
        The result folder, if there is one.
    """

    run: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None

    @classmethod
    def from_findings(cls, findings: Findings, run: dict[str, Any] | None = None) -> Self:
        """Wrap what a fit found, such as an estimator's ``findings_``."""
        return cls(
            kind=findings.kind,
            summary=findings.summary,
            headline=to_plain(findings.headline),
            tables={name: tidy(table) for name, table in findings.tables.items()},
            arrays=dict(findings.arrays),
            notes=list(findings.notes),
            run=to_plain({"settings": {}, "inputs": [], **(run or {})}),
        )

    def to_networkx(self) -> nx.Graph:
        """The links of a graph, scan or dcca result, with what is known of each node."""
        return build_graph(self)

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        # The underscore lets `global_` name the table that Python's keyword hides.
        if name.removesuffix("_") in tables:
            return tables[name.removesuffix("_")]
        raise AttributeError(f"This result has no {name!r}. Its tables are {', '.join(tables)}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Result of {self.kind}: {list_tables(self.tables)}>"

    def __str__(self) -> str:
        lines = [self.summary, self.headline.get("biology")]
        if self.path:
            lines += [f"Tables: {self.path}", f"Report: {self.path / 'report.html'}"]
        return "\n".join(filter(None, lines))
