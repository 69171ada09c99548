"""From files to a result folder: repeating it, revising it, its exports, and faults on the way."""

import errno
import json
import shutil
import signal
import subprocess
import sys
import zlib
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import genlace
from genlace.io.exports.graphml import write_graphml
from genlace.io.simulations import write_simulation
from genlace.prepare.atlas import power_atlas
from genlace.simulate.realistic import PLANTED_NETWORK, PLANTED_PATHWAY

ODD_NAMES = ["=1+1", "<script>alert(1)</script>", 'two words #"3"']


@pytest.fixture(scope="module", autouse=True)
def plain_report():
    """Pages have tests of their own, and take most of a small run's time."""

    def write_report(result, folder):
        (folder / "report.html").write_text(result.headline.get("biology", ""))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("genlace.report.write_report", write_report)
        yield


@pytest.fixture(scope="module")
def cohort():
    return genlace.simulate.cohort(400, 90, effect=0.5, seed=0)


@pytest.fixture(scope="module")
def files(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    linked = cohort.truth.query("kind == 'snp-brain'")["target"].value_counts().index
    names = dict(zip(linked, ODD_NAMES, strict=False))
    brain = cohort.brain[linked.append(cohort.brain.columns[::8]).unique()].rename(columns=names)
    power_atlas().replace({"region": names}).to_csv(folder / "atlas.csv", index=False)
    brain.to_csv(folder / "brain.csv")
    tables = {name: folder / f"{name}.csv" for name in ("atlas", "brain")}
    return write_simulation(replace(cohort, brain=None), folder) | tables


@pytest.fixture(scope="module")
def graph(files, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(files["brain"].parent)
        relative = {option: path.name for option, path in files.items()}
        return genlace.run("graph", **relative, out=tmp_path_factory.mktemp("graph") / "out")


@pytest.fixture
def copy(graph, tmp_path):
    return shutil.copytree(graph.path, tmp_path / "out")


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def values_at(path, places):
    """Read a NIfTI-1 map by the standard's byte offsets, since nibabel wrote it."""
    content = zlib.decompress(path.read_bytes(), wbits=31)
    shape = np.frombuffer(content, "<i2", 3, 42)
    start, slope, intercept = np.frombuffer(content, "<f4", 3, 108)
    assert (content[344:347], content[70], content[254]) == (b"n+1", 16, 4)  # float32, in MNI space
    affine = np.frombuffer(content, "<f4", 12, 280).reshape(3, 4)
    voxels = np.linalg.solve(affine[:, :3], (np.asarray(places) - affine[:, 3]).T)
    volume = np.frombuffer(content, "<f4", offset=int(start)).reshape(shape, order="F")
    return volume[*voxels.round().astype(int)] * slope + intercept


def tables_in(folder):
    return {name: content for name, content in contents(folder).items() if ".tsv" in name}


def test_what_was_planted_is_found(graph):
    assert ODD_NAMES[0] in list(graph.hubs["node"])
    assert set(graph.hubs["kind"]) == {"measure", "snp"}
    assert set(graph.nodes.query("hub")["node"]) == set(graph.hubs["node"])
    enriched = graph.enrichment.query("q_value <= 0.05")
    assert set(enriched["set"]) == {PLANTED_NETWORK, PLANTED_PATHWAY}


def test_loading_gives_back_every_table_and_name(graph):
    loaded = genlace.load_result(graph.path)
    for name, table in graph.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, check_exact=True)
    assert set(ODD_NAMES) <= set(loaded.edges["target"])
    assert sorted(contents(graph.path)) == loaded.run["files"]


def test_a_record_repeats_its_run_from_anywhere(graph, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("graph", "--settings", graph.path / "run.json", "--out", "again", "--threads", 3)
    assert outcome.exit_code == 0
    assert tables_in(tmp_path / "again") == tables_in(graph.path)


def test_graphml_holds_the_edges(graph):
    read, built = nx.read_graphml(graph.path / "exports/network.graphml"), graph.to_networkx()
    assert read.number_of_edges() == len(graph.edges)
    for row in graph.edges.itertuples():
        edge = read.edges[row.source, row.target]
        assert edge == built.edges[row.source, row.target]
        assert (edge["interaction"], edge["q_value"]) == (row.kind, row.q_value)
        assert edge["weight"] * edge["sign"] == row.partial_correlation
    assert dict(read.nodes(data=True)) == dict(built.nodes(data=True))
    assert read.nodes[ODD_NAMES[0]]["hub"] is True


def test_graphml_takes_any_name_and_no_edges(tmp_path):
    nodes = pd.DataFrame({"id": ['a&"b"\n', "c\x07"], "z": [np.inf, np.nan]})
    write_graphml(nodes, pd.DataFrame({"source": [], "target": []}), tmp_path / "empty.graphml")
    read = nx.read_graphml(tmp_path / "empty.graphml")
    expected = {'a&"b"\n': {"z": np.inf}, "c\N{REPLACEMENT CHARACTER}": {}}
    assert dict(read.nodes(data=True)) == expected


def test_brainnet_files_and_the_map_hold_the_regions(graph):
    regions = graph.features.query("kind == 'measure'").set_index("feature")
    degrees = graph.nodes.set_index("node")["snp_brain_degree"][regions.index]
    nodes = [
        line.split() for line in (graph.path / "exports/regions.node").read_text().splitlines()
    ]
    assert {len(node) for node in nodes} == {6}
    assert not any("#" in node[5] for node in nodes)
    numbers = np.array([node[:5] for node in nodes], dtype=float)
    np.testing.assert_array_equal(numbers[:, :3], regions[["x", "y", "z"]])
    np.testing.assert_array_equal(numbers[:, 4], degrees)

    edges, expected = graph.edges.query("kind == 'brain-brain'"), np.zeros((len(nodes),) * 2)
    rows, columns = (regions.index.get_indexer(edges[end]) for end in ("source", "target"))
    expected[rows, columns] = expected[columns, rows] = edges["partial_correlation"]
    assert expected.any()
    np.testing.assert_allclose(np.loadtxt(graph.path / "exports/regions.edge"), expected, atol=1e-6)

    painted = values_at(graph.path / "exports/degree.nii.gz", numbers[:, :3])
    np.testing.assert_array_equal(painted, degrees)


def test_a_dcca_result_is_enriched_and_mapped(files, tmp_path):
    result = genlace.run("dcca", **files, permutations=199, out=tmp_path / "out")
    assert PLANTED_PATHWAY in list(result.enrichment.query("q_value <= 0.05")["set"])
    weights = result.weights.query("side == 'brain'").merge(result.features, on="feature")
    painted = values_at(
        result.path / "exports/weights_component_1.nii.gz", weights[["x", "y", "z"]]
    )
    np.testing.assert_allclose(painted, weights["weight"], atol=1e-6)
    read = nx.read_graphml(result.path / "exports/network.graphml")
    assert read.number_of_edges() == (result.weights["weight"] != 0).sum()


def test_windows_bring_their_genes_and_voxels_their_regions(cohort, files, tmp_path):
    salience = power_atlas().query("network == @PLANTED_NETWORK")["region"]
    brain = cohort.brain[sorted({*salience, *cohort.brain.columns[::10]})]
    brain.add_suffix("@1").join(brain.round(1).add_suffix("@2")).to_csv(tmp_path / "voxels.csv")
    given = {name: files[name] for name in ("genotypes", "genes", "gene_sets")}
    result = genlace.run(
        "dcca",
        **given,
        brain=tmp_path / "voxels.csv",
        window=3,
        permutations=199,
        out=tmp_path / "out",
    )
    enriched = result.enrichment.query("q_value <= 0.05")
    assert set(enriched["set"]) == {PLANTED_NETWORK, PLANTED_PATHWAY}
    counts = genlace.compare(result, result).comparison.set_index("item")["overlap"]
    assert counts["linked regions"] == result.headline["n_brain_selected"]
    assert counts["linked genes"] >= enriched.set_index("set")["overlap"][PLANTED_PATHWAY]


def test_enriching_later_equals_enriching_at_once(graph, files, cli, tmp_path):
    bare = {option: files[option] for option in ("genotypes", "brain", "covariates")}
    out = genlace.run("graph", **bare, out=tmp_path / "out").path
    refused = cli("enrich", out, "--gene-sets", files["gene_sets"])
    assert (refused.exit_code, "--genes" in refused.stderr) == (2, True)
    assert (
        cli("enrich", out, "--genes", files["genes"], "--gene-sets", files["gene_sets"]).exit_code
        == 0
    )
    assert cli("enrich", out, "--atlas", files["atlas"]).exit_code == 0
    later = genlace.load_result(out)
    for name in ("features", "hubs", "enrichment", "genes"):
        pd.testing.assert_frame_equal(later.tables[name], graph.tables[name])
    assert later.run["settings"] | {"out": ""} == graph.run["settings"] | {"out": ""}


def test_a_scan_keeps_its_summary_statistics_through_revisions(files, cli, tmp_path):
    scan = genlace.run("scan", **files, summary_statistics="both", out=tmp_path / "out")
    before = contents(scan.path)
    assert "all hits" in list(scan.enrichment["query"])
    assert cli("report", scan.path).exit_code == 0
    assert cli("report", scan.path, "--out", tmp_path / "copy").exit_code == 0
    assert contents(scan.path) == before
    # The copy's record leads to the same places, from its own folder.
    assert contents(tmp_path / "copy") | {"run.json": before["run.json"]} == before
    assert genlace.load_result(tmp_path / "copy").run == genlace.load_result(scan.path).run


def test_a_report_is_redrawn_around_the_users_files(copy, cli):
    before = contents(copy)
    (copy / "report.html").unlink()
    shutil.rmtree(copy / "exports")
    (copy / "notes.txt").write_text("mine")
    assert cli("report", copy).exit_code == 0
    assert contents(copy) == before | {"notes.txt": b"mine"}


@pytest.mark.parametrize(
    ("option", "text", "words"),
    [
        ("--gene-sets", "Pathway\t\tENSG0001\tENSG0002\n", ["ENSG0001", "SIM001"]),
        ("--labels", "region,network\nPrecentral_L,Motor\n", ["Precentral_L", "=1+1"]),
        ("--genes", "1\t1\t900000000\tALL\n", ["Give --gene-sets again"]),
    ],
)
def test_a_refused_enrichment_changes_nothing(copy, cli, tmp_path, option, text, words):
    path = tmp_path / ("genes.bed" if option == "--genes" else "given.txt")
    path.write_text(text)
    before = contents(tmp_path)
    outcome = cli("enrich", copy, option, path)
    assert outcome.exit_code == 2
    assert all(word in outcome.stderr for word in words)
    assert contents(tmp_path) == before


def test_a_fit_in_python_is_saved_as_the_command_would(graph, files, cohort, tmp_path):
    brain, covariates = (genlace.read_table(files[name]) for name in ("brain", "covariates"))
    fit = genlace.LatentGraph().fit(genlace.read_genotypes(files["genotypes"]), brain, covariates)
    annotation = {"genes": cohort.genes, "gene_sets": cohort.gene_sets, "atlas": files["atlas"]}
    saved = genlace.save_result(fit, tmp_path / "out", **annotation)
    pd.testing.assert_frame_equal(genlace.load_result(saved.path).hubs, graph.hubs)
    pd.testing.assert_series_equal(saved.enrichment["q_value"], graph.enrichment["q_value"])
    assert "hubs" not in fit.findings_.tables


def test_a_result_agrees_with_itself_and_is_not_replaced_by_the_comparison(graph, copy, cli):
    assert cli("compare", graph.path, copy, "--out", copy, "--overwrite").exit_code == 2
    assert cli("compare", graph.path, copy, "--out", copy.parent / "both").exit_code == 0
    both = genlace.load_result(copy.parent / "both")
    assert both.headline["second"] == f"{copy.parent.name}/out"
    counts = both.comparison
    assert counts["first"].iloc[0] == (graph.edges["kind"] == "snp-brain").sum()
    assert list(counts["first"]) == list(counts["second"]) == list(counts["overlap"])


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyboardInterrupt(), "No result was written or changed"),
        (OSError(errno.ENOSPC, "No space left on device"), "out: No space left on device. Nothing"),
    ],
)
@pytest.mark.parametrize(
    "stage",
    [
        "genlace.workflows.graph.read_cohort_files",
        "genlace.workflows.graph.LatentGraph.fit",
        "genlace.results.storage.write_tsv",
        "genlace.io.exports.write_maps",
        "genlace.report.write_report",
        "genlace.results.storage.write_record",
    ],
)
def test_a_fault_at_any_stage_leaves_the_earlier_result(
    graph, copy, cli, monkeypatch, stage, error, words
):
    def fail(*args, **kwargs):
        raise error

    def fit_at_once(self, *args, **kwargs):
        self.findings_ = graph
        return self

    monkeypatch.setattr("genlace.workflows.graph.LatentGraph.fit", fit_at_once)
    monkeypatch.setattr(stage, fail)
    before = contents(copy)
    outcome = cli("graph", "--settings", copy / "run.json", "--out", copy, "--overwrite")
    assert (outcome.exit_code, words in outcome.stderr) == (1, True)
    assert contents(copy) == before
    assert list(copy.parent.iterdir()) == [copy]


PAUSED_RUN = """
import signal, sys, time
import genlace.workflows.publish
from genlace.cli import main

def pause(*arguments):
    print("writing", flush=True)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
genlace.workflows.publish.write_exports = pause
sys.modules["genlace.report"] = type("Report", (), {"write_report": None})
main()
"""


@pytest.mark.parametrize("sent", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_live_run_holds_its_folder_and_dies_cleanly(copy, cli, sent):
    before = contents(copy)
    command = [sys.executable, "-c", PAUSED_RUN, "enrich", copy]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            assert run.stdout.readline() == "writing\n"
            second = cli("report", copy)
            assert (second.exit_code, "another run is writing" in second.stderr) == (2, True)
        finally:
            run.send_signal(getattr(signal, sent))
        assert "Traceback" not in run.stderr.read()
    assert contents(copy) == before
    assert cli("report", copy).exit_code == 0
    assert list(copy.parent.iterdir()) == [copy]
    assert json.loads((copy / "run.json").read_text())["command"] == "graph"
