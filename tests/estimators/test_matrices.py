"""The three public matrix functions: what they take, give back and refuse."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from genlace import (
    ConvergenceError,
    InputError,
    latent_correlation,
    nearest_correlation,
    precision_path,
)
from genlace.simulate.paper import paper_design

IMPOSSIBLE = np.array([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]])


@pytest.fixture(scope="module")
def table():
    design = paper_design("mixed", 80, 6, missing=0.05)
    return design.genotypes.join(design.brain)


@pytest.mark.parametrize("options", [{}, {"maf": (0.1, 0.5), "heavy_tails": True, "missing": 0.1}])
def test_a_large_cohort_gives_back_the_design_s_matrices(options):
    design = paper_design("mixed", 15_000, 10, seed=3, **options)
    estimate = latent_correlation(design.genotypes.join(design.brain), design.genotypes.columns)
    pd.testing.assert_frame_equal(estimate, design.correlation, atol=0.06)
    assert_allclose(design.precision @ design.correlation, np.eye(10), atol=1e-9)
    assert len(design.truth) == 20
    for edge in design.truth.itertuples():
        assert design.precision.loc[edge.source, edge.target] > 0 > edge.effect
        assert edge.kind == f"{edge.source[:3]}-{edge.target[:3]}".replace("reg", "brain")


def test_names_positions_and_masks_mean_the_same(table):
    mask = table.columns.str.startswith("snp")
    expected = latent_correlation(table.to_numpy(), mask)
    assert isinstance(expected, np.ndarray)
    by_name = pd.Series(mask, table.columns)[::-1]
    for ordinal in (
        mask,
        list(mask),
        by_name,
        [2, 0, 1],
        table.columns[:3],
        set(table.columns[:3]),
    ):
        assert_array_equal(latent_correlation(table, ordinal), expected)
    assert_array_equal(latent_correlation(table.convert_dtypes(), mask), expected)
    assert_array_equal(latent_correlation(table, []), latent_correlation(table, False))


@given(st.integers(0, 2**16), st.sampled_from([np.exp, np.cbrt, np.arctan]))
def test_a_monotone_change_of_any_column_changes_nothing(table, seed, change):
    changed = table.copy()
    name = np.random.default_rng(seed).choice(table.columns)
    changed[name] = change(table[name])
    assert_array_equal(latent_correlation(changed, [0, 1, 2]), latent_correlation(table, [0, 1, 2]))


@pytest.mark.parametrize("method", ["clip", "max-norm"])
@given(seed=st.integers(0, 2**16), unit=st.sampled_from([1e-4, 1, 300]))
def test_projection_follows_the_order_signs_and_unit_of_columns(method, seed, unit):
    rng = np.random.default_rng(seed)
    matrix = latent_correlation(rng.integers(0, 3, (12, 15)), ordinal=True)
    moved = np.eye(15)[rng.permutation(15)] * rng.choice([-1, 1], 15)
    projected = nearest_correlation(unit * moved @ matrix @ moved.T, method) / unit
    assert_allclose(moved.T @ projected @ moved, nearest_correlation(matrix, method), atol=2e-3)


@pytest.mark.parametrize("solver", ["glasso", "nodewise"])
@pytest.mark.parametrize("unit", [1e-6, 1e12])
def test_a_covariance_in_other_units_gives_the_same_graph(table, solver, unit):
    matrix = latent_correlation(table, [0, 1, 2])
    [expected], [scaled] = (precision_path(matrix * by, [0.1 * by], solver) for by in (1, unit))
    assert_allclose(scaled.toarray() * unit, expected.toarray(), atol=1e-3)


def test_a_constant_column_gets_zeros_and_is_named(table, caplog):
    estimate = latent_correlation(table.assign(snp2=1.0), ["snp1", "snp2"])
    assert estimate.snp2.tolist() == [0, 1, 0, 0, 0, 0]
    assert "snp2" in caplog.text


@pytest.mark.parametrize(
    ("change", "ordinal", "message"),
    [
        (lambda table: table, ["snp9"], "'snp9', which is no column"),
        (lambda table: table, [True, False], "2 entries, but data has 6"),
        (lambda table: table, [1, 1, 1, 0, 0, 0], "write it as True and False"),
        (lambda table: table[:2], [], "has 2 rows"),
        (lambda table: table.assign(snp1="AG"), [], "'snp1': 'AG' is not a number"),
        (lambda table: table.assign(region1=np.inf), [], "'region1': it holds an infinite"),
        (lambda table: np.ones(5), [], "1 dimensions"),
        (lambda table: np.zeros((3, 20_001)), [], "more than 20,000 variables"),
        (lambda table: np.linspace([0, 0], [2, 2], 1500), [0], "more than 1,000 levels"),
    ],
)
def test_bad_data_are_refused_by_name(table, change, ordinal, message):
    with pytest.raises(InputError, match=message):
        latent_correlation(change(table), ordinal)


@pytest.mark.parametrize("method", ["clip", "max-norm"])
def test_projection_keeps_labels_and_leaves_a_valid_matrix_alone(method):
    labelled = pd.DataFrame(IMPOSSIBLE, index=list("abc"), columns=list("abc"))
    projected = nearest_correlation(labelled.iloc[::-1], method)
    assert projected.index.tolist() == projected.columns.tolist() == list("abc")
    assert_allclose(projected, nearest_correlation(IMPOSSIBLE, method))
    pd.testing.assert_frame_equal(
        nearest_correlation(projected, method), projected, check_exact=True
    )


@pytest.mark.parametrize("solver", ["glasso", "clime", "nodewise"])
def test_fits_come_back_sparse_in_the_order_asked(table, solver):
    matrix = latent_correlation(table, [0, 1, 2])
    dense, empty, again = precision_path(matrix, [0.001, 0.9, 0.001], solver)
    assert isinstance(dense, sparse.sparray)
    assert empty.nnz == 6 < dense.nnz == again.nnz
    assert_allclose(dense.toarray(), np.linalg.inv(matrix), atol=0.15)


def test_an_impossible_matrix_is_projected_and_that_is_said(caplog):
    """HMJiangGatech/huge#18: no NaN is shown as an edge."""
    [precision] = precision_path(IMPOSSIBLE, [0.1])
    assert np.linalg.eigvalsh(precision.toarray())[0] > 0
    assert "not positive semidefinite" in caplog.text


