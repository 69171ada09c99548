"""Tests in which a subject, or a family, is one observation. Time points never are."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from genlace.association.resampling import combine_splits
from genlace.estimators.connectivity.crossfit import Correlations
from genlace.numerics.types import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Floats
    error: Floats
    freedom: float

    def above_zero(self) -> Floats:
        """The one-sided p-value."""
        return stdtr(self.freedom, -self.value / np.where(self.error > 0, self.error, 1e-300))

    def interval(self) -> dict[str, Floats]:
        margin = stdtrit(self.freedom, 0.975) * self.error
        return {"ci_low": self.value - margin, "ci_high": self.value + margin}


def estimate_contrast(values: Floats, design: Floats, contrast: Floats, families: Ints) -> Estimate:
    """A least-squares contrast for each row of tests x subjects ``values``.

    Its variance is the larger of the model's and the bias-reduced one clustered by family, with
    the degrees of freedom of Bell and McCaffrey.
    """
    basis, triangle = np.linalg.qr(design)
    weights = basis @ np.linalg.solve(triangle.T, contrast)
    residuals = values - values @ basis @ basis.T
    order = np.argsort(families, kind="stable")
    starts = np.flatnonzero(np.diff(families[order], prepend=-1))

    def by_family(terms: Floats) -> Floats:
        return np.add.reduceat(terms[..., order], starts, axis=-1)

    inflated = weights * _inverse_root(1 - np.vecdot(basis, basis))
    for members in np.split(order, starts[1:]) if starts.size < order.size else ():
        own = basis[members]
        left, vectors = np.linalg.eigh(np.eye(len(own)) - own @ own.T)
        inflated[members] = vectors @ (_inverse_root(left) * (weights[members] @ vectors))
    clustered = (by_family(residuals * inflated) ** 2).sum(axis=-1)
    modelled = np.vecdot(residuals, residuals) * (weights @ weights) / np.subtract(*design.shape)
    squares, fitted = by_family(inflated**2), by_family(basis.T * inflated)
    lengths = (fitted**2).sum(axis=0)
    spread = squares @ (squares - 2 * lengths) + np.sum((fitted @ fitted.T) ** 2)
    freedom = float((squares - lengths).sum() ** 2 / spread)
    return Estimate(values @ weights, np.sqrt(np.maximum(clustered, modelled)), freedom)


def _inverse_root(values: Floats) -> Floats:
    """0 for a subject whom the design fits exactly, such as the only one at a site."""
    return np.where(values > 1e-9, values, np.inf) ** -0.5


def summarise_connections(found: Correlations, training: Mask, families: Ints) -> pd.DataFrame:
    """A row for each method and pair."""
    linear, distance, nonlinear = (
        _summarise(layer, shortfall, training, families)
        for layer, shortfall in zip(found.observed, [*found.shortfall.mean(axis=2), 0], strict=True)
    )
    # Either kind of dependence makes a distance correlation, and neither test is misled by
    # denoising as a test of the whole would be.
    either = np.array([linear["p_value"], nonlinear["p_value"]])
    distance["p_value"] = np.minimum(2 * either.min(axis=0), 1)
    distance["nonlinear_p_value"] = nonlinear["p_value"]
    return pd.concat([linear, distance], ignore_index=True)


def _summarise(
    correlations: Floats, shortfall: Floats | float, training: Mask, families: Ints
) -> pd.DataFrame:
    """The held-out mean of tests x splits x subjects ``correlations``, and a test that it is 0."""
    one = np.ones(1)
    splits = [
        estimate_contrast(
            correlations[:, split, held], np.ones((held.sum(), 1)), one, families[held]
        )
        for split, held in enumerate(~training)
    ]
    # Every subject is held out in turn, so the mean has the precision of the whole sample.
    variance = np.mean([split.error**2 for split in splits], axis=0) * (~training).mean()
    whole = Estimate(
        np.mean([split.value for split in splits], axis=0) + shortfall,
        np.sqrt(variance),
        np.unique(families).size - 1,
    )
    limits = {name: np.clip(ends, -1, 1) for name, ends in whole.interval().items()}
    p_values = np.array([split.above_zero() for split in splits])
    return pd.DataFrame({"correlation": whole.value, **limits}).assign(
        p_value=combine_splits(np.maximum(p_values, np.finfo(float).tiny)),
        training_correlation=correlations[:, training].mean(axis=1) + shortfall,
        n=training.shape[1],
    )


def compare_groups(
    values: Floats, groups: pd.Categorical, covariates: Floats, families: Ints
) -> dict[tuple[str, str], pd.DataFrame]:
    """Each later group less each earlier one, for tests x subjects ``values``."""
    indicators = np.eye(len(groups.categories))
    design = np.column_stack([indicators[groups.codes], covariates])
    tables = {}
    for first, second in combinations(range(len(indicators)), 2):
        contrast = np.pad(indicators[second] - indicators[first], (0, covariates.shape[1]))
        gap = estimate_contrast(values, design, contrast, families)
        size = Estimate(np.abs(gap.value), gap.error, gap.freedom)
        tables[groups.categories[first], groups.categories[second]] = pd.DataFrame(
            {"difference": gap.value, **gap.interval(), "p_value": 2 * size.above_zero()}
        )
    return tables
