"""The groups that can be compared, and what their comparison adjusts for."""

import re

import pandas as pd

from genlace.errors import InputError
from genlace.estimators.connectivity.selection import FEWEST_SUBJECTS
from genlace.numerics.types import Floats, Ints
from genlace.prepare.covariates import Description, independent_columns

_MOTION_NAME = re.compile(r"motion|displacement|(^|[\W_]|mean)(fd|rms)", re.IGNORECASE)


def usable_groups(about: Description, families: Ints) -> tuple[pd.Categorical, list[str]]:
    """Each subject's group, if it is large enough to be split."""
    if about.group is None:
        return pd.Categorical([None] * len(families)), []
    sizes = pd.Series(families).groupby(about.group.array, observed=False).nunique()
    small = sizes.index[sizes < FEWEST_SUBJECTS]
    if len(sizes) - len(small) < 2:
        listed = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise InputError(
            f"--group {about.group.name}: two groups need {FEWEST_SUBJECTS} unrelated subjects "
            f"each, but {listed}. Merge groups, or widen the bands."
        )
    notes = [f"The group {name} is too small to be split, and is left out." for name in small]
    groups = about.group.array.remove_categories(small)
    if outside := int(groups.isna().sum()):
        notes.append(f"{outside:,} subjects are in no group, and count in the overall result only.")
    named = groups.rename_categories(lambda name: "all (group)" if name == "all" else str(name))
    return named, notes


def group_design(about: Description, groups: pd.Categorical) -> Floats:
    """The covariates of the subjects who are in a group, which must not foretell it."""
    design = about.design[~groups.isna()]
    if design.empty:
        return design.to_numpy()
    design = independent_columns([design], design.index)
    indicators = pd.get_dummies(groups.dropna(), drop_first=True).set_axis(design.index)
    whole = independent_columns([design, indicators], design.index)
    if whole.shape[1] < design.shape[1] + indicators.shape[1] or whole.shape[1] > len(whole) - 3:
        raise InputError(
            f"The covariates ({', '.join(about.adjusted_for)}) tell the groups apart completely, "
            "so no difference is left to test. Leave the one that does so out of --adjust."
        )
    return design.to_numpy()


def adjustment_notes(about: Description, groups: pd.Categorical) -> list[str]:
    if not len(groups.categories):
        return []
    notes = [*about.notes, f"Group tests adjust for: {', '.join(about.adjusted_for) or 'nothing'}."]
    if not any(map(_MOTION_NAME.search, about.adjusted_for)):
        notes.append(
            "No covariate seems to measure head motion, which can pass for a difference in "
            "connectivity. Add each subject's mean framewise displacement to the covariates."
        )
    return notes
