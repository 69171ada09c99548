"""Canonical correlation with tuning and permutations."""

from dataclasses import replace
from functools import partial

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_python
from genlace.simulate import factor_design, gene_by_region, score

CCA_ZOO = """
import numpy as np
from cca_zoo.model_selection import permutation_test_significance
from cca_zoo.sparse import PMDCCA
def test(x, y, permutations):
    model = PMDCCA(l1_bound=bound, random_state=0)
    permutation_test_significance(model, [x, y], n_permutations=permutations, random_state=0)
    return [np.flatnonzero(weights) for weights in model.fit([x, y]).weights_]
"""


def fit(model, study):
    return model.fit(study.genotypes, study.brain, x_groups=study.genes)


def recovery(model, study):
    return f"F1 {score(model, study)['f1'].mean():.2f}"


def timed(model, study, **options):
    return time_call(partial(fit, model, study), **{"runs": 1, "warm": False, **options})


def sparse_linear_rows():
    study = factor_design("linear", 855, 500, n_true=20, signal=0.5)
    tables = {"genetic": study.genotypes, "brain": study.brain}
    # The peer is given about the sparsity that is true, and tunes nothing.
    views = {"x": study.genotypes.to_numpy(), "y": study.brain.to_numpy(), "bound": 0.195}
    peer = time_python("cca-zoo", CCA_ZOO, "test(x, y, 25)", **views)
    peer, theirs = peer.scaled(1000 / 26, "25 permutations"), ""
    if peer:
        found = {n for t, k in zip(tables.values(), peer.answer, strict=True) for n in t.columns[k]}
        true = set(study.truth["feature"])
        theirs = f", against {2 * len(found & true) / (len(found) + len(true)):.2f}"
    for test in ("held-out", "refit"):
        model = genlace.LinearCCA(n_permutations=999, test=test)
        ours = timed(model, study, warm=test == "held-out")
        work = f"Sparse linear CCA, 855 x 500 x 500, 999 {test} permutations"
        yield Row(work, ours, peer, recovery(model, study) + theirs, target=10)


def rows():
    yield from sparse_linear_rows()

    model, small = genlace.DistanceCCA(compare_linear=False), gene_by_region(2000, 30, 40)
    base = timed(model.set_params(exact=False, n_permutations=999), small, warm=True)
    for change, shape in [("subjects", (20_000, 30, 40)), ("genes", (2000, 300, 40))]:
        work = f"Distance CCA by factors, 2,000 x 30 genes x 40, 10 times the {change}"
        yield Row(work, timed(model, gene_by_region(*shape)), baseline=base, most_growth=11)

    model = genlace.DistanceCCA(test="refit", n_permutations=19, compare_linear=False)
    fit(model, study := factor_design("nonlinear"))
    one = replace(timed(model.set_params(n_permutations=1999), study), name="genlace on one thread")
    work = "Distance CCA, 500 x 100 x 100, 1,999 refit permutations"
    yield Row(work, timed(model, study, threads=2), one, recovery(model, study), target=1.7)

    model, study = genlace.DistanceCCA(), gene_by_region(855, 736, 264, n_snps=21_487)
    work = "Distance CCA, 855 x 21,487 SNPs in 736 genes x 264, tuned, 9,999 permutations"
    ours = timed(model, study, threads=2)
    yield Row(work, ours, None, recovery(model, study), most_seconds=120, most_megabytes=4000)
