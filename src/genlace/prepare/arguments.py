"""Bring the frames, arrays and names that Python callers pass to one labelled form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.prepare.counts import genotypes_of
from genlace.prepare.measures import only_measures


@dataclass(frozen=True, eq=False)
class Labelled:
    """Inputs that all carry subject IDs."""

    genotypes: Genotypes
    brain: pd.DataFrame | None
    covariates: pd.DataFrame | None
    series: dict[str, pd.Series]
    """Site, family or group, where given as values and not as the name of a covariate."""


def source_of(table: pd.DataFrame | pd.Series, role: str) -> str:
    """The file that a table was read from, or else its role, for messages."""
    return str(table.attrs.get("source", role))


def label_inputs(genotypes: Any, brain: Any, covariates: Any, **columns: Any) -> Labelled:
    """Label every input. An array takes the subjects of the labelled inputs, if they agree."""
    values = {name: item for name, item in columns.items() if not isinstance(item, str | None)}
    given = {"genotypes": genotypes, "brain": brain, "covariates": covariates, **values}
    indexes = [index for item in given.values() if (index := _subjects(item)) is not None]
    frames = {
        role: item if _subjects(item) is not None else _label(item, role, indexes)
        for role, item in given.items()
        if item is not None
    }
    genotypes, brain, covariates = (frames.get(role) for role in list(given)[:3])
    if genotypes is None:
        raise InputError("No genotypes were given. Pass read_genotypes(file), a table or an array.")
    return Labelled(
        genotypes=genotypes if isinstance(genotypes, Genotypes) else as_genotypes(genotypes),
        brain=None if brain is None else as_numbers(only_measures(_named(brain, "brain")), "brain"),
        covariates=None if covariates is None else _named(covariates, "covariates"),
        series={role: pd.DataFrame(frames[role]).iloc[:, 0] for role in values},
    )


def _subjects(item: Any) -> pd.Index | None:
    if isinstance(item, Genotypes):
        return item.subjects
    return item.index if isinstance(item, pd.DataFrame | pd.Series) else None


def _label(values: Any, role: str, indexes: list[pd.Index]) -> pd.DataFrame:
    if issparse(values):
        raise InputError(f"{role}: sparse input is not supported. Pass a dense array.")
    array = np.asarray(values)
    if array.ndim not in (1, 2):
        raise InputError(f"{role} has {array.ndim} dimensions. Give a subjects x columns table.")
    if not indexes:
        indexes.append(pd.RangeIndex(len(array)))
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            f"{role} is an array, but the labelled inputs list different subjects, so its rows "
            "cannot be matched. Pass it as a DataFrame or Series indexed by subject."
        )
    if len(array) != len(indexes[0]):
        raise InputError(
            f"{role} has {len(array)} rows, but the other inputs have {len(indexes[0])}. "
            "Rows must be subjects; transpose it, or label every input by subject."
        )
    prefix = {"genotypes": "snp", "brain": "measure"}.get(role, role.removesuffix("s"))
    frame = pd.DataFrame(array, index=indexes[0]).infer_objects()
    return frame.add_prefix(f"{prefix}_")


def _named(table: pd.DataFrame | pd.Series, role: str) -> pd.DataFrame:
    frame = (table.to_frame() if isinstance(table, pd.Series) else table).rename(columns=str)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{source_of(table, role)}: two columns are named {name!r}. Rename one.")
    return frame


def as_numbers(table: pd.DataFrame | pd.Series, role: str) -> pd.DataFrame:
    frame, source = _named(table, role), source_of(table, role)
    if frame.columns.empty:
        raise InputError(f"{source} has no numbers besides the subject IDs. Add a column of them.")
    for name in frame.select_dtypes(exclude=["integer", "floating", "bool"]):
        numbers = pd.to_numeric(frame[name], errors="coerce")
        if (text := frame[name][numbers.isna() & frame[name].notna()]).size:
            raise InputError(
                f"{source}, column {name!r}: {text.iloc[0]!r} is not a number. Correct it, or "
                "move the column to the covariates."
            )
        if numbers.dtype.kind == "c":
            raise InputError(f"{source}, column {name!r}: Complex data not supported. Pass reals.")
        frame[name] = numbers
    values = frame.to_numpy(dtype=float, na_value=np.nan)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise InputError(
            f"{source}, column {frame.columns[infinite][0]!r}: it holds an infinite value. "
            "Leave that cell empty, or make it NaN."
        )
    numbers = pd.DataFrame(values, index=frame.index, columns=frame.columns, copy=False)
    numbers.attrs = table.attrs
    return numbers


def as_genotypes(table: pd.DataFrame | pd.Series) -> Genotypes:
    """A table of allele counts, dosages or plain features."""
    return genotypes_of(as_numbers(table, "genotypes"), source_of(table, "genotypes"))
