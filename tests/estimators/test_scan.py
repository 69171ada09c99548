import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import genlace
from genlace.estimators.replication.analysis import claims_of, replicate
from validation.plain_cohorts import as_genotypes, as_table, unrelated_calls


def planted(seed, subjects=400, snps=200):
    """rs0 and its near copy rs1 shift m0, rs5 shifts m1, and heterozygotes of rs9 differ in m2."""
    rng = np.random.default_rng(seed)
    calls, values = unrelated_calls(rng, subjects, snps), rng.standard_normal((subjects, 6))
    calls[40:, 1], calls[:, 9] = calls[40:, 0], rng.binomial(2, 0.5, subjects)
    values[:, :3] += np.column_stack([calls[:, 0], -0.9 * calls[:, 5], 1.2 * (calls[:, 9] == 1)])
    return calls, values


def scan(calls, values, **options):
    genotypes = as_genotypes(calls)
    return genlace.scan(genotypes, as_table(values, genotypes), **options)


def pairs(table):
    return set(zip(table["snp"], table["measure"], strict=True))


@pytest.mark.parametrize("statistic", ["latent", "distance", "linear"])
def test_planted_links_are_found_and_clumped(statistic):
    genes = pd.DataFrame(
        {"gene": ["A", "B"], "chromosome": "1", "start": [1, 6_100], "end": [2_500, 7_000]}
    )
    found = scan(*planted(0), statistic=statistic, fdr=0.001, genes=genes)
    additive = {("rs0", "m0"), ("rs1", "m0"), ("rs5", "m1")}
    expected = additive | ({("rs9", "m2")} if statistic == "distance" else set())
    assert pairs(found.tables["hits"]) == expected
    loci = found.tables["loci"].set_index("lead_snp")[
        ["n_snps", "end", "nearest_gene", "gene_distance"]
    ]
    assert loci.loc[["rs0", "rs5"]].to_numpy().tolist() == [
        [2, 2_000, "A", 0],
        [1, 6_000, "B", 100],
    ]


def test_streamed_summaries_equal_those_of_all_the_tests():
    found = scan(*planted(1, 150, 9_000), summary_statistics=True, pcs=0)
    tests, hits = found.tables["tests"], found.tables["hits"]
    assert len(tests) == found.headline["n_tests"] == 54_000
    tests["q_value"] = stats.false_discovery_control(tests["p_value"])
    passed = tests[tests["q_value"] <= 0.05].sort_values("p_value", ignore_index=True)
    assert len(passed) >= 2
    assert_frame_equal(hits[passed.columns], passed)
    best = tests.loc[tests.groupby("snp", sort=False)["neg_log10_p"].idxmax()]
    assert_frame_equal(
        found.tables["best"], best[found.tables["best"].columns].reset_index(drop=True)
    )
    qq, ordered = found.tables["qq"], np.sort(tests["neg_log10_p"])[::-1]
    assert_allclose(qq["observed"], ordered[qq["rank"] - 1], atol=0.005)
    median = stats.chi2.isf(tests["p_value"].median(), 1) / stats.chi2.median(1)
    assert found.headline["inflation_factor"] == pytest.approx(median, abs=0.003)


def test_latent_statistic_recovers_the_hidden_correlation():
    hidden = np.random.default_rng(2).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 8_000)
    calls, measure = np.digitize(hidden[:, :1], [0.9, 2.2]).astype(float), np.exp(hidden[:, 1:])
    estimate = scan(calls, measure).tables["hits"]["correlation"][0]
    paper = genlace.latent_correlation(np.hstack([calls, measure]), ordinal=[True, False])[0, 1]
    assert estimate == pytest.approx(0.5, abs=0.04)
    assert estimate == pytest.approx(paper, abs=0.015)


@pytest.mark.parametrize("statistic", ["latent", "distance", "linear"])
def test_rare_alleles_and_lumpy_measures_keep_their_error_rate(statistic):
    rng = np.random.default_rng(3)
    calls = unrelated_calls(rng, 500, 3_000, (0.01, 0.03))
    values = np.hstack([rng.lognormal(size=(500, 20)), rng.random((500, 20)) < 0.05])
    age = rng.standard_normal(500)
    options = {"statistic": statistic, "summary_statistics": True, "pcs": 0, "covariates": age}
    p_values = scan(calls, values, **options).tables["tests"]["p_value"]
    assert 0.1e-3 < (p_values < 1e-3).mean() < 1.5e-3


def test_thread_count_and_subject_order_change_nothing():
    calls, values = planted(4, 120, 4_500)
    calls[::7, ::3], values[::9, 1] = np.nan, np.nan
    genotypes = as_genotypes(calls)
    brain, runs = as_table(values, genotypes), []
    for threads, table in ((1, brain), (3, brain[::-1])):
        with genlace.compute_on(threads):
            runs.append(genlace.scan(genotypes, table).tables)
    for name in runs[0].keys() - {"subjects"}:
        assert_frame_equal(runs[0][name], runs[1][name], check_exact=True)


@pytest.mark.parametrize("statistic", ["latent", "distance"])
def test_noise_gives_empty_tables_and_unusable_snps_are_listed(statistic):
    rng = np.random.default_rng(5)
    calls = unrelated_calls(rng, 60, 2_100)
    calls[:, :2_050] = 0  # A whole block with nothing to test.
    found = scan(calls, rng.standard_normal((60, 2)), fdr=0.001, statistic=statistic)
    assert found.tables["hits"].empty
    assert found.tables["loci"].empty
    assert "No pair passes" in found.summary
    assert found.tables["features"]["reason"].eq("constant").sum() == 2_050


