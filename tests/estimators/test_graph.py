"""The graph's tests against simulated truth."""

import numpy as np
import pandas as pd
import pytest

from genlace import LatentGraph
from genlace.errors import ConvergenceError, InputError
from genlace.estimators.graph import analysis
from genlace.estimators.graph.penalised_fit import PenalisedFit
from genlace.estimators.graph.weights import pair_weights
from genlace.simulate import paper_design, score
from validation.plain_cohorts import as_genotypes, as_table, sibling_calls, unrelated_calls


def links_of(graph):
    return graph.edges_[graph.edges_["kind"] == "snp-brain"]


def pairs_of(edges):
    return set(zip(edges["source"], edges["target"], strict=True))


def fit_plain(calls, values, chromosomes=1, model=None, **options):
    genotypes = as_genotypes(calls, chromosomes)
    return (model or LatentGraph()).fit(genotypes, as_table(values, genotypes), **options)


def false_positive_rates(graph, rows=slice(None)):
    return (graph.tests_.loc[rows, ["p_value", "marginal_p_value"]] < 0.01).mean()


@pytest.fixture(scope="module")
def small():
    return paper_design("mixed", 400, 30, seed=1)


@pytest.mark.parametrize(
    ("kind", "options"), [("mixed", {}), ("mixed", {"missing": 0.1}), ("discrete", {})]
)
def test_false_discoveries_are_few_and_most_links_are_found(kind, options):
    cohorts = [paper_design(kind, 855, seed=seed, **options) for seed in range(3)]
    scores = [
        score(LatentGraph().fit(cohort.genotypes, cohort.brain), cohort) for cohort in cohorts
    ]
    counts = pd.concat(scores).groupby("kind").sum()
    # Three standard errors above the rate, for the number of links that were reported.
    allowed = 0.05 * counts["reported"] + 3 * np.sqrt(0.05 * counts["reported"])
    assert (counts["false"] <= allowed).all()
    least = pd.Series({"snp-brain": 0.6, "brain-brain": 0.75, "snp-snp": 0.15})[counts.index]
    assert (counts["recovered"] / counts["planted"] > least).all()


def test_null_p_values_are_uniform_with_rare_alleles_and_skewed_measures():
    rng = np.random.default_rng(0)
    calls = unrelated_calls(rng, 300, 500, frequencies=(0.02, 0.5))
    rates = false_positive_rates(fit_plain(calls, rng.lognormal(size=(300, 40))))
    assert rates.between(0.006, 0.0125).all()


def test_noise_in_a_small_cohort_seldom_has_a_link():
    rng = np.random.default_rng(15)
    fits = [
        fit_plain(unrelated_calls(rng, 30, 30, (0.3, 0.5)), rng.standard_normal((30, 60)))
        for _ in range(30)
    ]
    # Each of three kinds of link may be wrong in one run of twenty, so 4.5 times in all.
    assert sum(graph.edges_["kind"].nunique() for graph in fits) <= 10


def test_weights_favour_the_neighbours_of_a_sure_link_and_average_one():
    sure = np.zeros((50, 3), dtype=bool)
    sure[4, 0] = True
    members = np.array([[4, -1], [50, -1], [51, 7]])
    weights = pair_weights(sure, members, n_snps=50, n_tests=150)
    assert np.argwhere(weights > 1).tolist() == [[4, 1]]
    assert weights.mean() == pytest.approx(1)


def test_a_link_through_another_measure_is_marginal_but_not_direct():
    rng = np.random.default_rng(1)
    calls, values = unrelated_calls(rng, 1000, 20), rng.standard_normal((1000, 4))
    values[:, 0] += 0.8 * calls[:, 3]
    values[:, 1] += values[:, 0]
    graph = fit_plain(calls, values, model=LatentGraph(fdr=0.01))
    assert pairs_of(links_of(graph)) == {("rs3", "m0")}
    assert graph.findings_.tables["neighbours"].to_numpy().tolist() == [["rs3", "m0", "m1"]]
    assert graph.tests_.set_index(["snp", "measure"]).loc[("rs3", "m1"), "marginal_q_value"] < 1e-6


