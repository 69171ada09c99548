"""What an analysis found, before it is given a folder."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from genlace.data.notebook import as_html, list_tables


@dataclass(eq=False, repr=False)
class Findings:
    """Everything that a result folder and its report need from a fit."""

    kind: str
    """graph, dcca, scan, connectivity, replicate or compare."""
    summary: str
    """The finding in plain words. An empty one says why."""
    headline: dict[str, Any]
    """Counts, diagnostics and the settings as resolved, all fit for JSON."""
    tables: dict[str, pd.DataFrame]
    """By file stem, each with a default index."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the run decided, as sentences. They name no subject."""

    def __repr__(self) -> str:
        return f"<Findings of {self.kind}: {list_tables(self.tables)}>"

    def __str__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return as_html(str(self), self.tables)


def scan_links(findings: Findings) -> pd.DataFrame:
    """A scan's hits, less those in loci that fall short of the false discovery rate.

    A strong locus makes so many pairs that lone false ones pass beside them, each as a locus.
    """
    hits, loci = findings.tables["hits"], findings.tables["loci"]
    short = loci["locus"][loci["q_value"] > findings.headline["fdr"]]
    return hits[~hits["locus"].isin(short)].reset_index(drop=True)
