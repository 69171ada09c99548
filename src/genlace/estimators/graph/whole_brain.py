"""Each locus against the brain as a whole. A SNP that shifts every measure has no direct link."""

import numpy as np
import pandas as pd
from scipy.linalg import eigh, orth
from scipy.special import betaincc, chdtri

from genlace.association.adjustment import adjust_measures
from genlace.association.pairs import PairTests
from genlace.data import Cohort
from genlace.estimators.graph.marginal import Part
from genlace.estimators.graph.variables import Variables, unit_rows
from genlace.numerics.fdr import q_values, simes
from genlace.numerics.products import cross, gram
from genlace.numerics.regression import orthonormal_basis
from genlace.numerics.tails import SMALLEST_P
from genlace.numerics.types import Floats, Ints

ALL_MEASURES = "all measures"
_COMPONENTS = 3
_SUBJECTS_PER_DIRECTION = 4


def whole_brain_scores(measures: Floats, cohort: Cohort) -> pd.DataFrame:
    """The leading components of subjects x adjusted measures, and the cohort's own summaries."""
    components = _directions(unit_rows(measures.T), min(_COMPONENTS, measures.shape[1] - 1))
    names = [f"component {place + 1}" for place in range(components.shape[1])]
    values = np.hstack([components, cohort.summaries.to_numpy(dtype=float)])
    return pd.DataFrame(adjust_measures(values, cohort.design), columns=[*names, *cohort.summaries])


def global_effects(
    variables: Variables,
    parts: list[Part],
    tests: PairTests,
    names: pd.Index,
    cohort: Cohort,
    n_scanned: int | None,
) -> pd.DataFrame:
    """One row for each locus and test, with its strongest SNP's column in ``snp``."""
    correlation, p, labels = tests.correlation, tests.p_value, list(names)
    if variables.measures.size > 1:
        basis = orthonormal_basis(cohort.design.to_numpy(dtype=float))
        together = np.empty((variables.n_snps, 2))
        for part in parts:
            together[part.snps] = _all_at_once(part.variables(variables), part.gains, basis)
        correlation = np.column_stack([correlation, together[:, 0]])
        p, labels = np.column_stack([p, together[:, 1]]), [*labels, ALL_MEASURES]
    locus = np.unique_inverse(variables.node[: variables.n_snps]).inverse_indices
    combined = simes(p, locus)
    strongest = _strongest(p, locus)
    table = pd.DataFrame(
        {
            "snp": strongest.ravel(),
            "test": pd.array(labels * len(combined), dtype="str"),
            "correlation": np.take_along_axis(correlation, strongest, axis=0).ravel(),
            "p_value": combined.ravel(),
            "q_value": q_values(combined, n_scanned and n_scanned * len(labels)).ravel(),
        }
    )
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def _directions(units: Floats, count: int) -> Floats:
    """At most ``count`` principal components of measures x subjects, as orthonormal columns."""
    count = min(count, *units.shape)
    if count < 1:
        return np.empty((units.shape[1], 0))
    wide = len(units) > units.shape[1]
    moments = gram(units if wide else units.T)
    variances, vectors = eigh(moments, subset_by_index=(len(moments) - count, len(moments) - 1))
    real = np.flatnonzero(variances > 1e-6)[::-1]
    directions = (
        vectors[:, real] if wide else cross(units, vectors[:, real] / variances[real] ** 0.5)
    )
    return directions * np.where(units.sum(axis=0) @ directions < 0, -1, 1)


def _all_at_once(variables: Variables, gains: Floats | None, basis: Floats) -> Floats:
    """Each SNP's multiple correlation with the measures, and its p-value."""
    units, freedom = unit_rows(variables.scores), len(basis) - basis.shape[1]
    directions = _directions(units[variables.n_snps :], freedom // _SUBJECTS_PER_DIRECTION)
    if not directions.size:
        return np.full((variables.n_snps, 2), np.nan)
    # One subject with an odd scan would otherwise make each rare allele of theirs an effect.
    lengths = np.vecdot(directions, directions) * len(basis)
    usual = chdtri(directions.shape[1], 0.1)
    directions *= np.sqrt(usual / np.maximum(lengths, usual))[:, None]
    directions = orth(directions - basis @ (basis.T @ directions))
    explained = (cross(units[: variables.n_snps].T, directions) ** 2).sum(axis=1)
    explained = np.minimum(explained * (1 if gains is None else gains.min(axis=1) ** 2), 1)
    count = directions.shape[1]
    p = np.maximum(betaincc(count / 2, (freedom - count) / 2, explained), SMALLEST_P)
    return np.column_stack([np.sqrt(explained), p])


def _strongest(p: Floats, locus: Ints) -> Ints:
    """Loci x tests: the SNP with the smallest p-value."""
    rounded = pd.DataFrame(np.log(np.nan_to_num(p, nan=1)).round(8))
    return rounded.groupby(locus).idxmin().to_numpy(dtype=np.intp)
