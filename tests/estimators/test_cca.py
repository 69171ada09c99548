"""What distance CCA and linear CCA find, what they refuse to claim, and what they refuse."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

from genlace import DistanceCCA, LinearCCA, distance_correlation
from genlace.errors import InputError
from genlace.estimators.cca.frozen import replicate_weights
from genlace.prepare.cohort import prepare_cohort
from genlace.simulate import factor_design, gene_by_region, score
from tests.numerics.test_distance import centred
from validation.dcca_nulls import families


def fit(study, model=None, **options):
    model = model or DistanceCCA(n_permutations=499)
    return model.fit(study.genotypes, study.brain, x_groups=study.genes, **options)


def quick(*components, **options):
    return DistanceCCA(*components, **{"n_permutations": 199, "compare_linear": False, **options})


@pytest.mark.parametrize("scenario", ["linear", "nonlinear"])
def test_recovers_the_papers_design(scenario):
    study = factor_design(scenario)
    model = fit(study)
    assert model.p_value_ < 0.01
    assert score(model, study)["f1"].mean() >= 0.95
    assert (model.findings_.headline["linear_p_value"] <= 0.05) == (scenario == "linear")
    assert (model.x_weights_ >= 0).all(axis=None)
    assert model.x_stability_[model.x_weights_ > 0].mean().item() > 0.8


def test_independent_factors_get_no_features_though_the_paper_is_convinced():
    study = factor_design("independent", 200, 50)
    model, paper = fit(study), fit(study, DistanceCCA(preset="paper"))
    assert model.p_value_ > 0.05
    assert abs(model.correlation_) < 0.01
    assert not model.x_weights_.any(axis=None)
    assert not model.y_stability_.any(axis=None)
    assert paper.p_value_ < 1e-10
    assert "not evidence" in paper.findings_.summary


def test_a_thin_signal_is_not_claimed_for_the_luckiest_noise():
    studies = [
        factor_design("nonlinear", 200, 50, signal=0.9, seed=seed) for seed in range(100, 112)
    ]
    counts = [score(fit(study, quick()), study).sum() for study in studies]
    shares = [count["false"] / count["reported"] for count in counts if count["reported"]]
    assert len(shares) >= 5
    assert np.mean(shares) < 0.25


def test_the_paper_preset_is_algorithm_1():
    study = factor_design("nonlinear", 60, 6, n_true=3, signal=2)
    a, b = (
        np.array([centred(c).ravel() / np.linalg.norm(centred(c)) for c in side.to_numpy().T])
        for side in (study.genotypes, study.brain)
    )
    xx, yy = (side @ side.T + 1e-3 * np.eye(6) for side in (a, b))
    u = linalg.eigh(a @ b.T @ np.linalg.solve(yy, b @ a.T), xx)[1][:, -1]
    v = np.linalg.solve(yy, b @ a.T @ u)
    model = fit(study, DistanceCCA(preset="paper"))
    for found, expected in [(model.x_weights_, u), (model.y_weights_, v)]:
        assert_allclose(found[1], expected / np.linalg.norm(expected) * np.sign(u.sum()), atol=1e-4)
    assert model.correlation_ == pytest.approx(np.corrcoef(u @ a, v @ b)[0, 1], abs=1e-5)


def test_one_feature_a_side_gives_their_distance_correlation():
    rng = np.random.default_rng(0)
    snps = rng.binomial(2, 0.4, (150, 3))
    measure = snps.sum(axis=1) + rng.standard_normal(150)
    model = quick().fit(snps, measure, x_groups=["gene"] * 3)
    scores = stats.norm.ppf((stats.rankdata(measure) - 0.5) / 150)
    expected = distance_correlation(snps, scores, sets=True)
    assert model.components_["training_correlation"][0] == pytest.approx(expected, abs=2e-3)
    assert model.correlation_ == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("options", [{}, {"exact": False}, {"test": "refit", "n_permutations": 39}])
def test_finds_genes_that_act_through_heterozygotes(options):
    study = gene_by_region(400, 12, 20, n_snps=70, n_true_genes=2, effect=0.3, nonlinear=True)
    study.brain.iloc[::7, ::3] = np.nan
    model = fit(study, quick(**options))
    counts = score(model, study)
    assert counts["power"].min() > 0.9
    assert counts["false"].sum() <= 2
    assert (model.findings_.headline["approximation_error"] > 0) == ("exact" in options)


@pytest.mark.parametrize("kind", [DistanceCCA, LinearCCA])
def test_two_equal_factors_make_two_components_and_no_third(kind):
    rng = np.random.default_rng(1)
    x, y = rng.standard_normal((2, 300, 20))
    for columns in (slice(0, 4), slice(4, 8)):
        factor = rng.standard_normal((300, 1))
        x[:, columns] += factor
        y[:, columns] += factor
    model = kind(3, n_permutations=499).fit(x, y)
    assert model.components_["significant"].tolist() == [True, True, False]
    for weights in (model.x_weights_, model.y_weights_):
        found = {tuple(np.flatnonzero(np.abs(column) > 0.25)) for column in weights.T}
        assert found == {(0, 1, 2, 3), (4, 5, 6, 7), ()}
    assert_allclose(model.x_weights_ > 0.25, model.y_weights_ > 0.25)
    assert model.x_stability_[model.x_weights_ > 0.25].min() > 0.9


def test_plain_linear_cca_reaches_the_classical_correlation():
    study = factor_design("linear", 400, 5, n_true=3)
    model = fit(study, LinearCCA(sparse=False, n_permutations=199))
    angles = linalg.subspace_angles(*(s - s.mean() for s in (study.genotypes, study.brain)))
    assert model.correlation_ == pytest.approx(np.cos(angles.min()), abs=0.03)
    assert model.x_weights_.all(axis=None)


def test_groups_may_overlap_and_voxels_make_regions():
    study = factor_design("linear", 120, 6, n_true=6)
    genes, regions = {"A": ["x1", "x2"], "B": ["x2", "x3", "x4"]}, list("LLLRRR")
    model = quick().fit(study.genotypes, study.brain, x_groups=genes, y_groups=regions)
    assert list(model.x_weights_.index) == ["A", "B", "x5", "x6"]
    assert list(model.y_weights_.query("@model.y_weights_[1] > 0").index) == ["L", "R"]


def confounded(kind, rng):
    """Both sides depend on a label, and not on each other."""
    labels = np.arange(240) // (120 if kind == "site" else 8)
    if kind == "site":
        x = rng.binomial(2, 0.15 + 0.6 * labels[:, None], (240, 6))
        shared = rng.standard_normal((240, 1)) * labels[:, None]
        return x, rng.standard_normal((240, 6)) + 2 * shared, labels
    x, y = 2 * rng.standard_normal((2, 30, 6))[:, labels] + rng.standard_normal((2, 240, 6))
    return x, y, labels


@pytest.mark.parametrize("kind", ["site", "family"])
def test_named_sites_and_families_are_not_taken_for_dependence(kind):
    draws = [confounded(kind, np.random.default_rng(seed)) for seed in range(5)]
    assert sum(quick().fit(x, y).p_value_ <= 0.05 for x, y, _ in draws) >= 4
    assert sum(quick().fit(x, y, **{kind: labels}).p_value_ <= 0.05 for x, y, labels in draws) <= 1


@pytest.mark.parametrize("role", ["covariates", "site"])
def test_tied_measures_that_differ_by_site_claim_only_a_true_snp(role):
    rng = np.random.default_rng(0)
    site = rng.integers(0, 2, (600, 1))
    snps = rng.binomial(2, 0.2 + 0.4 * site, (600, 30))
    liability = rng.standard_normal((600, 3)) + 1.5 * site - 1.5

    def measured(liability):
        a, b, c = liability.T
        brain = np.c_[a > 0, np.digitize(b, [-1, 0, 1]), np.maximum(c, 0)]
        return quick().fit(snps, brain, **{role: site[:, 0]})

    assert measured(liability).p_value_ > 0.05
    weights = measured(liability + 0.7 * snps[:, :1]).x_weights_[:, 0]
    assert weights[0] > 0.9
    assert np.count_nonzero(weights) <= 2


@pytest.mark.parametrize("exact", [True, False])
def test_what_families_share_is_not_claimed_beside_a_true_gene(exact):
    cohort, genes = families(np.random.default_rng(0), True)
    snps, brain = cohort.genotypes.to_frame(), cohort.brain.copy()
    brain.iloc[:, :5] += 1.5 * stats.zscore(snps.to_numpy()[:, genes == 0].sum(axis=1))[:, None]
    model = quick(exact=exact).fit(
        snps, brain, x_groups=genes, family=cohort.relatives.clusters + 1
    )
    weights = np.r_[model.x_weights_[1], model.y_weights_[1]]
    true = np.isin(np.arange(weights.size), [0, *range(10, 15)])
    assert weights[true].all()
    assert np.count_nonzero(weights[~true]) <= 1


def test_frozen_weights_replicate_in_new_subjects_only_if_they_are_linked():
    study = factor_design("nonlinear", 600, 10, n_true=5, signal=1.5)
    x, y = study.genotypes, study.brain
    tables = quick().fit(x[:300], y[:300]).findings_.tables
    p_values = [
        replicate_weights(tables["weights"], tables["members"], cohort, n_permutations=99).p_value[
            0
        ]
        for cohort in (
            prepare_cohort(x[300:], b.set_axis(x.index[300:])) for b in (y[300:], y[:300])
        )
    ]
    assert p_values[0] == 0.01
    assert p_values[1] > 0.05


@pytest.mark.parametrize(
    "model", [DistanceCCA(), DistanceCCA(exact=False), LinearCCA(sparse=False)]
)
def test_a_snp_with_no_carrier_in_training_survives_the_folds(model):
    """jmbh/mgm#6. The carriers are one family, so each split has them all on one side."""
    rng, family = np.random.default_rng(2), np.arange(60) // 6 + 1
    snps = pd.DataFrame({"rare": 1 * (family == 1), "common": rng.binomial(2, 0.5, 60)})
    model.set_params(n_permutations=99).fit(snps, rng.standard_normal((60, 3)), family=family)
    assert 0.05 < model.p_value_ <= 1
    assert np.isfinite(model.correlation_)
    assert model.findings_.tables["features"].set_index("feature").loc["rare", "kept"]
    assert model.findings_.tables["splits"]["p_value"].between(0.01, 1).all()


