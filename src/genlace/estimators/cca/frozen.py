"""Test finished weights in another cohort, with nothing chosen again."""

import numpy as np
import pandas as pd

from genlace.association.resampling import permutation_p
from genlace.data import Cohort
from genlace.estimators.cca.fixed import fixed_test
from genlace.estimators.cca.sides import SIDES, make_sides
from genlace.estimators.cca.splits import clusters_of
from genlace.numerics.canonical import Weights
from genlace.parallel import serial_blas


@serial_blas()
def replicate_weights(
    weights: pd.DataFrame,
    members: pd.DataFrame,
    cohort: Cohort,
    *,
    n_permutations: int = 999,
    seed: int = 0,
) -> pd.DataFrame:
    """Each component's squared distance correlation in ``cohort``, and its permutation p-value.

    ``weights`` and ``members`` are a result's tables. Members are found by name, and which allele
    is counted does not matter to a distance. A side's coverage is the share of its weight whose
    members the cohort has. A component with nothing left on a side has NaN.
    """
    members = members.astype({"feature": str})
    listed = [members[members["side"] == name] for name in SIDES]
    sides = make_sides(cohort, listed[0], listed[1], np.arange(len(cohort.strata)))
    rows = []
    for component, table in weights.astype({"feature": str}).groupby("component"):
        row, features, vectors = {"component": component, "n": len(cohort.strata)}, [], []
        for name, side, asked in zip(SIDES, sides, listed, strict=True):
            given = table[table["side"] == name].set_index("feature")["weight"]
            vector = given.reindex(side.names, fill_value=0).to_numpy(dtype=float)
            shares = side.sizes / asked["feature"].value_counts()[side.names].to_numpy()
            row[f"n_{name}"] = np.count_nonzero(vector)
            row[f"{name}_coverage"] = np.abs(vector) @ shares / (given.abs().sum() or np.nan)
            if vector.any():
                features.append(side.load(np.flatnonzero(vector)))
                vectors.append(vector[vector != 0])
        row |= {"correlation": np.nan, "p_value": np.nan}
        if len(features) == len(SIDES):
            groups = cohort.strata, clusters_of(cohort)
            observed, null = fixed_test(features, Weights(*vectors), *groups, n_permutations, seed)
            row |= {"correlation": observed, "p_value": float(permutation_p(observed, null))}
        rows.append(row)
    return pd.DataFrame(rows)
