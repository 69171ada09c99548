"""How findings, and the estimators that hold them, show in a notebook."""

import html
from collections.abc import Mapping
from typing import Any

import pandas as pd

_MAIN_TABLES = (
    *("edges", "components", "weights", "loci", "connectivity", "replication", "comparison"),
)
_ROWS_SHOWN = 10


def list_tables(tables: Mapping[str, pd.DataFrame]) -> str:
    """Each table's name and number of rows."""
    return ", ".join(f"{name} ({len(table):,})" for name, table in tables.items())


def as_html(text: str, tables: Mapping[str, pd.DataFrame]) -> str:
    """A finding in words, and the top of its main tables. None of those names a subject."""
    parts = [f"<p>{html.escape(line)}</p>" for line in text.splitlines()]
    for name in _MAIN_TABLES:
        table = tables.get(name, pd.DataFrame())
        table = table[table["weight"] != 0] if name == "weights" and len(table) else table
        if len(table):
            parts.append(f"<p><b>{name}</b>, {len(table):,} rows</p>")
            parts.append(table.head(_ROWS_SHOWN).to_html(index=False))
    return "\n".join([*parts, f"<p>Tables: {html.escape(list_tables(tables))}</p>"])


class ShowsFindings:
    """Has a fitted estimator show its result. It goes before `BaseEstimator` among the bases."""

    def _repr_html_(self) -> str:
        parts = [f"<p><code>{html.escape(repr(self))}</code></p>"]
        if findings := getattr(self, "findings_", None):
            parts.append(as_html(findings.summary, findings.tables))
        return "\n".join(parts)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}