def test_many_snps_fall_into_windows_unless_they_are_a_plain_table():
    study = gene_by_region(40, 21, 2, n_snps=2100, n_true_regions=1)
    model = quick(pcs=0).fit(study.genotypes, study.brain)
    assert model.findings_.headline["genetic_unit"] == "SNP window"
    assert len(model.x_weights_) < 250
    table = study.genotypes.to_frame()
    assert model.fit(table, study.brain).x_weights_.index.equals(table.columns)


def test_a_site_of_one_subject_does_not_stop_the_splits():
    """privefl/bigstatsr#75"""
    study = factor_design("linear", 90, 5, n_true=3, signal=2)
    covariates = pd.DataFrame({"site": ["a"] * 89 + ["b"]}, study.brain.index)
    for options in ({}, {"site": "site"}):
        model = fit(study, quick(), covariates=covariates, **options)
        assert score(model, study)["power"].min() == 1


def test_a_constant_feature_is_dropped_by_name():
    study = factor_design("linear", 90, 5, n_true=5)
    model = quick().fit(study.genotypes.assign(x2=3.0), study.brain.assign(y4=1.0))
    features = model.findings_.tables["features"]
    assert set(features.loc[~features["kept"], "feature"]) == {"x2", "y4"}
    assert model.x_weights_.loc["x2", 1] == model.y_weights_.loc["y4", 1] == 0
    assert model.p_value_ < 0.05


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"n_components": 0}, {}, "n_components is 0"),
        ({"n_components": 5}, {}, "at most 4"),
        ({"n_permutations": 20}, {}, "no p-value can be below 0.15"),
        ({"alpha": 1.5}, {}, "between 0 and 1"),
        ({"test": "bootstrap"}, {}, "Choose from"),
        ({"window": 3}, {}, "needs SNP positions"),
        ({"flank": 100}, {}, "no genes were given"),
        ({}, {"x_groups": ["a"]}, "one label for each column"),
        ({}, {"y_groups": {"a": ["nothing"]}}, "names none of the columns"),
        ({}, {"family": np.arange(40) // 10 + 1}, "Too few subjects for a split"),
    ],
)
def test_bad_requests_are_named(options, arguments, message):
    study = factor_design("linear", 40, 4)
    with pytest.raises(InputError, match=message):
        DistanceCCA(**options).fit(study.genotypes, study.brain, **arguments)
