"""The tables of a canonical analysis. docs/outputs/dcca.md defines their columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from genlace.data import Cohort
from genlace.estimators.cca.evaluation import Evaluation, standard_scores
from genlace.estimators.cca.sides import SIDES, Side
from genlace.numerics.canonical import Weights
from genlace.numerics.types import Floats

_BINS = 40
_COMPONENT_COLUMNS = [
    "component",
    "correlation",
    "training_correlation",
    "p_value",
    "significant",
    "correlation_low",
    "correlation_high",
    "n_genetic",
    "n_brain",
]


def components_table(
    weights: Weights, training: Floats, p_values: Floats, held_out: Floats | None, alpha: float
) -> pd.DataFrame:
    """``weights`` are those that are claimed. ``held_out`` is splits x components."""
    table = pd.DataFrame({"training_correlation": training, "p_value": p_values}).assign(
        component=np.arange(1, training.size + 1),
        significant=p_values <= alpha,
        n_genetic=np.count_nonzero(weights.x, axis=0),
        n_brain=np.count_nonzero(weights.y, axis=0),
    )
    if held_out is not None:
        table = table.assign(
            correlation=held_out.mean(axis=0),
            correlation_low=held_out.min(axis=0),
            correlation_high=held_out.max(axis=0),
        )
    return table.reindex(columns=_COMPONENT_COLUMNS)


def weights_table(sides: Sequence[Side], weights: Weights, stability: Weights) -> pd.DataFrame:
    """Every feature of every component, the largest weight first."""
    parts = [
        pd.DataFrame({"component": place + 1, "side": name, "feature": side.names})
        .assign(weight=values[:, place], stability=shares[:, place])
        .iloc[np.lexsort([-np.nan_to_num(shares[:, place]), -np.abs(values[:, place])])]
        for place in range(weights.x.shape[1])
        for name, side, values, shares in zip(SIDES, sides, weights, stability, strict=True)
    ]
    return pd.concat(parts, ignore_index=True)


def members_table(sides: Sequence[Side], cohort: Cohort) -> pd.DataFrame:
    """The columns of each feature, with each SNP's place."""
    genetic, brain = (s.members.assign(side=name) for name, s in zip(SIDES, sides, strict=True))
    snps = cohort.genotypes.variants.iloc[genetic["column"]].set_axis(genetic.index)
    position = snps["position"].astype("Int64")
    genetic = genetic.assign(chromosome=snps["chromosome"], position=position.where(position > 0))
    table = pd.concat([genetic, brain], ignore_index=True).fillna({"chromosome": ""})
    return table[["side", "feature", "member", "chromosome", "position"]]


def features_table(genetic: Side, cohort: Cohort) -> pd.DataFrame:
    """Every input column, less those that no feature holds."""
    table = cohort.features.copy()
    outside = table["kind"].eq("snp") & ~table["feature"].isin(genetic.members["member"])
    for dropped, reason in [
        (outside, "in no gene"),
        (table["kind"].eq("summary"), "a whole-brain summary, not a region"),
    ]:
        table.loc[dropped & table["kept"], ["kept", "reason"]] = False, reason
    return table


def permutation_tables(results: Mapping[str, Evaluation]) -> dict[str, pd.DataFrame]:
    """The observed test statistics, and a histogram of the permuted ones.

    Both are standard scores, since sites and families give each split a null of its own.
    """
    splits, null = [], []
    for method, result in results.items():
        count, p_values = len(result.observed), result.split_p_values
        z, permuted = (standard_scores(v, result.null) for v in (result.observed, result.null))
        correlations = result.held_out if count > 1 else result.held_out.mean(axis=0)[None]
        for place in range(z.shape[1]):
            keys = {"method": method, "component": place + 1}
            observed = {"correlation": correlations, "z": z, "p_value": p_values}
            columns = {name: values[:, place] for name, values in observed.items()}
            splits.append(
                pd.DataFrame({**keys, "split": np.arange(count) + (count > 1), **columns})
            )
            values = permuted[..., place]
            span = float(values.min()) - 1e-6, float(values.max()) + 1e-6
            counts, edges = np.histogram(values, _BINS, span)
            null.append(
                pd.DataFrame({**keys, "low": edges[:-1], "high": edges[1:], "count": counts})
            )
    return {
        "splits": pd.concat(splits, ignore_index=True),
        "null": pd.concat(null, ignore_index=True),
    }
