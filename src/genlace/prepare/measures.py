"""Tell a brain table's measures from the remarks and dates beside them."""

from collections.abc import Collection

import pandas as pd


def only_measures(brain: pd.DataFrame, covariates: Collection[str | None] = ()) -> pd.DataFrame:
    """Leave out ``covariates`` and the columns that hold no quantity, and note which."""
    words = [
        name
        for name, column in brain.select_dtypes(exclude=["number", "bool"]).items()
        if name in covariates or _holds_words(column.dropna())
    ]
    if not words:
        return brain
    source = brain.attrs.get("source", "brain")
    note = f"Not taken as measures from {source}: {', '.join(map(str, words))}."
    measures = brain.drop(columns=words)
    measures.attrs["notes"] = [*brain.attrs.get("notes", ()), note]
    return measures


def _holds_words(column: pd.Series) -> bool:
    """A cell such as "12 mm" is a fault to report, but a word or a date was never a measure."""
    quantity = r"\W*[\d.,]+([eE][-+]?\d+)?\D*|True|False"
    text = column.astype("str")
    dates = text.str.fullmatch(r"\d\d?\.\d\d?\.\d{2,4}")
    return column.size > 0 and not (text.str.fullmatch(quantity) & ~dates).any()
