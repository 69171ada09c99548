import numpy as np
import pytest
from numpy.testing import assert_allclose

import genlace
from genlace.association.adjustment import adjust_for_distances, adjust_measures
from genlace.numerics.distance_tails import DistanceNull
from validation.plain_cohorts import as_genotypes, as_table, sibling_calls


def two_sites(subjects=3_000):
    """The sites differ in ancestry, and in the mean, spread or shape of each measure."""
    rng = np.random.default_rng(0)
    site = np.arange(subjects) % 2
    calls = rng.binomial(2, rng.uniform(0.1, 0.9, (2, 200))[site]).astype(float)
    hidden = rng.standard_normal((4, subjects)) * (1 + 0.5 * site) + site
    skewed = np.where(site, rng.exponential(size=subjects), rng.standard_normal(subjects))
    rating, floored = np.digitize(hidden[0], [0, 1, 2]), np.maximum(hidden[2], -0.7)
    values = np.column_stack([rating, hidden[1] > 1, floored, np.maximum(hidden[3], 1), skewed])
    values[rng.random(values.shape) < 0.03] = np.nan
    return calls, values, site


def test_distances_see_nothing_of_the_design():
    calls, values, site = two_sites()
    small = [
        np.exp(DistanceNull.of(adjust(values, site)).test(calls).log_p) < 0.01
        for adjust in (adjust_measures, adjust_for_distances)
    ]
    assert (small[0].mean(axis=0) > 0.05).all()
    assert (small[1].mean(axis=0) < 0.03).all()
    found = genlace.scan(calls, values, site=site, statistic="distance", summary_statistics=True)
    assert (found.tables["tests"]["p_value"] < 0.01).mean() < 0.02


@pytest.mark.parametrize(("terms", "least"), [(0, 0.9999), (2, 0.85)])
def test_a_design_without_effect_costs_a_measure_little(terms, least):
    values = two_sites()[1]
    design = np.random.default_rng(1).standard_normal((len(values), terms))
    dealt, plain = adjust_for_distances(values, design), adjust_measures(values, design[:, :0])
    assert_allclose(np.sort(dealt[:, :4], axis=0), np.sort(plain[:, :4], axis=0), atol=1e-9)
    assert (np.nanmean(dealt * plain, axis=0) > least).all()


def test_relatives_do_not_inflate_the_distance_test_of_a_diagnosis():
    rng = np.random.default_rng(2)
    calls, family = sibling_calls(rng, 40, 10, 300)
    cases = rng.standard_normal((40, 5))[family] + rng.standard_normal((400, 5)) > 1
    genotypes = as_genotypes(calls)
    options = {"statistic": "distance", "summary_statistics": True, "family": family, "pcs": 0}
    tests = genlace.scan(genotypes, as_table(cases, genotypes), **options).tables["tests"]
    assert 0.005 < (tests["p_value"] < 0.05).mean() < 0.06


def test_a_diagnosis_is_not_linked_to_the_snps_of_the_site_that_has_its_cases():
    rng, site = np.random.default_rng(3), np.arange(1_000) % 2
    calls = rng.binomial(2, np.array([0.02, 0.4])[site, None], (1_000, 1_000))
    cases = rng.random((1_000, 5)) < np.array([0.02, 0.4])[site, None]
    options = {"site": site, "pcs": 0, "summary_statistics": True}
    linear, latent = (
        genlace.scan(calls, cases, statistic=statistic, **options).tables["tests"]["p_value"]
        for statistic in ("linear", "latent")
    )
    assert (linear < 0.01).mean() > 0.025
    assert 0.005 < (latent < 0.01).mean() < 0.015
