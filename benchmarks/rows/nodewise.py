"""The nodewise path on Pearson correlations. huge returns graphs, so edges are compared."""

import numpy as np
from sklearn.linear_model import lasso_path

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_r
from benchmarks.workloads import penalty_path, sparse_cohort

WORK = "Nodewise regression, 690 variables, 30 penalties"
SAMPLED = 69


def some_nodes(scores, penalties):
    gram = scores.T @ scores
    for node in range(0, len(gram), len(gram) // SAMPLED):
        others = np.arange(len(gram)) != node
        products = {"precompute": gram[np.ix_(others, others)], "Xy": gram[node, others]}
        lasso_path(scores[:, others], scores[:, node], alphas=penalties, **products)


def rows():
    values = sparse_cohort().values
    matrix = np.corrcoef(values.T)
    penalties, accuracy = penalty_path(matrix), ""
    ours = time_call(lambda: genlace.precision_path(matrix, penalties, "nodewise"))
    peer = time_r(
        "huge",
        "huge(s, lambda = penalties, method = 'mb', scr = FALSE, verbose = FALSE)",
        extract="as.matrix(result$path[[length(penalties)]])",
        s=matrix,
        penalties=penalties,
    )
    if peer:
        pairs = np.triu_indices(len(matrix), k=1)
        own, other = (
            ours.answer[-1].toarray()[pairs] != 0,
            peer.answer.reshape(matrix.shape)[pairs] != 0,
        )
        accuracy = f"The last graphs share {np.sum(own & other) / np.sum(own | other):.1%} of edges"
    yield Row(WORK, ours, peer, accuracy, target=5)
    if not peer:
        scores = (values - values.mean(axis=0)) / values.std(axis=0)
        part = time_call(lambda: some_nodes(scores, penalties), "scikit-learn", runs=1, warm=False)
        yield Row(WORK, ours, part.scaled(len(matrix) / SAMPLED, f"{SAMPLED} nodes"), target=10)
