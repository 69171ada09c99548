import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from scipy.sparse import csr_array

from genlace import compute_on
from genlace.association.null_model import NullModel
from genlace.association.shortlist import shortlist
from genlace.association.summaries import genotype_means, inflation_factor, qq_points
from genlace.numerics.fdr import q_values
from genlace.prepare.cohort import prepare_cohort
from validation.plain_cohorts import as_genotypes, as_table, sibling_calls, unrelated_calls


def fitted(calls, values, covariates=None, chromosomes=1, **options):
    genotypes = as_genotypes(calls, chromosomes)
    covariates = None if covariates is None else as_table(covariates, genotypes, "PC")
    brain = as_table(values, genotypes)
    cohort = prepare_cohort(genotypes, brain, covariates, screen_snps=False, **options)
    return cohort, NullModel.fit(cohort, cohort.brain.to_numpy())


def generalised_t(genotype, measure, design, covariance):
    """Beta and t of a regression on the complete cases, by whitening and least squares."""
    both = ~np.isnan(genotype + measure)
    white = np.linalg.inv(np.linalg.cholesky(covariance[np.ix_(both, both)]))
    x = white @ np.column_stack([genotype, np.ones(len(design)), design])[both]
    beta, squares, rank, _ = np.linalg.lstsq(x, white @ measure[both])
    variance = squares[0] / (both.sum() - rank) * np.linalg.inv(x.T @ x)[0, 0]
    return beta[0], beta[0] / np.sqrt(variance)


@pytest.fixture(scope="module")
def gapped():
    rng = np.random.default_rng(0)
    calls, covariates = unrelated_calls(rng, 300, 40), rng.standard_normal((300, 3))
    values = rng.standard_normal((300, 4)) + covariates[:, :1] + 0.8 * calls[:, :4]
    calls[:, ::2][rng.random((300, 20)) < 0.04] = np.nan
    values[:, 1:][rng.random((300, 3)) < 0.1] = np.nan
    return calls, values, *fitted(calls, values, covariates)


def test_exact_tests_are_complete_case_regressions(gapped):
    calls, values, cohort, model = gapped
    tests, design = model.test(calls, exact=True), cohort.design.to_numpy()
    naive = [[generalised_t(g, y, design, np.eye(300)) for y in values.T] for g in calls.T]
    beta, t = np.moveaxis(naive, 2, 0)
    assert_allclose(tests.beta, beta, atol=1e-9)
    assert_allclose(tests.beta / tests.standard_error, t, atol=1e-8)
    assert_array_equal(tests.n, (~np.isnan(calls)).T.astype(int) @ ~np.isnan(values))
    weak = np.abs(t) < 2.4
    assert_allclose(tests.p_value[weak], 2 * stats.t.sf(np.abs(t), tests.n - 5)[weak], rtol=1e-4)


def test_quick_tests_are_close_and_large_ones_exact(gapped):
    calls, _, _, model = gapped
    quick, exact = model.test(calls).z, model.test(calls, exact=True).z
    large = np.abs(exact) > 3.5
    assert large.sum() >= 4
    assert_allclose(quick[large], exact[large], atol=1e-9)
    assert_allclose(quick, exact, atol=0.2)


@given(seed=st.integers(0, 999), scale=st.floats(1e-6, 1e6))
def test_flips_order_and_units_change_only_what_they_should(gapped, seed, scale):
    calls, values, cohort, model = gapped
    order = np.random.default_rng(seed).permutation(40)
    changed = NullModel.fit(cohort, scale * (values + 5)).test(2 - calls[:, order])
    original = model.test(calls)[order]
    assert_allclose(changed.z, -original.z, atol=1e-5)
    assert_allclose(changed.beta / scale, -original.beta, atol=1e-6)


def test_pairs_that_say_nothing_are_untested():
    rng = np.random.default_rng(1)
    calls, values = unrelated_calls(rng, 100, 3), rng.standard_normal((100, 2))
    calls[:50, 1], values[50:, 1] = 1, np.nan
    model = fitted(calls, values, calls[:, 2:])[1]
    assert_array_equal(np.isnan(model.test(calls).z), [[0, 0], [0, 1], [1, 1]])


def test_a_near_perfect_link_does_not_underflow():
    rng = np.random.default_rng(2)
    calls = unrelated_calls(rng, 3_000, 2)
    tests = fitted(calls, calls[:, :1] + 0.01 * rng.standard_normal((3_000, 1)))[1].test(calls)
    assert tests.p_value[0, 0] > 0
    assert 400 < tests.neg_log10_p[0, 0] < np.inf