def test_an_edge_to_an_unaffected_neighbour_is_conditional_only():
    rng = np.random.default_rng(2)
    calls = unrelated_calls(rng, 1000, 20)
    values = rng.standard_normal((1000, 2)) + 1.5 * rng.standard_normal((1000, 1))
    values[:, 0] += calls[:, 3]
    graph = fit_plain(calls, values)
    links = links_of(graph).query("source == 'rs3'").set_index("target")
    assert links["conditional_only"].to_dict() == {"m0": False, "m1": True}
    assert graph.nodes_.set_index("node").loc["m1", "snp_brain_degree"] == 0


def test_a_shift_of_every_measure_is_a_global_effect():
    rng = np.random.default_rng(3)
    calls = unrelated_calls(rng, 800, 30)
    whole = rng.standard_normal(800) + 0.45 * calls[:, 7]
    effects = fit_plain(calls, rng.standard_normal((800, 40)) + whole[:, None]).global_
    assert effects.iloc[0][["snp", "test"]].tolist() == ["rs7", "component 1"]
    assert effects.iloc[0]["q_value"] < 0.001


@pytest.mark.parametrize(
    "derive",
    [
        lambda table: table["m0"],
        lambda table: -np.exp(table["m0"]),
        lambda table: (table["m0"] + table["m1"]).round(1),
        lambda table: table.mean(axis=1, skipna=False),
    ],
    ids=["copy", "monotone copy", "rounded total", "mean"],
)
def test_a_measure_computed_from_others_hides_no_link(derive):
    rng = np.random.default_rng(12)
    calls, values = unrelated_calls(rng, 300, 10), rng.standard_normal((300, 5))
    values[:, 0] += calls[:, 2]
    values[:20, 1] = np.nan
    genotypes = as_genotypes(calls)
    brain = as_table(values, genotypes)
    graph = LatentGraph().fit(genotypes, pd.concat([derive(brain).rename("total"), brain], axis=1))
    pd.testing.assert_frame_equal(graph.edges_, LatentGraph().fit(genotypes, brain).edges_)
    assert ("rs2", "m0") in pairs_of(links_of(graph))
    assert "total" in set(graph.global_["test"])


@pytest.mark.parametrize(("measures", "missing"), [(40, 0.06), (320, 0)])
def test_a_total_is_found_with_too_few_complete_subjects(measures, missing):
    rng = np.random.default_rng(13)
    calls, values = unrelated_calls(rng, 300, 10), rng.standard_normal((300, measures))
    values[:, 0] += calls[:, 2]
    values[:, 5] = values[:, 0] + values[:, 1]
    values[rng.random(values.shape) < missing] = np.nan
    graph = fit_plain(calls, values)
    assert ("rs2", "m0") in pairs_of(links_of(graph))
    assert graph.findings_.tables["features"].query("kind == 'summary'")["feature"].tolist() == [
        "m5"
    ]


def test_snps_in_ld_make_one_link_that_lists_them_all():
    rng = np.random.default_rng(4)
    calls, values = unrelated_calls(rng, 600, 30), rng.standard_normal((600, 3))
    calls[:, 11:15] = np.where(rng.random((600, 4)) < 0.9, calls[:, 10:11], calls[:, 11:15])
    values[:, 0] += 0.8 * calls[:, 10]
    (link,) = links_of(fit_plain(calls, values)).query("target == 'm0'").itertuples()
    assert link.source == "rs10"
    assert link.locus_snps == "rs10,rs11,rs12,rs13,rs14"
    assert (link.locus_start, link.locus_end, link.counted_allele) == (11_000, 15_000, "A")


def test_a_wide_locus_lowers_no_marginal_q_value_elsewhere():
    rng = np.random.default_rng(16)
    calls, values = unrelated_calls(rng, 400, 50), rng.standard_normal((400, 2))
    values[:, 0] += calls[:, 0]
    wide = np.hstack([calls, np.repeat(calls[:, :1], 200, axis=1)])
    narrow, widened = (fit_plain(each, values).tests_["marginal_q_value"] for each in (calls, wide))
    assert (widened[2:100] >= narrow[2:] - 1e-6).all()


def test_sites_that_differ_in_frequency_mean_and_spread_make_no_links():
    rng = np.random.default_rng(5)
    site = np.arange(600) % 3
    calls = rng.binomial(2, rng.uniform(0.05, 0.6, (3, 200))[site]).astype(float)
    values = rng.standard_normal((600, 40)) * (1 + site[:, None]) + rng.normal(size=(3, 40))[site]
    assert false_positive_rates(fit_plain(calls, values))["marginal_p_value"] > 0.1
    assert false_positive_rates(fit_plain(calls, values, site=site)).max() < 0.014


