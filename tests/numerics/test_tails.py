import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from genlace.numerics.saddlepoint import Atoms, guard_log_p, permutation_log_p
from genlace.numerics.tails import log_p_of_correlation, log_p_of_z, z_of_correlation, z_of_log_p

FIRST = np.zeros(1, int)


def atoms_of(measure):
    return Atoms.of(measure[None], np.ones((1, measure.size), bool))


@pytest.mark.parametrize(("correlation", "degrees"), [(0.2, 30), (0.5, 900), (0.5, 50_000)])
def test_student_tail_matches_quadrature_beyond_the_range_of_floats(correlation, degrees):
    t = correlation * np.sqrt(degrees / (1 - correlation**2))
    density = stats.t(degrees).logpdf
    area = integrate.quad(lambda step: np.exp(density(t + step) - density(t)), 0, 50, points=[0.2])
    log_p = log_p_of_correlation(np.array([correlation]), np.array([degrees]))
    assert_allclose(log_p, density(t) + np.log(2 * area[0]), atol=1e-4)


def test_deviates_and_log_p_values_are_inverses():
    z = np.array([0.1, 3, 40, 500])
    assert_allclose(z_of_log_p(log_p_of_z(z)), z, rtol=1e-9)


def test_quick_deviate_has_the_tail_of_student():
    t = np.linspace(-3, 3, 13)
    z = z_of_correlation(t / np.sqrt(t**2 + 20), np.array(20.0))
    assert_allclose(z, stats.norm.ppf(stats.t.cdf(t, 20)), atol=1e-4)


@pytest.mark.parametrize("counts", [(188, 12, 0), (150, 45, 5), (0, 12, 188)])
def test_saddlepoint_matches_permutations_of_a_skewed_measure(counts):
    rng = np.random.default_rng(0)
    measure = stats.zscore(stats.expon.ppf((np.arange(200) + 0.5) / 200))
    calls = stats.zscore(np.repeat([0.0, 1.0, 2.0], counts)).astype(np.float32)
    sizes = np.abs(rng.permuted(np.tile(calls, (100_000, 1)), axis=1) @ measure) / 200
    cut = np.quantile(sizes, [0.999])
    log_p = permutation_log_p(cut, np.array([counts], float), atoms_of(measure), FIRST)
    assert np.exp(log_p[0]) == pytest.approx(1e-3, rel=0.3)


def test_guard_lifts_a_rare_allele_against_a_rare_trait_to_about_the_exact_test():
    trait, calls = np.zeros((2, 1_000))
    trait[:20], calls[15:25] = 1, 1
    correlation = np.corrcoef(trait, calls)[0, 1:]
    student = log_p_of_correlation(correlation, np.array([998]))
    guarded = guard_log_p(student, correlation, np.array([[990.0, 10, 0]]), atoms_of(trait), FIRST)
    exact = stats.hypergeom.logsf(4, 1_000, 20, 10)
    assert student[0] < exact - 30
    assert guarded[0] == pytest.approx(exact, abs=0.5)
