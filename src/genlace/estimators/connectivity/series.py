"""Bring each subject's time series to one form: time points x the same regions, run by run."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genlace.data.limits import Limit
from genlace.errors import InputError
from genlace.numerics.types import Floats, Mask
from genlace.prepare.atlas import complete_atlas, label_regions

MOTION = "mean_motion"
FEWEST_POINTS = 20
REGIONS = Limit(2_000, "regions", "Average voxels into regions first, with genlace extract.")


def join_runs(runs: Sequence[pd.DataFrame], motion: float = np.nan) -> pd.DataFrame:
    """One subject's runs as one table, which carries their mean framewise displacement."""
    table = runs[0] if len(runs) == 1 else pd.concat(dict(enumerate(runs, 1)), names=["run", None])
    table.attrs = {} if np.isnan(motion) else {MOTION: motion}
    return table


def orient[Key](
    tables: Mapping[Key, Any], n_regions: int | None, rows: str | None, *, from_files: bool
) -> dict[Key, pd.DataFrame]:
    """Make time the rows of each table. One that names its regions already has it so."""
    if rows not in (None, "time", "regions"):
        raise InputError(f"--rows is {rows!r}. Choose time or regions.")
    frames = {key: _as_frame(table, key) for key, table in tables.items()}
    bare = {key: table for key, table in frames.items() if not is_named(table)}
    if rows is None and n_regions is None:
        shared = set.intersection(*(set(table.shape) for table in frames.values()))
        n_regions = shared.pop() if len(shared) == 1 else None
    fits = {key: [size == n_regions for size in table.shape] for key, table in bare.items()}
    # A square file follows the others. In memory, rows are time.
    ways = {row for row, column in fits.values() if row != column} if from_files else {False}
    for key, (by_row, by_column) in fits.items():
        if by_row and by_column and rows is None and len(ways) != 1:
            raise InputError(
                f"{key}: it has {n_regions} rows and as many columns, so either could be time. "
                "Say which with --rows time or --rows regions."
            )
        if rows == "regions" or (rows is None and by_row and (not by_column or True in ways)):
            frames[key] = pd.DataFrame(bare[key].to_numpy().T)
    return frames


def is_named(table: pd.DataFrame) -> bool:
    return not table.columns.equals(pd.RangeIndex(table.shape[1]))


def _as_frame(table: Any, key: object) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        if np.ndim(table) != 2:
            raise InputError(f"{key}: it is no table. Give time points x regions.")
        return pd.DataFrame(table)
    names_in_rows = table.index.dtype == "str" and not is_named(table)
    return table.T if names_in_rows else table


@dataclass(frozen=True, eq=False)
class Recordings:
    """Everyone's time series, with the same columns."""

    runs: dict[Hashable, list[Floats]]
    regions: pd.DataFrame
    """One row for each column, with its network and what else is known of it."""
    motion: pd.Series | None


def gather(timeseries: Any, networks: Any) -> Recordings:
    """Check the series against each other and against the networks."""
    if isinstance(timeseries, str | pd.DataFrame) or not isinstance(timeseries, Iterable):
        raise InputError("Give one table for each subject, such as read_timeseries returns.")
    given = dict(timeseries.items() if isinstance(timeseries, Mapping) else enumerate(timeseries))
    if not given:
        raise InputError("No time series were given. Give one table for each subject.")
    facts = [getattr(table, "attrs", {}) for table in given.values()]
    sources = [
        f"{own['source']} (subject {key})" if "source" in own else f"Subject {key!r}"
        for key, own in zip(given, facts, strict=True)
    ]
    atlas = _as_atlas(networks)
    count = None if atlas is None else len(atlas)
    oriented = orient(
        dict(zip(sources, given.values(), strict=True)), count, None, from_files=False
    )
    listed = None if atlas is None else pd.Index(atlas["region"])
    tables = {source: _with_names(table, listed, source) for source, table in oriented.items()}
    kinds = [frozenset(table.columns.tolist()) for table in tables.values()]
    columns = list(tables.values())[kinds.index(Counter(kinds).most_common(1)[0][0])].columns
    REGIONS.check(len(columns), sources[0])
    if atlas is not None and _goes_by_order(atlas, columns):
        atlas = atlas.assign(region=columns)
    runs = [_split_runs(table, columns, source) for source, table in tables.items()]
    motion = pd.Series([own.get(MOTION) for own in facts], list(given), float, MOTION)
    return Recordings(
        dict(zip(given, runs, strict=True)),
        label_regions(columns, atlas),
        motion if motion.notna().any() else None,
    )