def test_a_small_covariance_matrix_is_solved():
    """scikit-learn/scikit-learn#12228. Its negative diagonal is among the refusals below."""
    [precision] = precision_path([[6, 2], [2, 1]], 0.1)
    assert_allclose(np.linalg.inv(precision.toarray()), [[6, 1.9], [1.9, 1]], atol=1e-6)


def test_a_fit_with_no_solution_is_an_error_and_not_a_graph():
    with pytest.raises(ConvergenceError, match=r"no solution at penalty 0\.1"):
        precision_path(np.ones((2, 2)), [0.6, 0.1], "clime")
    with pytest.raises(ConvergenceError, match="variances differ too widely"):
        precision_path([[1e12, 1e4], [1e4, 0.01]], [0.1])


@pytest.mark.parametrize(
    ("matrix", "penalties", "solver", "message"),
    [
        ([[-1, 0], [0, 1]], [0.1], "glasso", "diagonal entry is -1"),
        ([[1, np.nan], [np.nan, 1]], [0.1], "glasso", "holds NaN"),
        ([[1, 0.5], [0, 1]], [0.1], "glasso", "not symmetric"),
        (np.ones((3, 2)), [0.1], "glasso", "3 x 2, not square"),
        (np.eye(2), [0.1, -0.1], "glasso", "positive numbers"),
        (np.eye(2), [], "glasso", "positive numbers"),
        (np.eye(2), [0.1], "lasso", "glasso, clime, nodewise"),
    ],
)
def test_bad_matrices_and_options_are_refused(matrix, penalties, solver, message):
    with pytest.raises(InputError, match=message):
        precision_path(matrix, penalties, solver)
