"""``genlace dcca``, from files to a result folder."""

import pandas as pd
import pytest

import genlace
from genlace.io.simulations import write_simulation
from genlace.simulate import gene_by_region, score

STUDY = gene_by_region(200, 8, 12, n_snps=40, n_true_genes=1, n_true_regions=4, effect=0.4)


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("genlace.report.write_report", lambda result, folder: None)


@pytest.fixture
def dcca(cli, tmp_path):
    files = write_simulation(STUDY, tmp_path)

    def run(*options, **changed):
        named = {name: path for name, path in (files | changed).items() if path}
        inputs = [word for name, path in named.items() for word in (f"--{name}", path)]
        return cli("dcca", *inputs, "--permutations", 199, *options, "--out", tmp_path / "out")

    return run


def test_the_command_gives_pythons_answer_in_the_documented_tables(dcca, tmp_path):
    assert dcca().exit_code == 0
    result = genlace.load_result(tmp_path / "out")
    model = genlace.DistanceCCA(n_permutations=199)
    model.fit(STUDY.genotypes, STUDY.brain, x_groups=STUDY.genes)
    assert result.components["correlation"][0] == pytest.approx(model.correlation_, abs=1e-3)
    assert list(result.weights) == ["component", "side", "feature", "weight", "stability"]
    assert score(result, STUDY)["power"].min() == 1
    assert result.splits.query("method == 'distance'")["z"].min() > 3
    assert result.dependence["n"].min() >= 10


def test_a_flank_reaches_snps_beside_a_gene_and_without_it_none_falls(dcca, tmp_path):
    genes, beside = STUDY.genes, tmp_path / "beside.bed"
    moved = genes.assign(start=genes["end"] + 100, end=genes["end"] + 200)
    moved[["chromosome", "start", "end", "gene"]].to_csv(
        beside, sep="\t", header=False, index=False
    )
    refused = dcca(genes=beside)
    assert refused.exit_code == 2
    assert "lies in a gene" in " ".join(refused.stderr.split())
    assert not (tmp_path / "out").exists()
    assert dcca("--flank", 500, genes=beside).exit_code == 0
    features = pd.read_csv(tmp_path / "out" / "features.tsv", sep="\t").query("kind == 'snp'")
    assert features["kept"].sum() == len(genes)
    assert set(features.loc[~features["kept"], "reason"]) == {"in no gene"}


def test_windows_stop_at_chromosomes(dcca, tmp_path):
    assert dcca("--window", 3, genes=None).exit_code == 0
    members = genlace.load_result(tmp_path / "out").members.query("side == 'genetic'")
    windows = members.groupby("feature")["chromosome"]
    assert (windows.size().max(), windows.nunique().max(), len(members)) == (3, 1, 40)


def test_the_paper_preset_is_dense_and_says_what_it_lacks(dcca, tmp_path):
    assert "not evidence" in " ".join(dcca("--preset", "paper").stdout.split())
    result = genlace.load_result(tmp_path / "out")
    assert result.weights["weight"].all()
    assert result.components["correlation"].isna().all()
