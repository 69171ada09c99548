import shlex

import numpy as np
import pandas as pd
import pytest

import genlace
from genlace import simulate
from genlace.data import Findings


def test_the_planted_links_are_the_only_direct_ones():
    cohort = simulate.cohort(8000, 30, seed=0)
    links = cohort.truth.query("kind == 'snp-brain'")
    snps = cohort.genotypes.to_frame()[links["source"].unique()]
    data = snps.join([cohort.brain, pd.get_dummies(cohort.covariates, drop_first=True)])
    precision = np.linalg.inv(np.corrcoef(data.to_numpy(float), rowvar=False))
    scale = np.sqrt(precision.diagonal())
    z = pd.DataFrame(-precision / np.outer(scale, scale) * 8000**0.5, data.columns, data.columns)
    planted = cohort.truth.pivot(index="source", columns="target", values="effect")
    planted = planted.reindex(index=data.columns, columns=data.columns).fillna(0)
    signs = np.sign(planted + planted.T).loc[[*snps, *cohort.brain], cohort.brain.columns]
    z = z.loc[signs.index, signs.columns].to_numpy(copy=True)
    np.fill_diagonal(z[snps.shape[1] :], 0)
    np.testing.assert_array_equal(np.sign(z) * (np.abs(z) > 5), signs)


def test_genotypes_have_the_promised_frequencies_and_blocks():
    genotypes = simulate.cohort(3000, 40, seed=1).genotypes
    calls, variants = genotypes.read(), genotypes.variants
    assert 0.035 < calls.mean(axis=0).min() / 2 < calls.mean(axis=0).max() / 2 < 0.53
    together = (variants["position"].diff().abs() < 20_000).to_numpy()[1:]
    together = together & (variants["chromosome"].array[1:] == variants["chromosome"].array[:-1])
    r2 = np.corrcoef(calls, rowvar=False).diagonal(1) ** 2
    assert r2[together].min() > 0.1
    assert r2[~together].max() < 0.01


def test_no_effect_plants_nothing_and_gaps_are_as_asked():
    cohort = simulate.cohort(200, 30, effect=0, missing=0.1)
    assert set(cohort.truth["kind"]) == {"brain-brain"}
    assert cohort.extras["truth_features"].empty
    assert cohort.brain.isna().mean(axis=None) == pytest.approx(0.1, abs=0.01)


def test_a_link_counts_once_through_any_snp_of_its_locus():
    truth = pd.DataFrame({"source": ["a", "z", "r1"], "target": ["r1", "r1", "r2"]})
    truth["kind"] = ["snp-brain", "snp-brain", "brain-brain"]
    rows = [
        ("b", "r1", "snp-brain", "a,b"),
        ("b", "r2", "snp-brain", "a,b"),
        ("r2", "r1", "brain-brain", ""),
    ]
    edges = pd.DataFrame(rows, columns=["source", "target", "kind", "locus_snps"])
    counts = simulate.score(Findings("graph", "", {}, {"edges": edges}), truth)
    assert counts.to_numpy().tolist() == [[2, 1, 2, 1, 0.5, 0.5, 0.5], [1, 1, 1, 0, 1, 0, 1]]
    assert simulate.describe_score(counts).startswith("Found 1 of 2 planted SNP-brain links, and 1")


def test_features_count_where_they_have_a_weight():
    truth = pd.DataFrame({"side": "brain", "feature": ["a", "b"]})
    weights = pd.DataFrame({"side": "brain", "feature": list("abc"), "weight": [1, 0, 1]})
    counts = simulate.score(Findings("dcca", "", {}, {"weights": weights}), truth)
    assert list(counts.loc["brain"][:4]) == [2, 1, 2, 1]


def test_the_files_hold_the_simulation(cli, tmp_path):
    assert (
        cli("simulate", "cohort", "--subjects", 50, "--seed", 3, "--out", tmp_path).exit_code == 0
    )
    cohort = simulate.cohort(50, seed=3)
    read = genlace.read_genotypes(tmp_path / "genotypes.bed")
    np.testing.assert_array_equal(read.read(), cohort.genotypes.read())
    np.testing.assert_array_equal(genlace.read_table(tmp_path / "brain.tsv"), cohort.brain)
    assert list(read.subjects) == list(cohort.brain.index)


@pytest.mark.parametrize(
    "design",
    [
        "mixed",
        "discrete",
        "independent",
        "linear",
        "nonlinear",
        "gene-by-region",
        "timeseries",
        "images",
    ],
)
def test_each_design_writes_the_files_of_the_command_that_it_suggests(cli, tmp_path, design):
    out = tmp_path / "a folder"
    outcome = cli("simulate", design, "--subjects", 2 if design == "images" else 24, "--out", out)
    _, _, *options = shlex.split(outcome.stdout.partition("Analyse it with: ")[2])
    assert (out / "truth.tsv").is_file()
    assert len(options) > 2
    assert all((out / name).exists() for name in options[1:-2:2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cohrot"], "Choose from cohort, mixed"),
        (["mixed", "--effect", 1], "takes no --effect"),
        (["cohort", "--variables", 10], "too few"),
        (["cohort", "--subjects", 1_000_000, "--variables", 100_000], "values"),
        (["mixed", "--variables", 100_000], "values"),
    ],
)
def test_bad_designs_are_refused(cli, tmp_path, arguments, message):
    outcome = cli("simulate", *arguments, "--out", tmp_path / "out")
    assert (outcome.exit_code, message in outcome.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
