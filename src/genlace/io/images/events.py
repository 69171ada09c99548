"""From an events file to the regressors of a task, and the contrast between them."""

from pathlib import Path

import numpy as np

from genlace.errors import InputError
from genlace.io.tables import read_sheet
from genlace.numerics.types import Floats

_RESTING = frozenset({"rest", "off", "baseline", "fixation", "fix", "null"})


def read_task(path: Path, contrast: str | None, times: Floats) -> tuple[Floats, Floats]:
    """Each condition's expected response at ``times``, and its weight in the contrast.

    Conditions such as rest and off are the baseline, so they have no regressor.
    """
    from nilearn.glm.first_level import compute_regressor

    sheet = read_sheet(path)
    onset = sheet.require("onset")
    onsets, durations = sheet.numbers([onset, sheet.require("duration")]).T
    column = sheet.find("trial_type", "condition")
    kinds = sheet.text(column).to_numpy(object) if column else np.full(len(sheet), "on", object)
    for row in np.flatnonzero(np.isnan(onsets) | (durations < 0))[:1]:
        raise InputError(f"{sheet.place(row, onset)}: the event has no valid time. Correct it.")
    if (onsets > times[-1]).mean() > 0.25:
        raise InputError(
            f"{path}: events start as late as {onsets.max():g} s, but the run ends at "
            f"{times[-1]:g} s. Give onsets in seconds, and check the repetition time (--tr)."
        )
    conditions = sorted({kind for kind in kinds if kind.casefold() not in _RESTING})
    if not conditions:
        raise InputError(f"{path}: it has no events besides rest. Give --output timeseries.")
    events = np.array([onsets, np.nan_to_num(durations), np.ones(len(sheet))])
    responses = [
        compute_regressor(events[:, kinds == name], "spm", times)[0] for name in conditions
    ]
    return np.column_stack(responses), _weights(contrast, conditions, path)


def _weights(contrast: str | None, conditions: list[str], path: Path) -> Floats:
    """The mean of the conditions before a minus sign, less the mean of those after it."""
    if contrast is None:
        return np.full(len(conditions), 1 / len(conditions))
    hyphenated = all(name.strip() in conditions for name in contrast.split(","))
    sides = contrast.split(" - " if hyphenated or " - " in contrast else "-", 1)
    weights = np.zeros(len(conditions))
    for sign, side in zip((1, -1), sides, strict=False):
        names = [name.strip() for name in side.split(",")]
        for name in names:
            if name in conditions:
                weights[conditions.index(name)] += sign / len(names)
            elif name.casefold() not in _RESTING:
                raise InputError(
                    f"{path}: it has no condition {name!r}. Write --contrast as A or 'A - B', "
                    f"from {', '.join(conditions)}."
                )
    if not weights.any():
        raise InputError(f"--contrast {contrast!r} compares nothing. Write it as A or 'A - B'.")
    return weights
