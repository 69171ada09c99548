"""Test two columns given others that are only noisy stand-ins for what matters.

A genotype stands in for a hidden Gaussian, and a mean-filled column for the complete one. Plain
regression on such columns leaves part of their effect in both residuals, where it looks like a
link. Taking the noise's covariance out of the normal equations removes that bias.
"""

from typing import NamedTuple

import numpy as np

from genlace.numerics.jit import vector_kernel
from genlace.numerics.tails import z_of_correlation
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import run_blocks, spans

FEWEST_DEGREES = 10
# The corrected covariance keeps this share of the observed one, in every direction.
_MARGIN = 0.1
_RETREAT = 0.85
# A column that most of a pair's subjects lack is too noisy to correct. If it goes with both ends,
# and so could pass for their link, the pair is tested among those who have it.
_LEAST_OBSERVED = 0.5
_LEAST_Z_WITH_ENDS = 2.5
_NEGLIGIBLE = 1e-7
_PAIRS_AT_ONCE = 256


class LatentNoise(NamedTuple):
    """The covariance of what cutting a Gaussian into levels adds to each standardised column."""

    variance: Floats
    """For each column; 0 for a continuous one."""
    slot: Ints
    """Each column's place in ``shared``, or -1 if its noise counts as its own."""
    shared: Floats


class PartialTests(NamedTuple):
    """One value for each pair, NaN where it could not be tested."""

    n: Ints
    correlation: Floats
    z: Floats
    """The smaller of the observed and the latent test, or 0 if their signs differ."""
    slope: Floats
    """Of the second column on the first."""
    standard_error: Floats


def partial_tests(
    scores: Floats,
    pairs: Ints,
    given: Ints,
    noise: LatentNoise,
    *,
    as_measured: Mask | None = None,
    covariates: int = 0,
    clusters: Ints | None = None,
    inflation: float = 1.0,
) -> PartialTests:
    """Test each row of ``pairs`` given that row of ``given``, on the subjects who have the pair.

    ``scores`` are columns x subjects with NaN for missing, already free of ``covariates`` terms.
    In ``given``, -1 is no column, and ``as_measured`` marks those that get no latent correction.
    The variance is the largest of the Gaussian one times ``inflation``, the sandwich over
    subjects, and the sandwich over ``clusters``.
    """
    columns = np.column_stack([pairs, given]).astype(np.intp)
    noisy = np.ones(columns.shape, dtype=bool)
    if as_measured is not None:
        noisy[:, 2:] = ~as_measured
    codes = np.arange(scores.shape[1]) if clusters is None else clusters.astype(np.intp)
    gappy = np.isnan(scores.sum(axis=1))
    answers = np.full((len(pairs), 7), np.nan)

    def test(span: slice) -> None:
        _test_pairs(scores, gappy, codes, tuple(noise), columns[span], noisy[span], answers[span])

    run_blocks(test, spans(len(pairs), _PAIRS_AT_ONCE))
    n, rank, ratio = answers[:, :3].T
    correlations, sandwiches = answers[:, 3:5].T, answers[:, 5:].T
    degrees = n - rank - covariates - 2
    degrees[degrees < FEWEST_DEGREES] = np.nan
    errors = np.sqrt((1 - correlations**2) * np.maximum(sandwiches, inflation) / degrees)
    observed, latent = correlations / errors
    t = np.where(
        observed * latent < 0, 0, np.sign(observed) * np.minimum(abs(observed), abs(latent))
    )
    degrees = np.minimum(degrees, np.unique(codes).size - 1)
    z = z_of_correlation(t / np.sqrt(t**2 + degrees), degrees)
    correlation = np.where(np.isnan(z), np.nan, correlations[0])
    return PartialTests(n.astype(np.int64), correlation, z, correlation * ratio, errors[0] * ratio)


@vector_kernel
def _test_pairs(
    scores: Floats,
    gappy: Mask,
    clusters: Ints,
    latent: tuple[Floats, Ints, Floats],
    columns: Ints,
    noisy: Mask,
    answers: Floats,
) -> None:
    """Each answer: n, rank, ratio of spreads, then correlations and sandwiches of both tests."""
    variance, slot, shared = latent
    rows = np.empty(scores.shape[1], np.intp)
    used, cut = np.empty(columns.shape[1], np.intp), np.empty(columns.shape[1], np.bool_)
    workspace = np.empty((2, columns.shape[1] * scores.shape[1]))
    sums = np.empty(clusters.max() + 1)
    for pair in range(len(columns)):
        size = n = 0
        for place in range(columns.shape[1]):
            used[size], cut[size] = columns[pair, place], noisy[pair, place]
            size += columns[pair, place] >= 0
        for subject in range(rows.size):
            rows[n] = subject
            n += not np.isnan(scores[used[0], subject] + scores[used[1], subject])
        for place in range(2, size):
            if gappy[used[place]]:
                ends = scores[used[0]], scores[used[1]]
                n = _narrow(scores[used[place]], *ends, rows[:n], size + 2 * FEWEST_DEGREES)
        answer = answers[pair]
        answer[0] = n
        if n - size < FEWEST_DEGREES:
            continue
        values = workspace[0, : size * n].reshape(size, n)
        present = workspace[1, : size * n].reshape(size, n)
        moments, noise = _gather(scores, used, rows, values, present)
        _fit(values, moments, noise, clusters, rows, sums, answer, 0)
        answer[4], answer[6], differs = answer[3], answer[5], False
        for a in range(size):
            for b in range(size):
                first, second = used[a], used[b]
                added = variance[first] if a == b else 0.0
                if a != b and slot[first] >= 0 and slot[second] >= 0:
                    added = shared[slot[first], slot[second]]
                if added != 0 and cut[a] and cut[b] and (a != b or a > 1):
                    noise[a, b] += added * (moments[a, a] if a == b else 1.0)
                    differs = True
        if differs:
            _fit(values, moments, noise, clusters, rows, sums, answer, 1)


