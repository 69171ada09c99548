"""How the projections and solvers grow with ten times the variables, at 200 subjects."""

from functools import partial

import numpy as np

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call
from benchmarks.workloads import sparse_cohort

PENALTIES = np.geomspace(0.8, 0.25, 10)


def steps(p):
    values, ordinal, _ = sparse_cohort(200, p // 2, p // 2)
    estimate = genlace.latent_correlation(values, ordinal)
    project = partial(genlace.nearest_correlation, estimate)
    solve = partial(genlace.precision_path, project(), PENALTIES)
    return {
        "Clipping": partial(project, "clip"),
        "Max-norm projection": partial(project, "max-norm"),
        "Graphical lasso": partial(solve, "glasso"),
        "Nodewise regression": partial(solve, "nodewise"),
        "CLIME": partial(solve, "clime"),
    }


def rows():
    small, large = steps(100), steps(1000)
    for work, call in large.items():
        baseline = time_call(small[work], "100 variables")
        ours = time_call(call, runs=1, warm=False)
        # Each begins by factorising the matrix, so none can grow more slowly than its cube.
        yield Row(f"{work}, 10 x the variables", ours, baseline=baseline, most_growth=1000)
