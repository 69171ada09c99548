"""The canonical estimators keep scikit-learn's conventions, and ignore what should not matter."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from genlace import DistanceCCA, LinearCCA, compute_on
from genlace.simulate import gene_by_region

CANNOT_APPLY = {
    "check_n_features_in_after_fitting": "it fits 15 subjects, and a split needs 20",
    "check_fit2d_1feature": "it fits 10 subjects, and a split needs 20",
    "check_fit2d_1sample": "it is refused, in words about subjects",
    "check_estimators_empty_data_messages": "it is refused, in words about columns",
    "check_dtype_object": "a cell that is no number raises InputError, not TypeError",
    "check_fit1d": "a vector is taken as one SNP",
}


@parametrize_with_checks(
    [DistanceCCA(n_permutations=99, compare_linear=False), LinearCCA(n_permutations=99)],
    expected_failed_checks=lambda _: CANNOT_APPLY,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@cache
def cohort():
    study = gene_by_region(120, 5, 8, n_snps=15, n_true_genes=1, n_true_regions=3, effect=0.5)
    x = study.genotypes.to_frame().astype(float)
    genes = pd.Series(np.arange(15) // 3, x.columns)
    return x, study.brain, genes


@cache
def usual(kind):
    x, y, genes = cohort()
    return kind(n_permutations=199).fit(x, y, x_groups=genes)


@pytest.mark.parametrize("kind", [DistanceCCA, LinearCCA])
@settings(max_examples=4)
@given(st.integers(0, 2**32))
def test_order_alleles_and_units_change_nothing(kind, seed):
    rng, (x, y, genes) = np.random.default_rng(seed), cohort()
    x = (x - 2 * rng.integers(0, 2, 15)).abs()
    y = np.exp(y) * 10.0 ** rng.integers(-9, 9, 8)
    x, y = (s.iloc[rng.permutation(len(s)), rng.permutation(s.shape[1])] for s in (x, y))
    model, expected = clone(usual(kind)).fit(x, y, x_groups=genes), usual(kind)
    assert expected.p_value_ < 0.05
    assert_frame_equal(model.components_, expected.components_, atol=1e-5)
    for name in ("x_weights_", "y_weights_", "x_stability_", "y_stability_"):
        found, before = (getattr(fit, name).abs().sort_index() for fit in (model, expected))
        assert_frame_equal(found, before, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"exact": False}, {"test": "refit"}])
@pytest.mark.parametrize("families", [None, np.arange(120) // 2 + 1])
def test_a_seed_repeats_on_any_threads_and_leaves_global_state_alone(options, families):
    """neurodata/hyppo#228"""
    (x, y, _), before = cohort(), np.random.get_state()[1].copy()  # noqa: NPY002
    runs = []
    for threads in (1, 2):
        with compute_on(threads=threads):
            model = DistanceCCA(n_permutations=79, random_state=3, **options)
            runs.append(model.fit(x, y, family=families).findings_.tables)
    for name, table in runs[0].items():
        assert_frame_equal(table, runs[1][name], check_exact=True)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_another_seed_draws_other_splits():
    x, y, genes = cohort()
    other = clone(usual(DistanceCCA)).set_params(random_state=1).fit(x, y, x_groups=genes)
    assert other.correlation_ != usual(DistanceCCA).correlation_


@pytest.mark.parametrize("kind", [DistanceCCA, LinearCCA])
def test_a_fit_pickles_and_prints_nothing(kind, capsys):
    x, y, _ = cohort()
    model = kind(n_permutations=99).fit(x.to_numpy(), y.to_numpy())
    copy = pickle.loads(pickle.dumps(model))
    assert copy.x_weights_.shape == (15, 1)
    assert (copy.x_weights_ == model.x_weights_).all()
    assert copy.findings_.summary == model.findings_.summary
    assert capsys.readouterr() == ("", "")
