"""Both projections beside nearPD, which minimises the Frobenius norm, an easier problem."""

from functools import partial

import numpy as np

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_r
from benchmarks.workloads import sparse_cohort


def rows():
    values, ordinal, _ = sparse_cohort()
    matrix = genlace.latent_correlation(values, ordinal)
    peer = time_r(
        "Matrix",
        "nearPD(s, corr = TRUE)",
        extract="as.matrix(result$mat)",
        name="Matrix nearPD",
        s=matrix,
    )

    def change(timing):
        return f"{np.abs(timing.answer.reshape(matrix.shape) - matrix).max():.3f}"

    for method, work, target in (
        ("max-norm", "Max-norm projection", 1),
        ("clip", "Clipping", None),
    ):
        ours = time_call(partial(genlace.nearest_correlation, matrix, method), runs=3, warm=False)
        accuracy = f"Largest change {change(ours)}" + (f" against {change(peer)}" if peer else "")
        yield Row(f"{work}, 690 variables", ours, peer, accuracy, target=target)
