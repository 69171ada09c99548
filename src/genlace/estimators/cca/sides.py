"""The two sides of a canonical analysis: which columns make each feature, read when needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from genlace.association.adjustment import adjust_for_distances
from genlace.data import Cohort
from genlace.numerics.distance_features import Features, ranges
from genlace.numerics.ranks import normal_scores
from genlace.numerics.regression import orthonormal_basis, residuals
from genlace.numerics.types import Floats, Ints

SIDES = ("genetic", "brain")
_VALUES_AT_ONCE = 2**25
_FEATURES_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Side:
    """Features of the genome or of the brain."""

    members: pd.DataFrame
    """``feature``, ``member`` and the member's ``column``, with each feature's rows together."""
    read: Callable[[Ints], Floats]
    """Subjects x these columns, NaN for missing."""
    n_subjects: int

    @cached_property
    def names(self) -> pd.Index:
        """The features."""
        return pd.Index(self.members["feature"].unique())

    @cached_property
    def sizes(self) -> Ints:
        """How many columns each feature has."""
        return np.bincount(pd.factorize(self.members["feature"])[0])

    def load(self, features: slice | Ints) -> Features:
        """Read some features."""
        starts, sizes = (np.cumsum(self.sizes) - self.sizes)[features], self.sizes[features]
        columns = self.members["column"].to_numpy()[ranges(starts, sizes)]
        return Features.of(self.read(columns), sizes)

    def chunks(self) -> list[slice]:
        """Runs of features that are small enough to load together."""
        cost = np.maximum(self.sizes * self.n_subjects, _VALUES_AT_ONCE // _FEATURES_AT_ONCE)
        edges = np.flatnonzero(np.diff(np.cumsum(cost) // _VALUES_AT_ONCE)) + 1
        return list(map(slice, [0, *edges.tolist()], [*edges.tolist(), cost.size], strict=True))

    def ungrouped(self) -> Side:
        """Every column as a feature of its own."""
        members = self.members.drop_duplicates("column")
        return Side(members.assign(feature=members["member"]), self.read, self.n_subjects)


def make_sides(
    cohort: Cohort, genetic: pd.DataFrame, brain: pd.DataFrame, order: Ints, *, raw: bool = False
) -> tuple[Side, Side]:
    """Sides for the subjects in ``order``, from tables of ``feature`` and ``member``.

    Members that the cohort lacks are left out. Unless ``raw``, everything but allele counts becomes
    normal scores, and the brain is adjusted in mean, spread and shape. The genetic side is never
    adjusted: residuals of one design on both sides would resemble each other by construction.
    """
    genotypes = cohort.genotypes.select(subjects=order)
    if raw:
        basis = orthonormal_basis(cohort.design.to_numpy(dtype=float))
        measures = residuals(cohort.brain.to_numpy(dtype=float), basis)[order]
    else:
        measures = adjust_for_distances(cohort.brain, cohort.design)[order]

    def read_genotypes(columns: Ints) -> Floats:
        values = genotypes.read(columns)
        if not raw and (continuous := genotypes.continuous[columns]).any():
            values[:, continuous] = normal_scores(values[:, continuous])
        return values

    return (
        Side(_locate(genetic, pd.Index(genotypes.variants["id"])), read_genotypes, order.size),
        Side(_locate(brain, cohort.brain.columns), lambda some: measures[:, some], order.size),
    )


def _locate(members: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
    found = members[["feature", "member"]].assign(column=columns.get_indexer(members["member"]))
    found = found[found["column"] >= 0]
    return found.iloc[np.argsort(pd.factorize(found["feature"])[0], kind="stable")]
