"""From the fits of the splits to the weights that are reported, and their stability."""

import statistics
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from genlace.estimators.cca.method import Method
from genlace.estimators.cca.splits import EVERYONE
from genlace.numerics.canonical import Weights
from genlace.numerics.types import Floats, Ints


def conclude(
    method: Method, fits: Sequence[Weights], levels: Sequence[float]
) -> tuple[Weights, Weights]:
    """The weights for everyone, and the share of the splits that selected each feature.

    Features are selected against the splits' mean weights, which are what the test vouched for. A
    fresh search would often settle on the luckiest pair of noise features when the signal is thin.
    """
    sums = method.sums(EVERYONE)
    reference = method.fit(sums, EVERYONE, statistics.median_high(levels), fits[0].x.shape[1])
    x, y, places = map(np.array, zip(*(_matched(fit, reference) for fit in fits), strict=True))
    final = method.conclude(sums, reference, Weights(x.mean(axis=0), y.mean(axis=0)))
    stability = Weights((x != 0).mean(axis=0), (y != 0).mean(axis=0))
    # The first p-value is that of each split's first component, so the splits set the order.
    order = np.argsort(places.mean(axis=0), kind="stable")
    return Weights(*(w[:, order] for w in final)), Weights(*(s[:, order] for s in stability))


def _matched(fit: Weights, reference: Weights) -> tuple[Floats, Floats, Ints]:
    """Both sides' components in the reference's order and sign, and the places that they had."""
    alike = reference.x.T @ fit.x + reference.y.T @ fit.y
    # A component that is like none keeps its place.
    rows, places = linear_sum_assignment(np.abs(alike) + 1e-9 * np.eye(len(alike)), maximize=True)
    signs = np.where(alike[rows, places] < 0, -1, 1)
    return fit.x[:, places] * signs, fit.y[:, places] * signs, places
