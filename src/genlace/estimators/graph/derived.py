"""Set apart the measures that are computed from others, such as a total or a second copy.

Given such a measure, nothing is left of the ones behind it, so their links would vanish.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import inv

from genlace.data import Cohort
from genlace.estimators.graph.variables import unit_rows
from genlace.numerics.forward import NONE, select_neighbours
from genlace.numerics.products import gram
from genlace.numerics.ranks import normal_scores
from genlace.numerics.types import Floats, Ints, Mask
from genlace.wording import first_few

# The share of its variance that a derived measure may owe to rounding.
_ROUNDING = 5e-3
_RIDGE = 1e-9
_SPARE_SUBJECTS = 10
_MOST_TERMS = 8
_SUBJECTS_PER_TERM = 10
_LEAST_TERM_R2 = 0.05
_NAMED = 10


def set_apart_derived(cohort: Cohort) -> Cohort:
    """Move derived measures to the summaries, which are tested for global effects."""
    names = cohort.brain.columns.sort_values()
    if names.size < 2:
        return cohort
    values = cohort.brain[names].to_numpy(dtype=float)
    derived = _copies(values)
    for columns in _places_to_look(values, np.flatnonzero(~derived)):
        columns = columns[~derived[columns]]
        derived[columns] = _totals(values[:, columns])
    if not derived.any():
        return cohort
    names, features = names[derived], cohort.features
    moved = features["feature"].isin(names) & (features["kind"] == "measure")
    note = (
        "Tested apart, under global effects, as they follow from other measures: "
        f"{first_few(names, _NAMED)}."
    )
    return replace(
        cohort,
        brain=cohort.brain.drop(columns=names),
        summaries=cohort.summaries.join(cohort.brain[names]),
        features=features.assign(kind=features["kind"].mask(moved, "summary")),
        notes=(*cohort.notes, note),
    )


def _copies(values: Floats) -> Mask:
    """Columns that order the subjects as an earlier one does, or in reverse."""
    squares = gram(unit_rows(normal_scores(values).T).T) ** 2
    return np.triu(squares > 1 - _ROUNDING, k=1).any(axis=0)


def _places_to_look(values: Floats, columns: Ints) -> list[Ints]:
    """All the columns at once if enough subjects have them all, or else each with its nearest."""
    complete = np.count_nonzero(~np.isnan(values[:, columns]).any(axis=1))
    if complete >= columns.size + _SPARE_SUBJECTS:
        return [columns]
    places = np.arange(columns.size)
    # With many terms for few subjects, any measure would seem to be a sum.
    most = np.full(columns.size, min(_MOST_TERMS, len(values) // _SUBJECTS_PER_TERM))
    units = unit_rows(values[:, columns].T)
    members = select_neighbours(units, places, places, np.array(_LEAST_TERM_R2), most)[0].members
    near = [np.union1d(row[row != NONE], place) for place, row in enumerate(members)]
    return [columns[some] for some in near if some.size > 2]


def _totals(values: Floats) -> Mask:
    """One column of each linear identity: that which is most nearly a plain sum of the others."""
    complete, totals = values[~np.isnan(values).any(axis=1)], np.zeros(values.shape[1], dtype=bool)
    spare = len(complete) - totals.size
    if spare < _SPARE_SUBJECTS or totals.size < 2:
        return totals
    units = unit_rows((complete / np.maximum(np.abs(complete).max(axis=0), 1e-300)).T)
    precision = inv(gram(units.T) + _RIDGE * np.eye(totals.size), assume_a="pos")
    most = len(complete) / (spare * _ROUNDING)
    suspects = np.flatnonzero((precision.diagonal() > most) & units.any(axis=1))
    precision = precision[np.ix_(suspects, suspects)]
    while (explained := np.flatnonzero(precision.diagonal() > most)).size:
        weights = precision[explained] / precision.diagonal()[explained, None]
        # A column's own weight is 1, and those of the terms that it sums are negative.
        subtracted = np.maximum(weights, 0).sum(axis=1).round(2)
        total = explained[np.lexsort([-explained, subtracted])[0]]
        totals[suspects[total]] = True
        precision -= np.outer(precision[total], precision[total] / precision[total, total])
    return totals