@vector_kernel
def _gather(
    scores: Floats, used: Ints, rows: Ints, values: Floats, present: Floats
) -> tuple[Floats, Floats]:
    """Centre the pair's subjects, and return their moments and the part that filling gaps adds."""
    size, n = values.shape
    shares = np.ones(size)
    for a in range(size):
        column, total, count = scores[used[a]], 0.0, 0
        if n < column.size:
            for i in range(n):
                values[a, i] = column[rows[i]]
            column = values[a]
        for i in range(n):
            known = not np.isnan(column[i])
            total += column[i] if known else 0.0
            count += known
        mean = total / max(count, 1)
        if _LEAST_OBSERVED * n <= count < n:
            shares[a] = count / n
            for i in range(n):
                present[a, i] = not np.isnan(column[i])
        # Scaled up by its gaps, a filled column covaries with others as the complete one would.
        scale = 1 / shares[a]
        for i in range(n):
            values[a, i] = 0.0 if np.isnan(column[i]) else (column[i] - mean) * scale
    moments, noise = np.empty((size, size)), np.zeros((size, size))
    for a in range(size):
        for b in range(a + 1):
            moments[a, b] = moments[b, a] = _mean_product(values[a], values[b])
            if shares[a] < 1 and shares[b] < 1:
                both = max(_mean_product(present[a], present[b]), 1 / n)
                noise[a, b] = noise[b, a] = moments[a, b] * (1 - shares[a] * shares[b] / both)
    return moments, noise


@vector_kernel
def _narrow(column: Floats, first: Floats, second: Floats, rows: Ints, fewest: int) -> int:
    """How many of ``rows`` to use. If that is only those with ``column``, they are put first."""
    count, total = 0, 0.0
    for row in rows:
        if not np.isnan(column[row]):
            count, total = count + 1, total + column[row]
    if not fewest <= count < _LEAST_OBSERVED * rows.size:
        return rows.size
    for end in (first, second):
        product = squares = 0.0
        for row in rows:
            term = 0.0 if np.isnan(column[row]) else (column[row] - total / count) * end[row]
            product, squares = product + term, squares + term * term
        if product**2 <= _LEAST_Z_WITH_ENDS**2 * squares:
            return rows.size
    count = 0
    for row in rows:
        rows[count] = row
        count += not np.isnan(column[row])
    return count


@vector_kernel
def _mean_product(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(first.size):
        total += first[i] * second[i]
    return total / first.size


@vector_kernel
def _fit(
    values: Floats,
    moments: Floats,
    noise: Floats,
    clusters: Ints,
    rows: Ints,
    sums: Floats,
    answer: Floats,
    test: int,
) -> None:
    size, n = values.shape
    swept, share = np.empty((size, size)), 1.0
    while share > 0 and _sweep(moments, noise, share / (1 - _MARGIN), swept) < 0:
        share = share * _RETREAT if share > 0.05 else 0.0
    rank = _sweep(moments, noise, share, swept)
    first, second = values[0].copy(), values[1].copy()
    for a in range(2, size):
        for i in range(n):
            first[i] -= swept[a, 0] * values[a, i]
            second[i] -= swept[a, 1] * values[a, i]
    spreads = _mean_product(first, first) ** 0.5, _mean_product(second, second) ** 0.5
    if min(spreads) ** 2 < _NEGLIGIBLE:
        return
    limit = 1 - _NEGLIGIBLE
    correlation = min(max(swept[0, 1] / (spreads[0] * spreads[1]), -limit), limit)
    product = _mean_product(first, second) / (spreads[0] * spreads[1])
    for i in range(n):
        u, v = first[i] / spreads[0], second[i] / spreads[1]
        first[i] = u * v - product * (u * u + v * v) / 2
    sandwich = _mean_product(first, first)
    if sums.size < clusters.size:
        sums.fill(0)
        for i in range(n):
            sums[clusters[rows[i]]] += first[i]
        sandwich = max(sandwich, _mean_product(sums, sums) * sums.size / n)
    answer[3 + test], answer[5 + test] = (
        correlation,
        sandwich / max(1 - product**2, _NEGLIGIBLE) ** 2,
    )
    if test == 0:
        answer[1], answer[2] = rank, spreads[1] / spreads[0]


@vector_kernel
def _sweep(moments: Floats, noise: Floats, share: float, swept: Floats) -> int:
    """Regress columns 0 and 1 on the rest, in ``moments`` less a ``share`` of ``noise``.

    ``swept`` gets their coefficients below their residual covariance. Returns the rank of the
    rest, or -1 if they have no valid covariance.
    """
    size, rank = len(moments), 0
    for a in range(size):
        for b in range(size):
            swept[a, b] = moments[a, b] - share * noise[a, b]
    for pivot in range(2, size):
        left = swept[pivot, pivot]
        if left < -_NEGLIGIBLE:
            return -1
        rank += left > _NEGLIGIBLE
        for b in range(size):
            swept[pivot, b] = swept[pivot, b] / left if left > _NEGLIGIBLE else 0.0
        for a in range(size):
            weight = swept[a, pivot] if a != pivot else 0.0
            for b in range(size):
                swept[a, b] -= weight * swept[pivot, b]
    return rank
