"""What must not change a graph, and scikit-learn's conventions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from genlace import LatentGraph
from genlace.parallel import compute_on
from genlace.simulate import paper_design

seeds = st.integers(0, 10_000)
few = settings(max_examples=4)
STATISTICS = ["partial_correlation", "z", "p_value", "q_value", "marginal_correlation", "n"]
SIGNED = ["partial_correlation", "z", "marginal_correlation"]


def inputs_of(seed):
    cohort = paper_design("mixed", 300, 24, seed=seed, missing=0.03)
    age = np.random.default_rng(seed).uniform(8, 60, 300)
    return cohort.genotypes, cohort.brain, pd.DataFrame({"age": age}, index=cohort.brain.index)


def network(*inputs):
    """The edges' statistics, by their two nodes in alphabetical order."""
    edges = LatentGraph().fit(*inputs).edges_
    ends = np.sort(edges[["source", "target"]].to_numpy(dtype=str), axis=1)
    return edges[STATISTICS].set_axis(pd.MultiIndex.from_arrays(ends.T)).sort_index()


def assert_alike(first, second):
    assert len(first) > 0
    pd.testing.assert_frame_equal(first, second, rtol=1e-4, atol=1e-12)


@few
@given(seeds)
def test_the_order_of_subjects_and_columns_changes_nothing(seed):
    inputs, rng = inputs_of(seed), np.random.default_rng(seed)
    shuffled = [table.iloc[*map(rng.permutation, table.shape)] for table in inputs]
    assert_alike(network(*inputs), network(*shuffled))


@few
@given(seeds)
def test_flipping_alleles_flips_only_signs(seed):
    genotypes, *others = inputs_of(seed)
    flipped, expected = genotypes.columns[::2], network(genotypes, *others)
    ends = expected.index.to_frame().isin(flipped).sum(axis=1)
    expected[SIGNED] = expected[SIGNED].mul((-1.0) ** ends, axis=0)
    assert_alike(network(genotypes.assign(**(2 - genotypes[flipped])), *others), expected)


@few
@given(seeds, st.floats(1e-6, 1e6))
def test_units_change_nothing(seed, scale):
    genotypes, brain, covariates = inputs_of(seed)
    rescaled = network(genotypes, (brain + 3) * scale, covariates * scale)
    assert_alike(network(genotypes, brain, covariates), rescaled)


@few
@given(seeds)
def test_a_monotone_change_of_the_measures_changes_nothing(seed):
    genotypes, brain, _ = inputs_of(seed)
    assert_alike(network(genotypes, brain), network(genotypes, np.exp(2 * brain)))


@pytest.mark.parametrize("options", [{"bootstraps": 3}, {"preset": "paper"}], ids=str)
def test_the_thread_count_changes_no_bit(options):
    cohort, tables = paper_design("mixed", 250, 300, seed=0, missing=0.02), []
    for threads in (1, 3):
        with compute_on(threads=threads):
            tables.append(
                LatentGraph(**options).fit(cohort.genotypes, cohort.brain).findings_.tables
            )
    for name, table in tables[0].items():
        pd.testing.assert_frame_equal(table, tables[1][name], check_exact=True)


def test_arrays_give_the_result_of_frames_and_inputs_are_left_alone():
    genotypes, brain, _ = inputs_of(0)
    arrays = genotypes.to_numpy(copy=True), brain.to_numpy(copy=True)
    from_arrays = LatentGraph().fit(*arrays).tests_
    np.testing.assert_allclose(from_arrays["z"], LatentGraph().fit(genotypes, brain).tests_["z"])
    np.testing.assert_array_equal(np.hstack(arrays), np.hstack([genotypes, brain]))


def test_it_clones_pickles_and_prints_nothing(capsys):
    inputs = inputs_of(1)
    graph = LatentGraph(fdr=0.1).fit(*inputs)
    for copy in (pickle.loads(pickle.dumps(graph)), clone(graph).fit(*inputs)):
        pd.testing.assert_frame_equal(copy.edges_, graph.edges_)
    assert capsys.readouterr() == ("", "")


CANNOT_APPLY = {
    "check_fit_score_takes_y": "the second argument is named brain",
    "check_n_features_in_after_fitting": "it fits 15 subjects, and a graph needs 20",
    "check_fit2d_1feature": "it fits 10 subjects, and a graph needs 20",
    "check_fit2d_1sample": "it is refused, in words about subjects",
    "check_estimators_empty_data_messages": "it is refused, in words about columns",
    "check_dtype_object": "a cell that is no number raises InputError, not TypeError",
    "check_fit1d": "a vector is taken as one SNP",
}


@parametrize_with_checks(
    [LatentGraph()], expected_failed_checks=lambda _: CANNOT_APPLY, xfail_strict=True
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
