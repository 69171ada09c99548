import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import genlace
from genlace.simulate.images import task_images
from validation.aal import lobes


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imaging") / "study"
    genlace.run("simulate", design="images", out=folder, seed=3)
    return folder


def test_extract_then_graph_finds_the_planted_snps(study, tmp_path, cli):
    assert cli("extract", "--images", study / "fmriprep", "--out", tmp_path / "x").exit_code == 0
    result = genlace.run(
        "graph", genotypes=study / "genotypes.bed", brain=tmp_path / "x", out=tmp_path / "graph"
    )
    links = genlace.simulate.score(result, pd.read_csv(study / "truth.tsv", sep="\t")).iloc[0]
    assert links["recovered"] == links["planted"] == 2
    assert links["false"] <= 1


def test_confounds_bring_the_contrast_closer_to_the_truth(study):
    runs, truth = study / "fmriprep/sub-00*/func/*.nii.gz", task_images(seed=3).responses[:9]
    errors = [genlace.read_images(runs, confounds=given) - truth for given in ((), "none")]
    cleaned, raw = (np.sqrt((error**2).mean(axis=None)) for error in errors)
    assert cleaned < min(0.25, raw)
    assert abs(errors[0].mean(axis=None)) < 0.05


def test_ica_finds_the_networks_and_connectivity_their_link(study, tmp_path):
    runs, out = study / "fmriprep/sub-0[01]*/func/*.nii.gz", tmp_path / "ica"
    genlace.run("extract", images=runs, ica=4, out=out)
    atlas = pd.read_csv(out / "atlas.tsv", sep="\t")
    linked = {"Visual", "Somatomotor dorsal"}
    assert set(atlas["network"]) == {*linked, "Default mode", "Fronto-parietal"}
    assert nibabel.load(out / "components.nii.gz").shape[3] == 4

    sex = {"covariates": study / "covariates.tsv", "group": "sex"}
    result = genlace.run("connectivity", timeseries=out, out=tmp_path / "result", **sex)
    strongest = result.connectivity.query("group == 'all'").nlargest(1, "correlation").iloc[0]
    assert {strongest["network_a"], strongest["network_b"]} == linked
    assert result.headline["adjusted_for"] == ["age", "mean_motion"]
    files = [path for path in result.path.rglob("*.*") if b"sub-007" in path.read_bytes()]
    assert [path.name for path in files] == ["subjects.tsv"]
    assert "sub-007" not in (out / "run.json").read_text()


def test_the_folder_holds_what_python_reads_and_names_a_dropped_subject(study, tmp_path):
    runs = sorted(study.glob("fmriprep/sub-00[1-3]/func/*.nii.gz"))
    confounds = [next(run.parent.glob("*confounds*")) for run in runs]
    np.savetxt(tmp_path / "shaky.txt", np.random.default_rng(0).normal(size=(80, 6)))
    listing = {
        "subject": ["=a/1", "=a/1", "b"],
        "image": runs,
        "confounds": [*confounds[:2], "shaky.txt"],
    }
    pd.DataFrame(listing).to_csv(tmp_path / "runs.csv", index=False)
    options = {"images": tmp_path / "runs.csv", "output": "timeseries"}
    for _ in range(2):
        genlace.run("extract", out=tmp_path / "x", overwrite=True, **options)
    written, direct = genlace.read_timeseries(tmp_path / "x"), genlace.read_images(**options)
    assert list(written) == list(direct) == ["=a/1"]
    assert_allclose(written["=a/1"].loc[2], direct["=a/1"].loc[2])
    subjects = pd.read_csv(tmp_path / "x/subjects.tsv", sep="\t")
    assert subjects["runs"].tolist() == [2, 0]
    assert "censored" in subjects["reason"][1]
    assert json.loads((tmp_path / "x/run.json").read_text())["headline"]["dropped"] == 1


def test_a_failure_midway_leaves_no_folder(study, tmp_path, cli):
    for number, run in enumerate(sorted(study.glob("fmriprep/sub-00[12]/func/*.nii.gz"))):
        (tmp_path / f"S{number}.nii.gz").write_bytes(run.read_bytes()[: -5000 * number or None])
    outcome = cli("extract", "--images", tmp_path / "*.nii.gz", "--out", tmp_path / "x")
    assert outcome.exit_code == 2
    assert "S1.nii.gz: it cannot be read" in outcome.stderr
    assert not list(tmp_path.glob("x*"))


def test_overwrite_never_removes_the_images(study):
    with pytest.raises(genlace.InputError, match="would remove it"):
        genlace.run("extract", images=study / "fmriprep", out=study, overwrite=True)


def test_the_command_equals_the_function(tmp_path, cli):
    genlace.run("simulate", design="timeseries", subjects=12, out=tmp_path / "in")
    files, labels = tmp_path / "in/timeseries/*.tsv", tmp_path / "in/labels.tsv"
    outcome = cli(
        "connectivity", "--timeseries", files, "--labels", labels, "--out", tmp_path / "x"
    )
    assert outcome.exit_code == 0
    found = genlace.connectivity(genlace.read_timeseries(files), pd.read_csv(labels, sep="\t"))
    assert_frame_equal(
        genlace.load_result(tmp_path / "x").connectivity, found.tables["connectivity"]
    )


def test_mirror_lobes_of_real_children_are_the_most_connected(shared_data):
    series = genlace.read_timeseries(shared_data / "cni_rest_aal/timeseries/sub-0*")
    networks = lobes().where(lobes().str.match("Frontal|Occipital|Temporal"))
    table = genlace.connectivity(series, networks, splits=2).tables["connectivity"]
    for _, rows in table.groupby("method"):
        strongest = rows.nlargest(3, "correlation")
        assert (strongest["network_a"].str[:-2] == strongest["network_b"].str[:-2]).all()
