"""From a prepared cohort and its groups to the findings of a canonical analysis."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from genlace.association.resampling import combine_splits
from genlace.data import Cohort, Findings
from genlace.errors import InputError
from genlace.estimators.cca import shape, tables
from genlace.estimators.cca.distance import DistanceMethod, exact_is_affordable
from genlace.estimators.cca.evaluation import Evaluation, evaluate
from genlace.estimators.cca.groups import Grouping
from genlace.estimators.cca.linear import LinearMethod
from genlace.estimators.cca.method import Method
from genlace.estimators.cca.paper import fit_as_published
from genlace.estimators.cca.sides import Side, make_sides
from genlace.estimators.cca.splits import HELD_OUT, Layout
from genlace.estimators.cca.wording import describe_test, summarise
from genlace.numerics.canonical import Weights
from genlace.numerics.distance_tails import t_test_log_p
from genlace.numerics.tails import SMALLEST_P

logger = logging.getLogger(__name__)

_MOST_PAIRS_FOR_COLUMNS = 6_000_000


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What to fit, and how to test it."""

    method: str
    n_components: int
    n_permutations: int
    test: str
    alpha: float
    preset: str | None = None
    exact: bool | None = None
    sparse: bool = True
    compare_linear: bool = False

    def __post_init__(self) -> None:
        splits = 1 if self.test == "refit" else len(HELD_OUT)
        floor = float(combine_splits(np.full(splits, 1 / (1 + self.n_permutations))))
        if floor > self.alpha and not self.preset:
            raise InputError(
                f"With {self.n_permutations:,} permutations no p-value can be below {floor:.2g}, "
                f"so nothing could pass an alpha of {self.alpha:g}. Ask for more permutations."
            )


@dataclass(eq=False)
class _Fit:
    weights: Weights
    stability: Weights
    tables: dict[str, pd.DataFrame]
    error: float
    notes: list[str] = field(default_factory=list)


def analyse(cohort: Cohort, genetic: Grouping, brain: Grouping, plan: Plan, seed: int) -> Findings:
    """Fit, test and tabulate."""
    layout = Layout.of(cohort, seed)
    sides = make_sides(cohort, genetic.members, brain.members, layout.order, raw=bool(plan.preset))
    counts = [side.sizes.size for side in sides]
    if counts[0] == 0:
        raise InputError(
            f"{cohort.genotypes.name}: no SNP that lies in a gene passed quality control. Widen "
            "the genes with --flank, or leave out --genes."
        )
    if plan.n_components > min(counts):
        raise InputError(
            f"{plan.n_components} components were asked for, but there are {counts[0]} genetic and "
            f"{counts[1]} brain features. Ask for at most {min(counts)}."
        )
    logger.info(f"Relating {counts[0]:,} genetic features to {counts[1]:,} brain features.")
    exact = exact_is_affordable(*sides) if plan.exact is None else plan.exact
    fit = (_as_published if plan.preset else _cross_validated)(sides, layout, plan, exact)
    if fit.error:
        fit.notes.append(
            f"Distances were replaced by low-rank factors, which miss {fit.error:.1%} of a typical "
            "feature's squared distances. That can cost a little power, but not validity."
        )
    significant = np.flatnonzero(fit.tables["components"]["significant"]).tolist()
    shapes = [shape.describe_dependence(sides, fit.weights.pair(k), k + 1) for k in significant]
    found = {
        **fit.tables,
        "weights": tables.weights_table(sides, fit.weights, fit.stability),
        "members": tables.members_table(sides, cohort),
        "dependence": pd.concat(shapes or [pd.DataFrame(columns=shape.COLUMNS)], ignore_index=True),
        "features": tables.features_table(sides[0], cohort),
        "subjects": cohort.subjects,
    }
    headline = {
        "genetic_unit": genetic.unit,
        "brain_unit": brain.unit,
        "adjusted_for": list(cohort.adjusted_for),
        "stratified": bool(layout.strata.any()),
        "related": bool(np.bincount(layout.clusters).max() > 1),
        **_headline(sides, fit, plan),
    }
    for note in fit.notes:
        logger.info(note)
    return Findings("dcca", summarise(headline), headline, found, notes=[*cohort.notes, *fit.notes])


