"""One subject's linear and distance correlations among regions: all that the analysis needs."""

import math
from collections.abc import Sequence

import numpy as np

from genlace.estimators.connectivity.series import regions_throughout, usable_points
from genlace.numerics.distance import centring_terms
from genlace.numerics.jit import vector_kernel
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats, Ints

METHODS = ("linear", "distance")
LINEAR, DISTANCE, NONLINEAR = LAYERS = range(3)

# A longer run is dealt into interleaved parts, so that time grows in step with its length.
_LONGEST_PART = 256
_PAIRS_AT_ONCE = 2 * _LONGEST_PART


def subject_moments(runs: Sequence[Floats]) -> Floats:
    """`LAYERS` x regions x regions. A region that the subject lacks has a row of zeros.

    The nonlinear layer is the distance layer less what squared distances explain, which is the
    square of Pearson's correlation. Filters and confounds that all regions share inflate that
    square even between independent series, and leave the rest alone.
    """
    size, has = runs[0].shape[1], regions_throughout(runs)
    linear, grams, mixed = np.zeros((size, size)), np.zeros((2, size, size)), np.zeros(size)
    for run in runs:
        times = np.flatnonzero(usable_points(run))
        if not times.size:
            continue
        values = np.where(has, run[times], 0)
        scores = standardise(values / np.maximum(np.abs(values).max(axis=0), 1e-300))
        linear += scores.T @ scores
        stride = math.ceil((times[-1] - times[0] + 1) / _LONGEST_PART)
        for phase in range(stride):
            if (part := times % stride == phase).sum() > 3:
                own = lag_centred_products(scores[part], times[part] // stride)
                grams += own[0] / part.sum()
                mixed += own[1] / part.sum()
    distance, squared = grams
    slopes = mixed / _scale(squared) ** 2
    layers = np.array([linear, distance, distance - np.outer(slopes, slopes) * squared])
    scale = np.array([_scale(linear), _scale(distance), _scale(distance)])
    return (layers / scale[:, :, None] / scale[:, None]).astype(np.float32)


def _scale(gram: Floats) -> Floats:
    return np.sqrt(np.where(np.diagonal(gram) > 1e-6, np.diagonal(gram), np.inf))


def lag_centred_products(series: Floats, times: Ints) -> tuple[Floats, Floats]:
    """Inner products among distances, among squared distances, and between each column's two.

    Points close in time are close in every autocorrelated series, so U-centred distances covary
    even between independent ones. Each lag's mean is therefore taken out before U-centring.
    """
    (n, size), values = series.shape, np.ascontiguousarray(series, dtype=np.float32)
    rows = np.full(times[-1] - times[0] + 1, -1)
    rows[times - times[0]] = np.arange(n)
    pairs = np.empty((2, max(_PAIRS_AT_ONCE, n), size), np.float32)
    grams, mixed = np.zeros((2, size, size)), np.zeros(size)
    sums, lag = np.zeros((2, n, size), np.float32), 1
    while lag < rows.size:
        lag, count = _fill_lags(values, rows, lag, pairs, sums)
        for gram, block in zip(grams, pairs[:, :count], strict=True):
            gram += block.T @ block
        mixed += np.einsum("ij,ij->j", *pairs[:, :count])
    by_point = sums.mT.astype(float)
    terms = centring_terms(by_point, n)
    return grams - by_point @ terms.mT, mixed - np.vecdot(by_point[0], terms[1])


@vector_kernel
def _fill_lags(
    values: Floats, rows: Ints, lag: int, pairs: Floats, sums: Floats
) -> tuple[int, int]:
    """Write the centred distances and squares of the whole lags that fit, and sum them by point."""
    size, stop = values.shape[1], 0
    mean, ends = np.empty(size, np.float32), np.empty((len(values), 2), np.intp)
    while lag < rows.size and stop + min(rows.size - lag, len(values)) <= pairs.shape[1]:
        count = 0
        for time in range(rows.size - lag):
            if rows[time] >= 0 and rows[time + lag] >= 0:
                ends[count, 0], ends[count, 1] = rows[time], rows[time + lag]
                count += 1
        share = np.float32(1 / max(count, 1))
        for squared in range(2):
            mean[:] = 0
            for pair in range(count):
                early, late = values[ends[pair, 0]], values[ends[pair, 1]]
                out = pairs[squared, stop + pair]
                for region in range(size):
                    gap = abs(late[region] - early[region])
                    out[region] = gap = gap * gap if squared else gap
                    mean[region] += gap * share
            for pair in range(count):
                early, late = sums[squared, ends[pair, 0]], sums[squared, ends[pair, 1]]
                out = pairs[squared, stop + pair]
                for region in range(size):
                    out[region] = gap = out[region] - mean[region]
                    early[region] += gap
                    late[region] += gap
        stop += count
        lag += 1
    return lag, stop
