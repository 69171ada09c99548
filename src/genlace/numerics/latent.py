"""The latent correlation matrix of ordinal and continuous columns (Algorithm 1)."""

import numpy as np

from genlace.numerics.bridge import Margins, invert_covariance, margins_from_shares
from genlace.numerics.jit import kernel
from genlace.numerics.kendall import kendall_tau
from genlace.numerics.pearson import pearson_matrix
from genlace.numerics.ranks import midranks, normal_scores
from genlace.numerics.semirank import MISSING, LevelPanel, level_covariance, semirank_statistic
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks, run_blocks, spans

_PANEL = 256
# Subjects' worth of covariance kept back from its bounds, as if an empty cell held half a subject.
_INSET = 0.5


def latent_matrix(values: Floats, ordinal: Mask, *, bounded: bool = True) -> Floats:
    """Estimate the latent correlation of every two columns, on the subjects that have both.

    The result need not be positive semidefinite. A pair that says nothing, because a column is
    constant or under two subjects have both, gets 0. ``bounded=False`` is the published estimator,
    under which an empty cell in the table of two rare variants gives a correlation of -1 or 1.
    """
    discrete, continuous = np.flatnonzero(ordinal), np.flatnonzero(~ordinal)
    matrix = np.empty((len(ordinal),) * 2)
    ranks = midranks(values[:, continuous])
    tau = kendall_tau(ranks)

    codes, margins = _encode_levels(values, discrete)
    exact = np.float32 if len(values) * margins.counts.max(initial=0) ** 2 < 2**24 else np.float64
    runs = spans(len(discrete), _PANEL)
    panels = list(map_blocks(lambda run: LevelPanel(codes[run], exact), runs))

    def store(rows: Ints, columns: Ints, block: Floats) -> None:
        matrix[np.ix_(rows, columns)], matrix[np.ix_(columns, rows)] = block, block.T

    def fill_continuous(rows: slice) -> None:
        matrix[np.ix_(continuous[rows], continuous)] = np.sin(np.pi / 2 * tau[rows])

    def fill_ordinal(pair: tuple[int, int]) -> None:
        rows, columns = (runs[index] for index in pair)
        covariance, counts = level_covariance(*(panels[index] for index in pair))
        if rows == columns:
            # Strong pairs cost the most, and each stands here twice.
            covariance = np.triu(covariance, k=1)
        inset = bounded * _INSET / counts
        block = invert_covariance(covariance, margins.take(rows), margins.take(columns), inset)
        if rows == columns:
            block += block.T
        store(discrete[rows], discrete[columns], block)

    def fill_mixed(pair: tuple[slice, int]) -> None:
        rows, index = pair
        statistic = semirank_statistic(ranks.T[rows], panels[index])
        block = _invert_semirank(statistic, margins.take(runs[index]))
        store(continuous[rows], discrete[runs[index]], block)

    indices, bands = range(len(runs)), spans(len(continuous), _PANEL)
    run_blocks(fill_continuous, bands)
    run_blocks(fill_ordinal, [(first, last) for last in indices for first in range(last + 1)])
    run_blocks(fill_mixed, [(rows, at) for rows in bands for at in indices])
    np.fill_diagonal(matrix, 1)
    return matrix


def null_spread(values: Floats, ordinal: Mask) -> Floats:
    """Each column's s: an unlinked pair's estimate has standard deviation s_j s_k / sqrt(n).

    Pearson's correlation would have s = 1. A constant ordinal column gets NaN.
    """
    margins = _encode_levels(values, np.flatnonzero(ordinal))[1]
    odd_numbers = 2 * np.arange(margins.shares.shape[1]) + 1
    variance = (margins.shares * odd_numbers).sum(axis=1) - margins.shares.sum(axis=1) ** 2
    spread = np.full(len(ordinal), np.sqrt(np.pi / 3))
    spread[ordinal] = np.sqrt(variance) / np.where(margins.counts, margins.series[:, 0], np.nan)
    return spread


def covariate_rows(values: Floats, ordinal: Mask, covariates: Floats) -> Floats:
    """Each covariate's correlation with the Gaussian behind each column, then with each covariate.

    Covariates act as they are observed: a site's indicator or a spline's term hides no Gaussian.
    """
    scores = np.hstack([values, covariates], dtype=float)
    discrete, continuous = np.flatnonzero(ordinal), np.flatnonzero(~ordinal)
    codes = _encode_levels(values, discrete)[0].T
    scores[:, discrete] = np.where(codes == MISSING, np.nan, codes)
    scores[:, continuous] = normal_scores(values[:, continuous])
    rows = pearson_matrix(scores)[len(ordinal) :]
    # Cutting a Gaussian into levels divides its correlation with an observed variable by s.
    rows[:, discrete] *= np.nan_to_num(null_spread(values, ordinal)[discrete])
    return np.clip(rows, -1, 1)


def _invert_semirank(statistic: Floats, margins: Margins) -> Floats:
    """Eq 5 is 4 x the covariance with a Gaussian cut in half, at correlation rho / sqrt 2."""
    halves = margins_from_shares(np.full((len(statistic), 1), 0.5))
    shrunk = invert_covariance(statistic / 4, halves, margins, np.zeros(1))
    return np.clip(np.sqrt(2) * shrunk, -1, 1)


def _encode_levels(values: Floats, columns: Ints) -> tuple[Ints, Margins]:
    """Number each column's observed levels from 0, as columns x subjects, and find its margins."""
    codes = np.empty((len(columns), len(values)), dtype=np.int16)

    def encode(run: slice) -> int:
        rows = np.array(values[:, columns[run]].T, dtype=float, order="C")
        return _number_levels(rows, codes[run])

    most = max(map_blocks(encode, spans(len(columns), _PANEL)), default=0)
    shares = np.zeros((len(columns), max(most - 1, 1)))
    _fill_shares(codes, shares)
    return codes, margins_from_shares(shares)


@kernel
def _number_levels(rows: Floats, codes: Ints) -> int:
    """Fill ``codes``, and return the largest number of levels in a row."""
    most = 0
    for index in range(len(rows)):
        row, count = rows[index], 0
        for subject in range(len(row)):
            codes[index, subject] = MISSING
        # Levels are few, so each gets a pass without branches, smallest first.
        level = -np.inf
        while True:
            following = np.inf
            for subject in range(len(row)):
                above = row[subject] > level
                codes[index, subject] += above
                following = min(following, row[subject] if above else np.inf)
            if following == np.inf:
                break
            level, count = following, count + 1
        most = max(most, count)
    return most


@kernel
def _fill_shares(codes: Ints, shares: Floats) -> None:
    for index in range(len(codes)):
        observed = 0
        for level in range(MISSING, shares.shape[1]):
            above = 0
            for subject in range(codes.shape[1]):
                above += codes[index, subject] > level
            if level == MISSING:
                observed = max(above, 1)
            else:
                shares[index, level] = above / observed
