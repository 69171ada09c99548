"""Which subjects and regions to analyse, and why the others are left out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genlace.data.limits import Limit
from genlace.errors import InputError
from genlace.estimators.connectivity.series import (
    FEWEST_POINTS,
    MOTION,
    Recordings,
    regions_throughout,
    usable_points,
)
from genlace.numerics.types import Floats
from genlace.prepare.alignment import match_subjects
from genlace.prepare.arguments import source_of

NETWORKS = Limit(150, "networks", "Group the regions into fewer networks.")
MOMENTS = Limit(10**9, "subjects x regions x regions", "Use a coarser atlas, or fewer networks.")
FEWEST_SUBJECTS = 6

_MOST_MISSING = 0.2


@dataclass(frozen=True, eq=False)
class Selection:
    """What is analysed. Subjects are sorted by ID, and regions by network."""

    runs: list[list[Floats]]
    columns: np.ndarray
    """The kept regions' places in a run."""
    covariates: pd.DataFrame
    networks: dict[str, slice]
    features: pd.DataFrame
    subjects: pd.DataFrame
    notes: list[str]


def select(recordings: Recordings, covariates: pd.DataFrame | None) -> Selection:
    sources = {"the time series": pd.Index(list(recordings.runs))}
    if covariates is not None:
        sources[source_of(covariates, "the covariates")] = covariates.index
    match = match_subjects(sources)
    table = pd.DataFrame(index=match.subjects)
    if covariates is not None:
        table = covariates.iloc[match.rows[list(sources)[1]]].set_axis(match.subjects)
    if recordings.motion is not None and MOTION not in table:
        table = table.assign(**{MOTION: recordings.motion})

    runs = [recordings.runs[subject] for subject in match.subjects]
    points = np.array([sum(usable_points(run).sum() for run in own) for own in runs])
    has = np.array([regions_throughout(own) for own in runs])
    reasons = np.where(points > 0, "", f"under {FEWEST_POINTS} complete time points").astype(object)
    _require_subjects(reasons)
    features = _features(recordings.regions, has[points > 0])
    codes, names = features["network"].where(features["kept"]).factorize()
    NETWORKS.check(len(names), "The labels")
    if len(names) < 2:
        raise InputError(
            f"The regions fall in {len(names)} networks, and connectivity needs two. Give --labels "
            "a table with the columns region and network."
        )
    for code, name in enumerate(names):
        reasons[(reasons == "") & ~has[:, codes == code].any(axis=1)] = f"no signal in {name}"
    _require_subjects(reasons)

    kept = reasons == ""
    features["n"] = has[kept].sum(axis=0)
    columns = np.argsort(codes, kind="stable")[(codes < 0).sum() :]
    MOMENTS.check(int(kept.sum()) * columns.size**2, "The cohort")
    edges = np.searchsorted(codes[columns], np.arange(len(names) + 1))
    subjects = _everyone(match.table, match.subjects, reasons, points)
    return Selection(
        runs=[own for own, keep in zip(runs, kept, strict=True) if keep],
        columns=columns,
        covariates=table[kept],
        networks={name: slice(*edges[code : code + 2]) for code, name in enumerate(names)},
        features=features,
        subjects=subjects,
        notes=[*match.notes, *_drops(features, "regions"), *_drops(subjects, "subjects")],
    )


def with_columns(covariates: Any, subjects: pd.Index, **columns: Any) -> tuple[Any, dict[str, Any]]:
    """Label the covariates, and add to them a site, family or group that was given as values."""

    def labelled(values: Any, role: str) -> pd.DataFrame:
        if isinstance(values, pd.DataFrame | pd.Series):
            return pd.DataFrame(values)
        if len(values) != len(subjects):
            raise InputError(
                f"{role} has {len(values)} rows, but there are {len(subjects)} subjects. "
                "Give one for each, or a table indexed by subject."
            )
        return pd.DataFrame(np.asarray(values), subjects).infer_objects()

    table = None if covariates is None else labelled(covariates, "covariates")
    names = dict(columns)
    for role, values in columns.items():
        if not isinstance(values, str | None):
            column = labelled(values, role).iloc[:, 0]
            table = (column.to_frame(role) if table is None else table).assign(**{role: column})
            names[role] = role
    return table, names


def _features(regions: pd.DataFrame, has: np.ndarray) -> pd.DataFrame:
    lacking = (~has).sum(axis=0)
    reasons = np.select(
        [regions["network"] == "", lacking > _MOST_MISSING * len(has)],
        ["in no network", f"constant or missing in over {_MOST_MISSING:.0%} of subjects"],
        "",
    )
    table = pd.DataFrame({"feature": regions.index, "kind": "measure", "kept": reasons == ""})
    return table.assign(reason=reasons, n=0, **regions.reset_index(drop=True))


def _require_subjects(reasons: np.ndarray) -> None:
    if (left := (reasons == "").sum()) < FEWEST_SUBJECTS:
        causes = pd.Series(reasons[reasons != ""]).value_counts()
        dropped = "".join(f"; {count} more have {cause}" for cause, count in causes.items())
        raise InputError(
            f"Only {left} subjects can be analysed{dropped}. Connectivity is tested in held-out "
            f"subjects, so give at least {FEWEST_SUBJECTS}."
        )


def _everyone(
    listed: pd.DataFrame, matched: pd.Index, reasons: np.ndarray, points: np.ndarray
) -> pd.DataFrame:
    own = pd.DataFrame({"reason": reasons, "time_points": points}, matched.astype(str))
    own = own.reindex(listed["subject"]).reset_index(drop=True)
    reason = own["reason"].fillna(listed["reason"]).astype("str")
    return listed.assign(
        kept=reason == "", reason=reason, time_points=own["time_points"].astype("Int64")
    )


def _drops(table: pd.DataFrame, what: str) -> list[str]:
    counts = table["reason"][~table["kept"]].value_counts()
    return [f"Left out {count:,} of the {what}: {reason}." for reason, count in counts.items()]
