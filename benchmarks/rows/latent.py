"""The latent correlation at the paper's size. latentcor bridges another statistic, so each side is
compared with the truth."""

import numpy as np

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_r
from benchmarks.workloads import sparse_cohort


def rows():
    values, ordinal, truth = sparse_cohort()
    levels = [np.unique(column).size for column in values.T]
    ours = time_call(lambda: genlace.latent_correlation(values, ordinal), runs=9)
    peer = time_r(
        "latentcor",
        "latentcor(x, c('con', 'bin', 'ter')[kinds], method = 'approx', use.nearPD = FALSE)",
        extract="as.matrix(result$Rpointwise)",
        x=values,
        kinds=np.where(ordinal, levels, 1),
    )

    def error(timing):
        return np.sqrt(np.mean((timing.answer.reshape(truth.shape) - truth) ** 2))

    accuracy = f"RMS error {error(ours):.3f}" + (f" against {error(peer):.3f}" if peer else "")
    yield Row("Latent correlation, 200 x (426 SNPs + 264 regions)", ours, peer, accuracy, target=50)
