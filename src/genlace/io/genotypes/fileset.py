"""What every genotype format gives when it is opened."""

import importlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import VARIANT_COLUMNS, GenotypeSource
from genlace.errors import InputError
from genlace.numerics.types import Ints

# Imputation servers use FILTER to say where a site came from.
_PASSING = r"((PASS|\.|IMPUTED|(GENO)?TYPED(_ONLY)?);?)*"


@dataclass(frozen=True, eq=False)
class Fileset:
    """One genotype file, opened but unread."""

    source: GenotypeSource
    subjects: pd.Index
    variants: pd.DataFrame
    family_ids: pd.Index | None = None
    notes: tuple[str, ...] = ()
    build: str | None = None
    """The genome build, if a header declares it."""


class PerThread:
    """Keeps a reader open for each thread. Pickled or forked copies open their own."""

    def __init__(self) -> None:
        self._local = threading.local()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PerThread, ()

    def get(self, open_reader: Callable[[], Any]) -> Any:
        """This thread's reader."""
        if getattr(self._local, "process", None) != os.getpid():
            self._local.reader, self._local.process = open_reader(), os.getpid()
        return self._local.reader


def variant_table(
    ids: Any, chromosomes: Any = "", positions: Any = 0, counted: Any = "", other: Any = ""
) -> pd.DataFrame:
    """Variants as the file spells them, with 0 for a position that it marks as unknown."""
    columns = (pd.array(ids, dtype="str"), chromosomes, np.maximum(positions, 0), counted, other)
    table = pd.DataFrame(dict(zip(VARIANT_COLUMNS, columns, strict=True)))
    return table.astype({name: "int64" if name == "position" else "str" for name in table})


def join_variants(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Tables of variants end to end, of which there may be none."""
    variants = pd.concat(tables or [variant_table([])], ignore_index=True)
    if "failed_filter" in variants:
        variants["failed_filter"] = variants["failed_filter"].eq(True)
    return variants


def mark_failures(sites: pd.DataFrame, filters: Any) -> pd.DataFrame:
    """``sites``, with the column ``failed_filter`` if their FILTER fields fail any."""
    passed = pd.Series(filters, dtype="str").str.fullmatch(_PASSING, case=False)
    return sites if passed.all() else sites.assign(failed_filter=~passed.to_numpy())


def split_alleles(sites: pd.DataFrame) -> tuple[pd.DataFrame, Ints, Ints]:
    """One row for each comma-separated counted allele, with its site and its number there.

    >>> _, site, allele = split_alleles(variant_table(["a", "b"], counted=["G,T", "C"]))
    >>> site.tolist(), allele.tolist()
    ([0, 0, 1], [1, 2, 1])
    """
    several = sites["counted_allele"].str.contains(",", regex=False).to_numpy()
    if not several.any():
        return sites, np.arange(len(sites)), np.ones(len(sites), np.int16)
    listed, counts = sites["counted_allele"][several].str.split(","), np.ones(len(sites), int)
    counts[several] = listed.str.len()
    site = np.repeat(np.arange(len(sites)), counts)
    variants = sites.iloc[site].reset_index(drop=True)
    variants.loc[several[site], "counted_allele"] = listed.explode().to_numpy()
    return variants, site, (np.arange(site.size) - np.searchsorted(site, site) + 1).astype(np.int16)


def subject_index(rows: Ints, subjects: int) -> Ints | slice:
    """``rows``, as a slice if they are everyone in order, which saves a copy."""
    return slice(None) if np.array_equal(rows, np.arange(subjects)) else rows


def import_extra(module: str, extra: str, path: Path) -> ModuleType:
    """Import the optional library that reads ``path``."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{path}: reading it needs {module}. Install it with: pip install 'genlace[{extra}]'"
        ) from None