@pytest.mark.parametrize(
    ("options", "message"), [({"statistic": "rank"}, "Choose from"), ({"fdr": 5}, "at most 0.5")]
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(genlace.InputError, match=message):
        scan(*planted(0), **options)


@pytest.mark.parametrize(
    ("alleles", "counted", "other", "flip"),
    [("same", "A", "G", 0), ("swapped", "G", "A", 1), ("other strand, swapped", "C", "T", 1)],
)
def test_a_true_link_replicates_and_an_absent_one_does_not(alleles, counted, other, flip):
    discovery = scan(*planted(0), fdr=0.001)
    calls, values = planted(10)
    values[:, 1] += 0.9 * calls[:, 5]
    genotypes = as_genotypes(2 - calls if flip else calls, counted=counted, other=other)
    table = replicate(discovery, genotypes, as_table(values, genotypes)).tables["replication"]
    assert table[["snp", "alleles", "replicated"]].to_numpy().tolist() == [
        ["rs0", alleles, True],
        ["rs5", alleles, False],
    ]
    assert 0.3 < table["ci_low"][0] < table["correlation"][0] < table["ci_high"][0]


def test_an_opposite_effect_does_not_replicate_and_a_missing_measure_is_named():
    discovery, (calls, values) = scan(*planted(0), fdr=0.001), planted(11)
    genotypes = as_genotypes(calls)
    brain = as_table(-values, genotypes).drop(columns="m1")
    table = replicate(discovery, genotypes, brain).tables["replication"]
    assert table["p_value"][0] > 0.999
    assert not table["replicated"].any()
    assert table["reason"].tolist() == ["", "measure: not among the measures"]
    with pytest.raises(genlace.InputError, match="nothing that the result found can be tested"):
        replicate(discovery, genotypes, brain.add_suffix("_mm"))


def test_a_graphs_direct_link_replicates_and_an_indirect_one_does_not():
    def cohort(seed, direct):
        calls, values = planted(seed, snps=12)
        values[:, 3] += values[:, 0] + direct * calls[:, 0]
        genotypes = as_genotypes(calls)
        return genotypes, as_table(values, genotypes)

    graph = genlace.LatentGraph().fit(*cohort(20, direct=2)).findings_
    for direct in (2, 0):
        table = replicate(graph, *cohort(21, direct)).tables["replication"]
        verdicts = table.set_index(["snp", "measure"])["replicated"]
        assert verdicts["rs5", "m1"]
        assert verdicts["rs0", "m3"] == bool(direct)


def test_a_hub_snps_links_are_as_strong_in_another_sample():
    def cohort(seed):
        rng = np.random.default_rng(seed)
        calls = rng.binomial(2, 0.4, (1_000, 12)).astype(float)
        values = rng.standard_normal((1_000, 8)) + 2 * calls[:, :1]
        values[:, 0] += 2 * calls[:, 1]
        values[:, 1:] += 0.5 * values[:, :-1]
        values[rng.random(values.shape) < 0.05] = np.nan
        genotypes = as_genotypes(calls, chromosomes=12)
        return genotypes, as_table(values, genotypes)

    first, (genotypes, brain) = cohort(22), cohort(23)
    graph = genlace.LatentGraph().fit(*first).findings_
    same, other = (replicate(graph, *data).tables["replication"] for data in (first, cohort(23)))
    assert (same["snp"] == "rs0").sum() >= 6
    assert_allclose(same["correlation"], same["discovery_correlation"], atol=1e-3)
    assert_allclose(other["correlation"], other["discovery_correlation"], atol=0.15)
    assert "such as m2" in replicate(graph, genotypes, brain.drop(columns="m2")).notes[-1]


def test_a_locus_that_passes_only_beside_a_strong_one_is_not_a_claim():
    calls, values = planted(24, snps=500)
    calls[:, 100:300] = np.where(calls[:, 300:] == 2, calls[:, 300:], calls[:, :1])
    found = scan(calls, values + calls[:, :1], pcs=0)
    loci = found.tables["loci"].set_index("lead_snp")["q_value"]
    assert (loci > 0.05).any()
    assert f"{(loci <= 0.05).sum()} loci pass" in found.summary
    assert not claims_of(found)["snp"].isin(loci.index[loci > 0.05]).any()


def test_frozen_weights_replicate_only_where_the_dependence_holds():
    def cohort(seed, counted="A", other="G"):
        calls, values = planted(seed, 200, 12)
        genotypes = as_genotypes(calls if counted == "A" else 2 - calls, 1, counted, other)
        return genotypes, as_table(values, genotypes)

    found = genlace.DistanceCCA(random_state=0).fit(*cohort(30)).findings_
    genotypes, brain = cohort(31, "G", "A")
    for table, expected in ((brain, True), (brain[::-1].set_axis(brain.index), False)):
        component = replicate(found, genotypes, table).tables["replication"].iloc[0]
        assert (component["replicated"], component["genetic_coverage"]) == (
            expected,
            pytest.approx(1),
        )


def test_whole_brain_summaries_are_scanned_and_replicated():
    def cohort(seed):
        calls, values = planted(seed)
        genotypes = as_genotypes(calls)
        return genotypes, as_table(values, genotypes).rename(columns={"m0": "TotalGrayVol"})

    found = genlace.scan(*cohort(0), fdr=0.001)
    assert ("rs0", "TotalGrayVol") in pairs(found.tables["hits"])
    assert replicate(found, *cohort(12)).tables["replication"]["replicated"].all()
