"""CLIME's path on Pearson correlations, beside a parametric and a general solver."""

import numpy as np
from scipy.optimize import linprog

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_r
from benchmarks.workloads import penalty_path, sparse_cohort
from genlace.numerics.clime import clime_columns, clime_path

WORK = "CLIME, 200 variables, 30 penalties"
SAMPLED = [0, 66, 133, 199]


def highs_objectives(matrix, penalties):
    signed = np.block([[matrix, -matrix], [-matrix, matrix]])
    units = np.hstack([np.eye(len(matrix)), -np.eye(len(matrix))])[SAMPLED]
    costs = np.ones(len(signed))
    return [[linprog(costs, signed, penalty + unit).fun for unit in units] for penalty in penalties]


def rows():
    matrix = np.corrcoef(sparse_cohort(200, 123, 77).values.T)
    penalties = penalty_path(matrix)
    ours = time_call(lambda: genlace.precision_path(matrix, penalties, "clime"), runs=3)
    call = "fastclime(s, lambda.min = min(penalties), nlambda = 1000)"
    yield Row(
        WORK, ours, time_r("fastclime", call, extract="0", s=matrix, penalties=penalties), target=20
    )

    part = time_call(lambda: highs_objectives(matrix, penalties), "HiGHS", runs=1, warm=False)
    objectives = [abs(columns).sum(axis=1)[SAMPLED] for columns in clime_columns(matrix, penalties)]
    accuracy = f"Objectives within {np.abs(np.subtract(objectives, part.answer)).max():.0e}"
    peer = part.scaled(len(matrix) / len(SAMPLED), f"{len(SAMPLED)} columns")
    yield Row(WORK, ours, peer, accuracy, target=100)

    large = np.corrcoef(sparse_cohort().values.T)
    ours = time_call(lambda: clime_path(large, penalty_path(large)), runs=1, warm=False)
    solved = sum(fit is not None for fit in ours.answer)
    accuracy = f"{solved} solved; with 200 subjects, the smaller penalties have no solution"
    yield Row("CLIME, 690 variables, 30 penalties", ours, accuracy=accuracy)