@pytest.fixture(scope="module")
def siblings():
    rng = np.random.default_rng(3)
    calls, family = sibling_calls(rng, 100, 4, 3_000)
    scores = (calls - calls.mean(axis=0)) / calls.std(axis=0)
    values = scores @ rng.standard_normal((3_000, 3)) / np.sqrt(3_000)
    values += rng.standard_normal(values.shape) * 0.8
    values[:, 0] += 0.7 * scores[:, 0]
    values[:, 2][rng.random(400) < 0.15] = np.nan
    return calls, values, family, *fitted(calls, values, chromosomes=5, pcs=0)


def test_mixed_model_is_generalised_least_squares_without_the_chromosome(siblings):
    calls, values, _, cohort, model = siblings
    markers = cohort.relatives.markers
    others = markers.read((markers.variants["chromosome"] != "1").to_numpy()).astype(float)
    others = (others - others.mean(axis=0)) / others.std(axis=0)
    kinship = others @ others.T * (399 / (others**2).sum())
    exact, quick = (model.test(calls[:, :8], "1", exact) for exact in (True, False))
    for column, share in enumerate(model.heritability):
        covariance, y = share * kinship + (1 - share) * np.eye(400), values[:, column]
        t = [generalised_t(g, y, np.empty((400, 0)), covariance)[1] for g in calls.T[:8]]
        assert_allclose((exact.beta / exact.standard_error)[:, column], t, rtol=3e-3, atol=1e-3)
    assert exact.z[0, 0] > 6
    assert_allclose(quick.z, exact.z, rtol=0.04)


def test_heritability_maximises_the_restricted_likelihood(siblings):
    _, values, _, _, model = siblings
    kinship = model.mixed.without(None).covariance.terms[0].astype(float)
    spectrum, vectors = np.linalg.eigh(kinship)
    rotated = (vectors.T @ values[:, 1])[1:]  # The first eigenvector is the intercept.

    def deviance(share):
        variances = share * spectrum[1:] + 1 - share
        return np.log(variances).sum() + 399 * np.log((rotated**2 / variances).sum())

    best = optimize.minimize_scalar(deviance, bounds=(0, 0.95)).x
    assert 0.3 < best < 0.9
    assert model.heritability[1] == pytest.approx(best, abs=0.04)


def test_threads_and_pickling_change_nothing(siblings):
    calls, values, _, cohort, model = siblings
    with compute_on(threads=3):
        again = pickle.loads(pickle.dumps(NullModel.fit(cohort, values)))
    assert_array_equal(again.test(calls[:, :99], "1").z, model.test(calls[:, :99], "1").z)


@pytest.mark.parametrize("known", ["households", "close"])
def test_named_families_and_sparse_kinship_calibrate_what_regression_inflates(siblings, known):
    calls, _, family, cohort, _ = siblings
    rng = np.random.default_rng(4)
    values = rng.standard_normal((100, 30))[family] * 0.67 + rng.standard_normal((400, 30)) * 0.74
    close = csr_array(0.5 * (family[:, None] == family) + 0.5 * np.eye(400))
    members = {"markers": None, "close": None, known: {"households": family, "close": close}[known]}
    relatives = replace(cohort.relatives, **members)
    inflation = [
        inflation_factor(
            NullModel.fit(replace(cohort, relatives=r), values).test(calls).neg_log10_p
        )
        for r in (None, relatives)
    ]
    assert inflation[0] > 1.4
    assert inflation[1] == pytest.approx(1, abs=0.06)


def test_retesting_a_shortlist_is_valid_only_when_every_test_counts():
    rng = np.random.default_rng(5)
    calls = unrelated_calls(rng, 100, 200)
    cohort, counted, forgotten = fitted(calls, rng.standard_normal((100, 5)))[0], 0, 0
    for _ in range(100):
        model = NullModel.fit(cohort, rng.standard_normal((100, 5)))
        chosen = shortlist(cohort, model, 5)
        p_values = model.test(chosen.cohort.genotypes.read(chosen.snps)).p_value
        counted += (q_values(p_values, chosen.n_tests) <= 0.05).any()
        forgotten += (q_values(p_values) <= 0.05).any()
    assert chosen.n_tests == 1_000
    assert counted <= stats.binom.ppf(0.995, 100, 0.05) < 70 < forgotten


def test_summaries_of_uniform_p_values():
    strengths = -np.log10(np.r_[np.arange(1, 10_000) / 10_000, np.nan])
    points = qq_points(strengths)
    assert len(points) <= 500
    assert_allclose(points["observed"], points["expected"])
    assert inflation_factor(strengths) == pytest.approx(1)


def test_genotype_means_leave_out_small_groups():
    calls = np.repeat([0.0, 1.0, 2.0, np.nan], [6, 5, 4, 9])
    means = genotype_means([("rs1", "m", calls, np.arange(24.0))])
    assert means[["genotype", "n", "mean"]].to_numpy().tolist() == [[0, 6, 2.5], [1, 5, 8]]
