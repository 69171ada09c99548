"""The latent-graph paper's six estimators of a precision matrix, scored on one of its designs."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from genlace.estimators.graph.penalised import select_graph
from genlace.estimators.graph.pipeline import Pipeline, with_ridge
from genlace.simulate import paper_design

PATHS = {
    "P-gLASSO": {"correlation": "pearson", "projection": "clip", "solver": "glasso"},
    "L-gLASSO": {"correlation": "unbounded", "projection": "max-norm", "solver": "glasso"},
    "L-CLIME": {"correlation": "unbounded", "projection": "max-norm", "solver": "clime"},
    "L-NR": {"correlation": "unbounded", "projection": "max-norm", "solver": "nodewise"},
    "L-gLASSO, clipped": {"correlation": "latent", "projection": "clip", "solver": "glasso"},
    "P-NR": {"correlation": "pearson", "projection": "clip", "solver": "nodewise"},
}
ESTIMATORS = ["Pearson", "Latent", "Latent, repaired", *PATHS]
FALSE_RATES = np.linspace(0, 1, 2001)
PARTIAL = 0.05
_PENALTIES = np.geomspace(1, 0.002, 90)


def columns_of(design):
    """Subjects x variables, and which variables are ordinal."""
    values = pd.concat([design.genotypes, design.brain], axis=1).to_numpy()
    return values, np.arange(values.shape[1]) < design.genotypes.shape[1]


def score_estimators(kind, n, p, seed, *, whole_curve):
    """A row for each estimator. Unless ``whole_curve``, paths stop at a false rate of `PARTIAL`."""
    design = paper_design(kind, n, p, seed=seed)
    (values, ordinal), truth = columns_of(design), design.precision.to_numpy()
    pairs = np.triu_indices(p, k=1)
    real, curves, precisions = truth[pairs] != 0, {}, {}

    @cache
    def matrices(correlation, projection):
        return Pipeline(ordinal, p, correlation, projection, "glasso", 0).matrices(values)

    if n > p:
        latent, projected = matrices("unbounded", "max-norm")
        precisions["Pearson"] = np.linalg.inv(matrices("pearson", "clip")[0])
        precisions["Latent"] = np.linalg.inv(latent)
        precisions["Latent, repaired"] = np.linalg.inv(with_ridge(projected, n))
    for name, precision in precisions.items():
        spread = np.sqrt(np.abs(precision.diagonal()))
        curves[name] = roc_curve(real, np.abs(precision / np.outer(spread, spread))[pairs])[:2]
    for name, steps in PATHS.items():
        matrix = matrices(steps["correlation"], steps["projection"])[1]
        fits = Pipeline(ordinal, p, **steps, n_penalties=0).fits(matrix, _PENALTIES, n)
        supports = (fit.precision.toarray()[pairs] != 0 for fit in fits if fit)
        curves[name] = _follow(supports, real, 0.9 if whole_curve else PARTIAL)
        precisions[name] = select_graph(values, ordinal, **steps).precision.toarray()
    rows = []
    for name, points in curves.items():
        curve = np.interp(FALSE_RATES, *points)
        rows.append(
            {
                "estimator": name,
                "curve": curve,
                "auc": _mean_height(curve, 1) if whole_curve else np.nan,
                "partial_auc": _mean_height(curve, PARTIAL),
                "error": np.linalg.norm(precisions[name] - truth) / np.linalg.norm(truth),
            }
        )
    return pd.DataFrame(rows).assign(design=kind, n=n, p=p, seed=seed)


def _follow(supports, real, reach):
    points = [(0, 0), (1, 1)]
    for kept in supports:
        points.append((kept[~real].mean(), kept[real].mean()))
        if points[-1][0] >= reach:
            break
    return np.transpose(sorted(points))


def _mean_height(curve, limit):
    inside = limit + 1e-9 > FALSE_RATES
    return np.trapezoid(curve[inside], FALSE_RATES[inside]) / limit
