"""Low-rank factors of distance matrices, which make distance products linear in the subjects.

A centred distance matrix is -2 F'F for some F with few rows that matter. Landmark scaling finds
them from each subject's distances to a few others.
"""

import numpy as np

from genlace.numerics.distance import u_centre
from genlace.numerics.distance_features import Centred, Features, block_pairs
from genlace.numerics.jit import vector_kernel
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, run_blocks, spans

_KEPT_SQUARES = 0.995
_MOST_RANK = 64
_SUBJECTS_FOR_ROTATION = 1024
_SUBJECTS_FOR_ERROR, _FEATURES_FOR_ERROR = 192, 32
_ROWS_AT_ONCE, _PAIRS_AT_ONCE = 256, 4096


def factorise(features: Features, sample: Ints) -> Features:
    """Each feature's factor, scaled so that F'F has a unit sum of squares off its diagonal.

    ``sample`` is the subjects in a random order. Landmarks come from its start.
    """

    def factors(some: slice) -> list[Floats]:
        parts = (features.span(slice(f, f + 1)) for f in range(some.start, some.stop))
        return [_factor(part.values, part.present[0], sample) for part in parts]

    rows = [f for part in map_blocks(factors, spans(features.shape[0], 16)) for f in part]
    values = np.ascontiguousarray(np.vstack(rows))
    return Features(values, np.cumsum([0, *map(len, rows)]), features.present)


def typical_error(features: Features, factors: Features, sample: Ints) -> float:
    """The mean share of a feature's squared centred distances that its factor misses.

    It is measured on evenly spaced features, and on the end of ``sample``, away from the landmarks.
    """
    subjects, errors = sample[-_SUBJECTS_FOR_ERROR:], []
    everyone = slice(0, subjects.size)
    for f in range(0, features.shape[0], -(-features.shape[0] // _FEATURES_FOR_ERROR)):
        one = slice(f, f + 1)
        exact = Centred.of(features.span(one).of_subjects(subjects)).tile(everyone, everyone)[0]
        factor = factors.span(one).values[:, subjects]
        kernel = factor.T @ factor
        np.fill_diagonal(kernel, 0)
        squares = np.vdot(exact, exact) * np.vdot(u_centre(kernel), kernel)
        errors.append(1 - np.vdot(exact, kernel) ** 2 / squares if squares > 0 else 0)
    return max(float(np.mean(errors)), 0)


def factor_sums(x: Features, y: Features, blocks: list[slice], out: Floats) -> None:
    """As `exact_sums`, from factors."""
    everyone = np.arange(y.shape[1])
    y_diagonal = _entries(y, everyone, everyone)

    def fill(some: slice) -> None:
        part = x.span(some)
        diagonal = _entries(part, everyone, everyone)
        products = [part.values[:, block] @ y.values[:, block].T for block in blocks]
        for place, (a, b) in enumerate(block_pairs(len(blocks))):
            sums = _sum_by_features(products[a], products[b], part.starts, y.starts)
            own = diagonal[:, blocks[a]] @ y_diagonal[:, blocks[a]].T if a == b else -sums
            out[place, some] = sums - own

    step = min(32, max(1, _ROWS_AT_ONCE * x.shape[0] // len(x.values)))
    run_blocks(fill, spans(x.shape[0], step))


@vector_kernel
def _sum_by_features(first: Floats, second: Floats, x_starts: Ints, y_starts: Ints) -> Floats:
    """``first * second``, summed over the rows of each x feature and the columns of each y."""
    sums = np.zeros((x_starts.size - 1, y_starts.size - 1), np.float32)
    line = np.zeros(first.shape[1], np.float32)
    for f in range(sums.shape[0]):
        for row in range(x_starts[f], x_starts[f + 1]):
            for column in range(line.size):
                line[column] += first[row, column] * second[row, column]
        for g in range(sums.shape[1]):
            for column in range(y_starts[g], y_starts[g + 1]):
                sums[f, g] += line[column]
                line[column] = 0
    return sums


def leave_out(x: Features, y: Features, pairs: Ints, sums: Floats) -> None:
    """Take these 2 x pairs of subjects out of features x features ``sums``."""
    for some in spans(pairs.shape[1], _PAIRS_AT_ONCE):
        first, second = pairs[0, some], pairs[1, some]
        sums -= 2 * (_entries(x, first, second) @ _entries(y, first, second).T)


@vector_kernel
def _entries(factors: Features, first: Ints, second: Ints) -> Floats:
    """Features x pairs: each F'F at these pairs of subjects."""
    values, starts, _ = factors
    entries = np.zeros((starts.size - 1, first.size), np.float32)
    for f in range(starts.size - 1):
        for row in range(starts[f], starts[f + 1]):
            for pair in range(first.size):
                entries[f, pair] += values[row, first[pair]] * values[row, second[pair]]
    return entries


def weighted_factor(factors: Features, weights: Floats) -> Floats:
    """The factor of a sum of distances with non-negative weights."""
    roots = np.repeat(np.sqrt(weights), np.diff(factors.starts)).astype(np.float32)
    return factors.values * roots[:, None]


def _factor(values: Floats, present: Floats, sample: Ints) -> Floats:
    points = values.T
    sample = sample[present[sample] > 0][:_SUBJECTS_FOR_ROTATION]
    if len(values) == 1:
        levels = np.unique(points[present > 0])
        landmarks = levels[np.unique(np.linspace(0, levels.size - 1, 24).astype(int)), None]
    else:
        landmarks = points[sample[: np.clip(4 * len(values), 64, 256)]]
    among = _between(landmarks.astype(float), landmarks.astype(float))
    among -= among.mean(axis=0)
    sizes, axes = np.linalg.eigh(among.mean(axis=1, keepdims=True) - among)
    clear = sizes > max(1e-4 * sizes[-1], 1e-9)
    if not clear.any():
        return np.zeros((1, len(points)), np.float32)
    projection = (axes[:, clear] / np.sqrt(sizes[clear])).astype(np.float32)
    distances = _between(points, landmarks)
    distances -= present @ distances / present.sum()
    some = distances[sample] @ projection
    sizes, axes = np.linalg.eigh(some.T @ some)
    kept = np.cumsum(sizes[::-1].astype(float) ** 2)
    rank = min(int(np.searchsorted(kept, _KEPT_SQUARES * kept[-1])) + 1, _MOST_RANK)
    rank = max(rank, min(2, sizes.size))  # Both of a SNP's, however rare its homozygotes.
    factor = (projection @ axes[:, -rank:]).T @ distances.T * present
    squares = np.square(factor @ factor.T, dtype=float).sum()
    off_diagonal = squares - np.square(np.vecdot(factor.T, factor.T), dtype=float).sum()
    return factor * np.float32(off_diagonal**-0.25 if off_diagonal > 1e-4 * squares else 0)


def _between(points: Floats, landmarks: Floats) -> Floats:
    if points.shape[1] == 1:
        return np.abs(points - landmarks.T)
    squares = points @ (-2 * landmarks.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.vecdot(landmarks, landmarks)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
