"""Multiple testing."""

import numpy as np

from genlace.numerics.types import Floats, Ints


def q_values(p_values: Floats, n_tests: int | None = None) -> Floats:
    """Benjamini-Hochberg q-values, in the shape of ``p_values``. NaN is an untested hypothesis.

    ``n_tests`` also counts tests that were run but are not passed in; they are taken as p = 1.

    >>> q_values(np.array([0.01, np.nan, 0.04]))
    array([0.02,  nan, 0.04])
    """
    flat = np.asarray(p_values, dtype=float).ravel()
    tested = np.flatnonzero(~np.isnan(flat))
    order = tested[np.argsort(flat[tested])]
    scaled = flat[order] * max(n_tests or 0, order.size) / np.arange(1, order.size + 1)
    q = np.full(flat.shape, np.nan)
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1.0)
    return q.reshape(np.shape(p_values))


def simes(p_values: Floats, groups: Ints) -> Floats:
    """Combine the rows of each group (0, 1, ...) into one p-value per column, ignoring NaN.

    >>> simes(np.array([[0.01], [0.5], [0.3]]), np.array([0, 0, 1]))
    array([[0.02],
           [0.3 ]])
    """
    sizes = np.bincount(groups)
    members = np.argsort(groups, kind="stable")
    starts = np.cumsum(sizes) - sizes
    combined = np.full((sizes.size, p_values.shape[1]), np.nan)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        ordered = np.sort(p_values[members[starts[alike, None] + np.arange(size)]], axis=1)
        tested = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
        combined[alike] = np.fmin.reduce(ordered * tested / np.arange(1, size + 1)[:, None], axis=1)
    return combined