def test_a_diagnosis_that_is_common_where_the_snps_are_makes_no_links():
    rng = np.random.default_rng(17)
    site = np.arange(1000) % 2
    calls = rng.binomial(2, np.array([0.03, 0.5])[site, None], (1000, 200)).astype(float)
    cases = rng.random((1000, 40)) < np.array([0.02, 0.5])[site, None]
    assert false_positive_rates(fit_plain(calls, cases, site=site)).max() < 0.016


def test_siblings_get_a_mixed_model_unasked():
    rng = np.random.default_rng(6)
    calls, families = sibling_calls(rng, 60, 5, 1500)
    inherited = (calls[:, :750] - calls[:, :750].mean(axis=0)) @ rng.standard_normal((750, 12))
    graph = fit_plain(calls, inherited / inherited.std() + 0.5 * rng.standard_normal((300, 12)), 10)
    assert graph.findings_.headline["mixed_model"]
    assert false_positive_rates(graph, graph.tests_["chromosome"].astype(int) > 5).max() < 0.015
    assert (graph.edges_["kind"] == "snp-snp").sum() <= 2

    shared = rng.standard_normal((60, 40))[families] + 0.5 * rng.standard_normal((300, 40))
    assert false_positive_rates(fit_plain(calls[:, :150], shared)).min() > 0.03
    assert false_positive_rates(fit_plain(calls[:, :150], shared, family=families)).max() < 0.016


def test_each_test_counts_its_own_subjects():
    rng = np.random.default_rng(7)
    calls, values = unrelated_calls(rng, 200, 4), rng.standard_normal((200, 2))
    calls[:6, 0], values[3:50, 1] = np.nan, np.nan
    counts = fit_plain(calls, values).tests_.set_index(["snp", "measure"])["n"]
    assert counts[["rs0", "rs1"]].tolist() == [194, 150, 200, 153]


def test_groups_show_a_link_that_only_patients_have():
    rng = np.random.default_rng(8)
    group = np.array(["control", "patient"]).repeat(500)
    calls, values = unrelated_calls(rng, 1000, 10, (0.3, 0.5)), rng.standard_normal((1000, 3))
    values[:, 0] += calls[:, 0] * (group == "patient")
    values[:, 1] += 0.6 * calls[:, 1]
    graph = fit_plain(calls, values, group=group)
    differs = links_of(graph).set_index(["source", "target"])["group_q_value"]
    assert differs["rs0", "m0"] < 1e-6 < 0.01 < differs["rs1", "m1"]
    effects = graph.findings_.tables["groups"].query("source == 'rs0' and target == 'm0'")
    assert (effects["ci_low"] > 0).tolist() == [False, True]


def test_the_test_of_a_group_difference_is_calibrated():
    cohorts = [paper_design("mixed", 1500, seed=seed) for seed in range(2)]
    group = np.arange(1500) % 3
    edges = [LatentGraph().fit(each.genotypes, each.brain, group=group).edges_ for each in cohorts]
    assert 0.02 < (pd.concat(edges)["group_p_value"] < 0.05).mean() < 0.08


def test_ratings_are_ordinal_and_linked():
    rng = np.random.default_rng(9)
    calls, values = unrelated_calls(rng, 500, 10), rng.standard_normal((500, 3))
    values[:, 0] = np.digitize(values[:, 0] + calls[:, 2], [0, 1, 2])
    values[:, 1] = np.round(3 * values[:, 1])
    graph = fit_plain(calls, values, model=LatentGraph(ordinal="m1"))
    features = graph.findings_.tables["features"].set_index("feature")
    assert features.loc[["m0", "m1", "m2"], "ordinal"].tolist() == [True, True, False]
    assert ("rs2", "m0") in pairs_of(links_of(graph))


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "paper"},
        {"correlation": "pearson"},
        {"selection": "ebic", "solver": "clime"},
        {"selection": "hbic", "solver": "nodewise"},
        {"selection": "stability"},
        {"penalty": 0.15, "projection": "max-norm"},
    ],
    ids=str,
)
def test_a_penalised_graph_reports_its_own_edges_and_no_error_rate(small, options):
    graph = LatentGraph(**options).fit(small.genotypes, small.brain)
    precision = graph.precision_.where(
        np.triu(np.ones(graph.precision_.shape, bool), k=1), 0
    ).stack()
    kept, reported = set(precision.index[precision != 0]), pairs_of(graph.edges_)
    assert reported <= kept if options.get("selection") == "stability" else reported == kept
    # One pair in seven is a true link.
    assert score(graph, small)["recovered"].sum() > max(5, len(reported) / 5)
    assert "controls no error rate" in graph.findings_.summary


