"""Every command that writes a folder meets faults in the same way. The stages of one are tested
in test_publish.py, and each move of the final exchange in results/test_folder.py."""

import errno
import os
import shlex
import shutil
from pathlib import Path

import pytest

import genlace
from genlace.results.folder import write_folder
from genlace.results.record import write_record

COHORT = "--genotypes cohort/genotypes.bed --brain"
COMMANDS = {
    "graph": f"{COHORT} first.csv",
    "dcca": f"{COHORT} first.csv --permutations 99",
    "scan": f"{COHORT} first.csv",
    "replicate": f"result {COHORT} second.csv",
    "connectivity": "--timeseries series/timeseries --labels series/labels.tsv --splits 2",
    "extract": "--images scans/fmriprep",
    "compare": "result result",
    "enrich": "result --genes cohort/genes.bed",
    "report": "result",
    "simulate": "cohort --subjects 20 --variables 20",
}


@pytest.fixture(scope="module", autouse=True)
def study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("genlace.report.write_report", lambda result, folder: None)
        patch.chdir(tmp_path_factory.mktemp("study"))
        genlace.run("simulate", design="cohort", subjects=200, variables=20, effect=1, out="cohort")
        genlace.run("simulate", design="timeseries", subjects=8, out="series")
        genlace.run("simulate", design="images", subjects=2, out="scans")
        brain = genlace.read_table("cohort/brain.tsv").iloc[:, 205:220]
        brain[:100].to_csv("first.csv")
        brain[100:].to_csv("second.csv")
        genlace.run("scan", genotypes="cohort/genotypes.bed", brain="first.csv", out="result")
        yield


@pytest.fixture
def out(tmp_path):
    return shutil.copytree("result", tmp_path / "out")


@pytest.fixture(params=COMMANDS)
def overwrite(request, out, cli):
    words = shlex.split(COMMANDS[request.param])
    return lambda: cli(request.param, *words, "--out", out, "--overwrite", "--quiet")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyboardInterrupt(), "No result was written or changed"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left on device. Nothing"),
    ],
)
def test_a_fault_at_the_last_moment_leaves_the_earlier_result(
    overwrite, out, monkeypatch, error, words
):
    def fail(file):
        raise error

    before = contents(out)
    monkeypatch.setattr(os, "fsync", fail)
    outcome = overwrite()
    assert (outcome.exit_code, words in outcome.stderr) == (1, True)
    assert contents(out) == before


def test_a_second_run_stops_and_leaves_the_first_alone(overwrite, out):
    with write_folder(out, overwrite=True) as folder:
        outcome = overwrite()
        write_record(folder, {"command": "the first"})
    assert (outcome.exit_code, "another run is writing" in outcome.stderr) == (2, True)
    assert "the first" in (out / "run.json").read_text()


def test_an_unwritable_folder_is_refused(overwrite, out, monkeypatch):
    before = contents(out)
    # Permission bits do not bind root, as whom CI may run.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != out or not mode & os.W_OK)
    outcome = overwrite()
    assert (outcome.exit_code, "cannot be written" in outcome.stderr) == (2, True)
    assert contents(out) == before


def test_the_library_prints_nothing(tmp_path, capfd):
    for command in ("graph", "dcca", "scan"):
        files = {"genotypes": "cohort/genotypes.bed", "brain": "first.csv"}
        genlace.run(command, **files, out=tmp_path / command)
    assert capfd.readouterr() == ("", "")
