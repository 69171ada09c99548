"""What every genotype format gives when it is opened."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import VARIANT_COLUMNS, GenotypeSource
from genlace.errors import InputError


@dataclass(frozen=True, eq=False)
class Fileset:
    """One genotype file, opened but unread."""

    source: GenotypeSource
    subjects: pd.Index
    variants: pd.DataFrame
    family_ids: pd.Index | None = None
    notes: tuple[str, ...] = ()


def variant_table(
    ids: Any, chromosomes: Any = "", positions: Any = 0, counted: Any = "", other: Any = ""
) -> pd.DataFrame:
    """Variants as the file spells them, with 0 for a position that it marks as unknown."""
    columns = (pd.array(ids, dtype="str"), chromosomes, np.maximum(positions, 0), counted, other)
    return pd.DataFrame(dict(zip(VARIANT_COLUMNS, columns, strict=True)))


def import_extra(module: str, extra: str, path: Path) -> ModuleType:
    """Import the optional library that reads ``path``."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{path}: reading it needs {module}. Install it with: pip install 'genlace[{extra}]'"
        ) from None
