"""Distance correlation of all pairs of columns."""

from functools import partial

import numpy as np

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_python, time_r
from benchmarks.workloads import sparse_cohort

SAMPLED = 8
# Its fastest route: merge sort for each pair, and each column's variance once.
DCOR = """
import dcor, numpy as np
def square(a, b):
    return dcor.u_distance_covariance_sqr(a, b, method="mergesort")
def all_pairs(x, y):
    return np.array([[square(a, b) for b in y] for a in x]) / np.sqrt(
        np.outer([square(a, a) for a in x], y_squares)
    )
y_squares = [square(b, b) for b in y]
"""


def product_of_distances(x, y):
    """The same numbers from matrix products over the pairs of subjects."""
    n, both = len(x), np.hstack([x, y])
    cross, squares, sums = 0.0, 0.0, np.zeros(both.shape)
    for lag in range(1, n):
        gaps = np.abs(both[lag:] - both[:-lag])
        cross += 2 * gaps[:, : x.shape[1]].T @ gaps[:, x.shape[1] :]
        squares += 2 * np.einsum("ij,ij->j", gaps, gaps)
        sums[lag:] += gaps
        sums[:-lag] += gaps
    terms = (2 * sums - sums.sum(axis=0) / (n - 1)) / (n - 2)
    cross -= sums[:, : x.shape[1]].T @ terms[:, x.shape[1] :]
    norms = np.sqrt(squares - (sums * terms).sum(axis=0))
    return cross / np.outer(norms[: x.shape[1]], norms[x.shape[1] :])


def against_peers(work, x, y, dcor_target, numpy_target, runs):
    ours = time_call(partial(genlace.distance_correlation, x, y), runs=runs, warm=runs > 1)
    columns = {"x": x.T[:SAMPLED].copy(), "y": y.T.copy()}
    dcor = time_python("dcor", DCOR, "all_pairs(x, y)", **columns)
    part = f"{SAMPLED} of {x.shape[1]} columns"
    product = time_call(partial(product_of_distances, x, y), "NumPy product", runs=1, warm=False)
    peers = [(dcor.scaled(x.shape[1] / SAMPLED, part), dcor_target), (product, numpy_target)]
    for peer, target in peers:
        gap = peer and f"Within {np.abs(ours.answer[: len(peer.answer)] - peer.answer).max():.0e}"
        yield Row(work, ours, peer, gap or "", target=target)


def rows():
    values = sparse_cohort(855, 736, 264).values
    snps, brain, work = values[:, :736], values[:, 736:], "Distance correlation, 855 x 736"
    found = list(against_peers(f"{work} SNPs x 264", snps, brain, 500, 30, runs=9))
    yield from found
    complete = found[0].ours
    call = "dcmatrix(x, y, calc.dcov = FALSE, bias.corr = TRUE)"
    peer = time_r("dcortools", call, extract="result$dcor", x=snps[:, :40], y=brain)
    yield Row(found[0].work, complete, peer.scaled(736 / 40, "40 of 736 columns"), target=300)

    rng = np.random.default_rng(0)
    continuous = rng.standard_normal(snps.shape)
    genlace.distance_correlation(continuous[:, :2], brain[:, :2])
    yield from against_peers(f"{work} x 264, all continuous", continuous, brain, 15, 1, runs=1)

    gapped = [np.where(rng.random(side.shape) < 0.1, np.nan, side) for side in (snps, brain)]
    taller = [np.tile(side, (10, 1)) for side in (snps, brain)]
    for change, sides, most in [("10% missing", gapped, 3), ("10 times the subjects", taller, 13)]:
        grown = time_call(partial(genlace.distance_correlation, *sides), runs=3, warm=False)
        yield Row(f"{work} SNPs x 264, {change}", grown, baseline=complete, most_growth=most)
