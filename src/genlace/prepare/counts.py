"""Tell which columns of a genotype table count alleles, and which are plain features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.numerics.types import Floats, Mask
from genlace.wording import first_few

_ROUNDING = 0.01
_NEAR_A_CALL = 0.1
# A fifth of evenly spread values lie near a call, and far more of even poorly imputed dosages.
_LEAST_NEAR_CALLS = 0.3
_MOST_RATINGS = 250


def genotypes_of(frame: pd.DataFrame, source: str) -> Genotypes:
    """Wrap a table of numbers, with each column that holds no counts or dosages marked as such."""
    values = frame.to_numpy()
    outside = (values < -_ROUNDING) | (values > 2 + _ROUNDING)
    plain = outside.any(axis=0)
    if plain.any():
        _refuse_stray(values[:, plain], outside[:, plain], frame.columns[plain], source)
    if not _are_dosages(values[:, ~plain]):
        plain[:] = True
    low, high = np.where(plain, -np.inf, 0), np.where(plain, np.inf, 2)
    clipped = pd.DataFrame(values.clip(low, high), frame.index, frame.columns, copy=False)
    genotypes = Genotypes.from_frame(clipped, name=source)
    if not plain.any():
        return genotypes
    note = (
        f"{plain.sum():,} of the {plain.size:,} genetic columns hold no allele counts "
        f"({first_few(frame.columns[plain], 3)}). They are plain features, which tell nothing of "
        "ancestry or kinship."
    )
    variants = genotypes.file_variants.assign(continuous=plain)
    return replace(genotypes, file_variants=variants, notes=(note,))


def _are_dosages(values: Floats) -> bool:
    """Whether values from 0 to 2 are genotypes, and not proportions or their like."""
    gaps = np.abs(values - np.rint(values))[~np.isnan(values)]
    if not gaps.any():
        return True
    return bool(
        np.nanmax(values) > 1 + _ROUNDING and (gaps < _NEAR_A_CALL).mean() > _LEAST_NEAR_CALLS
    )


def _refuse_stray(values: Floats, outside: Mask, names: pd.Index, source: str) -> None:
    """One odd value among counts is a slip or a code for missing."""
    odd = np.where(outside, values, np.nan)
    counts = np.nanmin(odd, axis=0) == np.nanmax(odd, axis=0)
    strays = np.unique(values[outside & counts])
    if (
        strays.size != 1
        or counts.mean() < 0.5
        or not _are_dosages(np.where(outside, np.nan, values)[:, counts])
    ):
        return
    # In a short table, 3 is the top of a rating scale.
    if strays[0] != 3 or names.size > _MOST_RATINGS:
        raise InputError(
            f"{source}, column {names[counts][0]!r}: {strays[0]:g} is no allele count. Correct it, "
            "or leave it empty if it means missing. If calls are coded -1, 0, 1, add 1."
        )