def _as_published(sides: tuple[Side, Side], layout: Layout, plan: Plan, exact: bool) -> _Fit:
    weights, training, error = fit_as_published(*sides, layout, plan.n_components, exact)
    p_values = np.maximum(np.exp(t_test_log_p(training, layout.order.size)), SMALLEST_P)
    components = tables.components_table(weights, training, p_values, None, plan.alpha)
    unknown = Weights(*(np.full(side.shape, np.nan) for side in weights))
    return _Fit(weights, unknown, {"components": components}, error)


def _cross_validated(sides: tuple[Side, Side], layout: Layout, plan: Plan, exact: bool) -> _Fit:
    methods: dict[str, Method] = {}
    notes, error = [], 0.0
    if plan.method == "linear":
        methods["linear"] = LinearMethod.of(*sides, layout, plan.sparse)
    else:
        methods["distance"] = distance = DistanceMethod.of(*sides, layout, exact)
        error = distance.error
    if plan.compare_linear:
        x, y = _finest(sides)
        methods["linear"] = LinearMethod.of(x, y, layout, sparse=True)
        if x.sizes.max() > 1 or y.sizes.max() > 1:
            notes.append("Linear CCA took each large side's groups as their first principal axes.")
    options = plan.n_components, plan.n_permutations, plan.test == "refit"
    results = dict(zip(methods, evaluate([*methods.values()], layout, *options), strict=True))
    main = results[plan.method]
    found = {"components": _components(main, plan.alpha), **tables.permutation_tables(results)}
    if plan.compare_linear:
        found["linear"] = _components(results["linear"], plan.alpha)
    notes += describe_test(main, layout, plan.alpha, methods[plan.method].levels[0])
    significant = main.p_values <= plan.alpha
    return _Fit(
        main.weights.only(significant), main.stability.only(significant), found, error, notes
    )


def _components(result: Evaluation, alpha: float) -> pd.DataFrame:
    claimed = result.weights.only(result.p_values <= alpha)
    return tables.components_table(
        claimed, result.training, result.p_values, result.held_out, alpha
    )


def _finest(sides: tuple[Side, Side]) -> tuple[Side, Side]:
    """Single columns where they fit in memory, as they give linear CCA its best chance."""
    snps, voxels = (side.ungrouped() for side in sides)
    choices = [(snps, voxels), (snps, sides[1])]
    fitting = (c for c in choices if c[0].sizes.size * c[1].sizes.size <= _MOST_PAIRS_FOR_COLUMNS)
    return next(fitting, sides)


def _headline(sides: Sequence[Side], fit: _Fit, plan: Plan) -> dict[str, Any]:
    components, linear = fit.tables["components"], fit.tables.get("linear")

    def first(table: pd.DataFrame | None, column: str) -> float | None:
        return None if table is None or table[column].isna()[0] else float(table[column][0])

    return {
        "method": plan.method,
        "preset": plan.preset,
        "n_subjects": sides[0].n_subjects,
        "n_snps": sides[0].members["member"].nunique(),
        "n_measures": sides[1].members["member"].nunique(),
        "n_genetic_features": sides[0].sizes.size,
        "n_brain_features": sides[1].sizes.size,
        "n_components": plan.n_components,
        "n_significant": int(components["significant"].sum()),
        "alpha": plan.alpha,
        **{
            key: first(components, key)
            for key in ("correlation", "training_correlation", "p_value")
        },
        "n_genetic_selected": int(fit.weights.x.any(axis=1).sum()),
        "n_brain_selected": int(fit.weights.y.any(axis=1).sum()),
        **{f"linear_{key}": first(linear, key) for key in ("correlation", "p_value")},
        "test": "t" if plan.preset else plan.test,
        "n_splits": 0 if plan.preset else len(HELD_OUT),
        "n_permutations": 0 if plan.preset else plan.n_permutations,
        "approximation_error": fit.error,
    }
