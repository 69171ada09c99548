"""Kendall's tau for all pairs of columns, ranking included."""

import numpy as np

from benchmarks.table import Row
from benchmarks.timing import time_call, time_r
from benchmarks.workloads import sparse_cohort
from genlace.numerics.kendall import kendall_tau
from genlace.numerics.ranks import midranks


def product_of_signs(values):
    n, total = len(values), 0.0
    ranks = values.argsort(axis=0).argsort(axis=0).astype(np.float32)
    for lag in range(1, n):
        signs = np.sign(ranks[lag:] - ranks[:-lag])
        total += signs.T @ signs
    return total / (n * (n - 1) / 2)


def rows():
    values = sparse_cohort(855, 0, 264).values
    ours = time_call(lambda: kendall_tau(midranks(values)), runs=9)
    peers = [
        (time_r("pcaPP", "cor.fk(x)", x=values), 40),
        (time_call(lambda: product_of_signs(values), "NumPy product of signs", runs=3), 4),
    ]
    for peer, target in peers:
        gap = (
            f"Within {np.abs(ours.answer.ravel() - peer.answer.ravel()).max():.0e}" if peer else ""
        )
        yield Row("Kendall's tau, 855 x 264", ours, peer, gap, target=target)
