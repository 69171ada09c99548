"""The graphical lasso's path on Pearson correlations. Accuracy is the worst optimality breach."""

import numpy as np

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_r
from benchmarks.workloads import penalty_path, sparse_cohort

# Warm starts, an unpenalised diagonal, and the loosest threshold that stays optimal within 1e-4.
GLASSO_FAST = """
fit <- NULL
lapply(penalties, function(penalty) {
  rho <- penalty * (1 - diag(nrow(s)))
  fit <<- if (is.null(fit)) glassoFast(s, rho, thr = threshold) else
    glassoFast(s, rho, thr = threshold, start = "warm", w.init = fit$w, wi.init = fit$wi)
  fit$wi
})
"""
GLASSO = "lapply(penalties, function(rho) glasso(s, rho, penalize.diagonal = FALSE)$wi)"


def worst_breach(matrix, penalties, precisions):
    worst, off_diagonal = 0.0, 1 - np.eye(len(matrix))
    for penalty, precision in zip(penalties, precisions, strict=True):
        gradient, limit = np.linalg.inv(precision) - matrix, penalty * off_diagonal
        on_edges = np.abs(gradient - limit * np.sign(precision))
        worst = max(worst, np.where(precision, on_edges, np.abs(gradient) - limit).max())
    return worst


def rows():
    matrix = np.corrcoef(sparse_cohort().values.T)
    penalties = penalty_path(matrix)
    ours = time_call(lambda: genlace.precision_path(matrix, penalties), runs=3)
    inputs = {"s": matrix, "penalties": penalties, "extract": "unlist(result)"}
    peer, target = time_r("glassoFast", GLASSO_FAST, threshold=3e-4, **inputs), 4
    if not peer:
        yield Row("Graphical lasso, 690 variables, 30 penalties", ours, peer, target=target)
        peer, target = time_r("glasso", GLASSO, **inputs), 20
    breach = worst_breach(matrix, penalties, (fit.toarray() for fit in ours.answer))
    accuracy = f"Optimal within {breach:.0e}"
    if peer:
        theirs = peer.answer.reshape(len(penalties), *matrix.shape)
        accuracy += f" against {worst_breach(matrix, penalties, theirs):.0e}"
    yield Row("Graphical lasso, 690 variables, 30 penalties", ours, peer, accuracy, target=target)
