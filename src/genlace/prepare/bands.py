"""Bands of a numeric covariate, such as ages 8-11 and 13-16."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from genlace.errors import InputError

_BAND = re.compile(r"(\d{1,9})(?:\s*[-\N{EN DASH}]\s*(\d{1,9}))?", re.ASCII)


def cut_into_bands(column: pd.Series, bands: str, source: str) -> pd.Series:
    """Give each subject a band of completed years: 11.9 is in 8-11. Others get none."""
    if not pd.api.types.is_numeric_dtype(column):
        raise InputError(
            f"{source}, column {column.name!r}: it holds text, which --bands cannot cut. "
            "Leave out --bands to compare its categories."
        )
    limits = sorted(_parse(band.strip()) for band in bands.split(",") if band.strip())
    for (low, high), (next_low, next_high) in pairwise(limits):
        if next_low <= high:
            raise InputError(
                f"--bands: {low}-{high} overlaps {next_low}-{next_high}. Both ends belong to a "
                "band, so write them as 8-11,12-15."
            )
    years = np.floor(column.to_numpy(dtype=float, na_value=np.nan))
    codes = np.full(len(column), -1)
    for code, (low, high) in enumerate(limits):
        inside = (low <= years) & (years <= high)
        if not inside.any():
            raise InputError(
                f"{source}, column {column.name!r}: no subject is in the band {low}-{high}. "
                f"The values run from {column.min():g} to {column.max():g}; change --bands."
            )
        codes[inside] = code
    labels = [f"{low}-{high}" if low < high else str(low) for low, high in limits]
    return pd.Series(pd.Categorical.from_codes(codes, labels), column.index, name=column.name)


def _parse(band: str) -> tuple[int, int]:
    if match := _BAND.fullmatch(band):
        low, high = int(match[1]), int(match[2] or match[1])
        if low <= high:
            return low, high
    raise InputError(f"--bands: {band!r} is not a range of whole years. Write it as 8-11,13-16.")
