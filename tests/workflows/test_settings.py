"""Settings files, and repeating a run from its record."""

import json
from pathlib import Path

import pytest

import genlace
from genlace import InputError
from genlace.io.simulations import write_simulation


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr("genlace.report.write_report", lambda result, folder: None)
    monkeypatch.chdir(tmp_path)
    write_simulation(genlace.simulate.cohort(80, 30), tmp_path)
    lines = [
        'genotypes = "genotypes"',
        'brain = ["brain.tsv"]',
        'covariates = "covariates.tsv"',
        'adjust = ["age", "sex"]',
        "average-networks = true",
        "fdr = 0.01",
    ]
    # As Notepad saves it.
    Path("study.toml").write_text("\r\n".join(lines), encoding="utf-8-sig")


@pytest.fixture
def first(study):
    return genlace.run("scan", settings="study.toml", out="first")


def test_typed_options_win_over_a_settings_file(study, cli):
    assert cli("scan", "--settings", "study.toml", "--fdr", 0.2, "--out", "out").exit_code == 0
    result = genlace.load_result("out")
    assert (result.headline["fdr"], result.headline["adjusted_for"]) == (0.2, ["age", "sex"])
    assert result.headline["n_measures"] < 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("genotype = 'a'", "no option 'genotype'. Did you mean 'genotypes'"),
        ("genotypes = a.bed", r"bad\.toml: .*line 1"),
        ("genotypes = 'a'\nfdr = '5%'", "--fdr is '5%'. Give a number"),
        ("genotypes = 'a'\nseed = true", "--seed is True. Give a whole number"),
        ("genotypes = 'a'\noverwrite = 'no'", "Give true or false"),
    ],
)
def test_a_faulty_settings_file_is_explained(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        genlace.run("scan", settings=tmp_path / "bad.toml", out=tmp_path / "out")


def test_a_repeat_never_takes_the_folder_or_another_command(first):
    with pytest.raises(InputError, match="--out is missing"):
        genlace.run("scan", settings="first/run.json")
    with pytest.raises(InputError, match="Use genlace scan"):
        genlace.run("graph", settings="first/run.json", out="again")


@pytest.mark.parametrize(
    ("file", "typed"),
    [("genotypes.bim", {"genotypes": "genotypes"}), ("brain.tsv", {"brain": "brain.tsv"})],
)
def test_a_changed_input_repeats_nothing_unless_it_is_named_again(first, file, typed):
    Path(file).write_text(Path(file).read_text().replace("0001", "9001", 1))
    with pytest.raises(InputError, match=f"{file}: it has changed since"):
        genlace.run("scan", settings="first/run.json", out="again")
    assert not Path("again").exists()
    assert genlace.run("scan", settings="first/run.json", **typed, out="again").kind == "scan"


def test_a_record_of_another_release_is_repeated_with_a_warning(first, caplog):
    record = first.run | {"versions": {"genlace": "0.0.1"}}
    Path("old.json").write_text(json.dumps(record))
    again = genlace.run("scan", settings="old.json", out="again")
    assert "is from genlace 0.0.1" in caplog.text
    assert again.summary == first.summary


def test_the_home_folder_is_understood_and_never_named(study, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    genlace.run("scan", settings="~/study.toml", brain="~/brain.tsv", out="~/first")
    assert tmp_path.name not in Path("first/run.json").read_text()
    monkeypatch.chdir("first")
    again = genlace.run("scan", settings="run.json", out="~/again")
    assert again.summary == genlace.load_result("~/first").summary


def test_a_record_holds_no_absolute_path_and_repeats_wherever_the_study_goes(
    study, tmp_path, tmp_path_factory, monkeypatch
):
    first = genlace.run("scan", settings="study.toml", out="first")
    genlace.run("enrich", result="first", genes="genes.bed", out="later/on")
    genlace.run("compare", first="first", second="later/on", out="both")
    for record in tmp_path.rglob("run.json"):
        assert '"/' not in record.read_text()
        assert tmp_path.name not in record.read_text()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    tmp_path.rename("moved")
    again = genlace.run("scan", settings="moved/later/on/run.json", out="again")
    assert again.summary == first.summary
    assert "genes" in again.tables


def test_a_result_outside_the_home_folder_does_not_name_it(
    study, tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    out = tmp_path_factory.mktemp("scratch") / "first"
    first = genlace.run("scan", settings="study.toml", out=out)
    assert tmp_path.name not in (out / "run.json").read_text()
    assert genlace.run("scan", settings=out / "run.json", out="again").summary == first.summary


def test_files_listed_by_subject_must_be_named_again(study):
    genlace.run("simulate", design="timeseries", subjects=8, out="rest")
    files = sorted(Path("rest/timeseries").iterdir())
    genlace.run("connectivity", timeseries=files, labels="rest/labels.tsv", splits=2, out="first")
    assert "sub-" not in Path("first/run.json").read_text()
    with pytest.raises(InputError, match="Type --timeseries again"):
        genlace.run("connectivity", settings="first/run.json", out="again")
    assert genlace.run("connectivity", settings="first/run.json", timeseries=files, out="again")


def test_a_folder_shared_without_its_subjects_still_opens(first):
    Path("first/subjects.tsv").unlink()
    assert genlace.run("enrich", result="first", genes="genes.bed").summary == first.summary
    assert "subjects" not in genlace.load_result("first").tables
    assert not Path("first/subjects.tsv").exists()