def _as_atlas(networks: Any) -> pd.DataFrame | None:
    """A table of regions in the order of their numbers, which is that of unnamed columns."""
    if networks is None:
        return None
    if isinstance(networks, Mapping | pd.Series):
        pairs = pd.Series(networks)
        if pairs.map(pd.api.types.is_list_like).any():
            members = pairs.explode()
            pairs = pd.Series(members.index, members.infer_objects())
        if pairs.index.has_duplicates:
            twice = pairs.index[pairs.index.duplicated()][0]
            raise InputError(f"networks: the region {twice!r} is there twice. Give it one network.")
        numbered = pd.api.types.is_integer_dtype(pairs.index)
        table = pd.DataFrame({"region": pairs.index, "network": pairs.array})
        table = table.assign(label=pairs.index) if numbered else table
    elif isinstance(networks, pd.DataFrame):
        table = networks if "region" in networks else networks.assign(region=networks.index)
    elif isinstance(networks, str | os.PathLike):
        raise InputError("networks: give each region's network, not the name of a file.")
    else:
        table = pd.DataFrame({"network": list(networks)})
        table = table.assign(region=[f"region_{place + 1:03}" for place in table.index])
        table.attrs = {"named": False, "ordered": True}
    return complete_atlas(table).sort_values("label", kind="stable", ignore_index=True)


def _goes_by_order(atlas: pd.DataFrame, columns: pd.Index) -> bool:
    """Whether only their order ties these columns to networks that name no regions."""
    if atlas.attrs.get("named", True) or len(atlas) != len(columns):
        return False
    numbers = columns.str.extract(r"^\D*(\d{1,9})$", expand=False).astype(float)
    return atlas.attrs.get("ordered", False) or set(numbers) != set(atlas["label"])


def _with_names(table: pd.DataFrame, listed: pd.Index | None, source: str) -> pd.DataFrame:
    if is_named(table):
        table = table.set_axis(table.columns.astype("str"), axis="columns")
        if table.columns.has_duplicates:
            name = table.columns[table.columns.duplicated()][0]
            raise InputError(f"{source}: two regions are named {name!r}. Rename one.")
        return table
    if listed is None:
        raise InputError(f"{source}: its regions have no names. Give their networks as --labels.")
    if table.shape[1] != len(listed):
        raise InputError(
            f"{source}: it has {table.shape[0]} rows and {table.shape[1]} columns, but the labels "
            f"list {len(listed)} regions. Give every subject the same regions, and list each, with "
            "no network if it is unwanted."
        )
    return table.set_axis(listed, axis="columns")


def _split_runs(table: pd.DataFrame, columns: pd.Index, source: str) -> list[Floats]:
    if not table.columns.equals(columns):
        for name in table.columns.symmetric_difference(columns)[:1]:
            cause = "has" if name in table else "lacks"
            raise InputError(
                f"{source}: it {cause} the region {name!r}, unlike most subjects. Give every "
                "subject the same regions, with NA for one that is missing."
            )
        table = table[columns]
    try:
        values = table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source}: it holds more than numbers ({error}). Remove that.") from None
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise InputError(
            f"{source}, time point {row + 1}, region {columns[column]!r}: the value is infinite. "
            "Write NA in its place."
        )
    if table.index.nlevels == 1:
        return [values]
    run = table.index.codes[0]
    return [values[run == code] for code in np.unique(run)]


def varying_regions(run: Floats) -> Mask:
    """The regions that change, and that have most of the time points that any region has."""
    counts = np.count_nonzero(~np.isnan(run), axis=0)
    spread = np.fmax.reduce(run, initial=-np.inf) > np.fmin.reduce(run, initial=np.inf)
    return spread & (2 * counts > counts.max(initial=0))


def regions_throughout(runs: Sequence[Floats]) -> Mask:
    """The regions that vary in every usable run. One that skips a run would seem less connected."""
    usable = [varying_regions(run) for run in runs if usable_points(run).any()]
    return np.all(usable, axis=0) if usable else np.zeros(runs[0].shape[1], bool)


def usable_points(run: Floats) -> Mask:
    """The time points that every varying region has. None, if they are too few to learn from."""
    varying = run[:, varying_regions(run)]
    # Some pipelines mark a censored volume by zeros.
    usable = ~np.isnan(varying).any(axis=1) & varying.any(axis=1)
    return usable & (usable.sum() >= FEWEST_POINTS)