def test_bootstrap_stability_is_high_for_strong_links_and_low_for_weak_ones(small):
    edges = LatentGraph(bootstraps=20).fit(small.genotypes, small.brain).edges_
    stability = edges.sort_values("p_value")["stability"]
    assert stability[:5].mean() > 0.9
    assert stability[-5:].mean() < 0.8


def test_bootstraps_of_fewer_subjects_than_nodes_are_repaired():
    """bootnet#129"""
    cohort = paper_design("mixed", 24, 40, seed=2)
    graph = LatentGraph(penalty=0.3, bootstraps=20).fit(cohort.genotypes, cohort.brain)
    assert len(graph.edges_) > 0
    assert graph.edges_["stability"].between(0, 1).all()
    assert "20 bootstrap samples; 0 failed" in graph.findings_.notes[-1]


def test_bootstraps_that_do_not_converge_are_counted(small, monkeypatch):
    """bootnet#129"""

    def fail(fit, rows):
        raise ConvergenceError

    monkeypatch.setattr(PenalisedFit, "refit", fail)
    graph = LatentGraph(penalty=0.2, bootstraps=3).fit(small.genotypes, small.brain)
    assert graph.edges_["stability"].isna().all()
    assert "3 failed" in graph.findings_.notes[-1]


def test_an_empty_graph_is_explained_and_n_comes_from_the_data():
    """qgraph#74"""
    rng = np.random.default_rng(10)
    calls, values = unrelated_calls(rng, 200, 30), rng.standard_normal((200, 25))
    findings = fit_plain(calls, values, model=LatentGraph(fdr=0.001)).findings_
    assert findings.summary.startswith(
        "No direct link was found between 30 loci and 25 measures in 200"
    )
    assert "needs a partial correlation of about 0.38" in findings.summary
    empty = fit_plain(calls, values, model=LatentGraph(selection="ebic")).findings_
    assert any("chose the empty graph" in note for note in empty.notes)
    with pytest.raises(InputError, match="transpose"):
        LatentGraph().fit(calls, values.T)


def test_a_shortlist_counts_every_scanned_test(monkeypatch):
    rng = np.random.default_rng(11)
    calls, values = unrelated_calls(rng, 400, 2000), rng.standard_normal((400, 10))
    values[:, 0] += calls[:, 1234]
    monkeypatch.setattr(analysis, "_MOST_PAIRS", 500)
    graph = fit_plain(calls, values, 10, model=LatentGraph(fdr=0.01))
    numbers, (link,) = graph.findings_.headline, links_of(graph).itertuples()
    assert (numbers["n_snps"], numbers["n_snps_scanned"], link.source) == (50, 2000, "rs1234")
    assert link.q_value == pytest.approx(link.p_value * 20_000)


def test_one_wide_locus_does_not_crowd_others_off_the_shortlist(monkeypatch):
    rng = np.random.default_rng(14)
    calls, values = unrelated_calls(rng, 400, 2000, (0.3, 0.5)), rng.standard_normal((400, 10))
    calls[:, :150] = np.where(rng.random((400, 150)) < 0.95, calls[:, :1], calls[:, :150])
    values[:, :2] += calls[:, [0, 1500]] * [2, 0.8]
    monkeypatch.setattr(analysis, "_MOST_PAIRS", 1000)
    graph = fit_plain(calls, values, 10)
    assert {("rs0", "m0"), ("rs1500", "m1")} <= pairs_of(links_of(graph))
    assert any("120 genome-wide significant SNPs" in note for note in graph.findings_.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 5}, "fdr is 5"),
        ({"solver": "lasso"}, "Choose from glasso"),
        ({"selection": "penalty"}, "needs --penalty"),
        ({"selection": "hbic", "penalty": 0.1}, "Give one"),
        ({"preset": "paper", "selection": "fdr"}, "Give one"),
        ({"ordinal": "mood"}, "'mood', which is not among"),
    ],
)
def test_bad_options_name_their_cause(small, options, message):
    with pytest.raises(InputError, match=message):
        LatentGraph(**options).fit(small.genotypes, small.brain)
