"""One subject's linear and distance correlations among regions: all that the analysis needs."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve

from genlace.estimators.connectivity.series import usable_points, varying_regions
from genlace.numerics.distance import centring_terms, u_centred_gram
from genlace.numerics.jit import vector_kernel
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats, Ints

METHODS = ("linear", "distance")

# A longer run is dealt into interleaved parts, so that time grows in step with its length.
_LONGEST_PART = 256


def subject_moments(runs: Sequence[Floats]) -> Floats:
    """Methods x regions x regions. A region that the subject lacks has a row of zeros."""
    total = np.zeros((len(METHODS), runs[0].shape[1], runs[0].shape[1]))
    for run in runs:
        times = np.flatnonzero(usable_points(run))
        if not times.size:
            continue
        scores = standardise(np.where(varying_regions(run), run[times], 0))
        total[0] += scores.T @ scores
        stride = math.ceil((times[-1] - times[0] + 1) / _LONGEST_PART)
        for phase in range(stride):
            if (size := (part := times % stride == phase).sum()) > 3:
                total[1] += size * lag_centred_gram(scores[part], times[part] // stride)
    scale = np.sqrt(np.maximum(np.diagonal(total, axis1=1, axis2=2), 0))
    scale = np.where(scale > 1e-6, scale, np.inf)
    return (total / scale[:, :, None] / scale[:, None]).astype(np.float32)


def lag_centred_gram(series: Floats, times: Ints) -> Floats:
    """Squared distance covariances, less the part that nearness in time explains.

    Points close in time are close in every autocorrelated series, so U-centred distances covary
    even between independent ones. Their regression on the lag is therefore taken out.
    """
    n, lags = len(series), int(times[-1] - times[0]) + 1
    by_lag, by_point = np.zeros((lags, series.shape[1])), np.zeros(series.shape)
    partners = np.zeros((lags, n))
    _sum_distances(np.ascontiguousarray(series), times, by_lag, by_point, partners)
    by_lag -= partners @ centring_terms(by_point.T, n).T
    normal = np.diag(partners.sum(axis=1) / 2 + 1e-6) - partners @ centring_terms(partners, n).T
    explained = by_lag.T @ solve(normal, by_lag, assume_a="pos")
    return u_centred_gram(series) - 2 * explained / (n * (n - 3))


@vector_kernel
def _sum_distances(
    series: Floats, times: Ints, by_lag: Floats, by_point: Floats, partners: Floats
) -> None:
    for later in range(len(series)):
        for earlier in range(later):
            lag = times[later] - times[earlier]
            partners[lag, later] += 1
            partners[lag, earlier] += 1
            for region in range(series.shape[1]):
                distance = abs(series[later, region] - series[earlier, region])
                by_lag[lag, region] += distance
                by_point[later, region] += distance
                by_point[earlier, region] += distance
