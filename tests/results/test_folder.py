import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from genlace import InputError
from genlace.results.folder import recover, write_folder
from genlace.results.record import list_privately, write_record

EARLIER = {"a.tsv": "old", "only_old.tsv": "old", "figures/a.png": "old", "gone/b.png": "old"}
LATER = {"a.tsv": "new", "only_new.tsv": "new", "figures/a.png": "new", "added/c.png": "new"}
RENAMES = len(EARLIER) + len(LATER) + 2


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def write(out, files, **options):
    with write_folder(out, **options) as folder:
        fill(folder, files)
        write_record(folder, {})


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_text()
        for path in folder.rglob("*")
    }


@pytest.fixture
def out(tmp_path):
    """An earlier result, with files of the user's own in it."""
    write(tmp_path / "out", EARLIER)
    fill(tmp_path / "out", {"notes.txt": "mine", "figures/mine.png": "mine"})
    return tmp_path / "out"


def fail_at_rename(monkeypatch, number, error):
    rename, calls = Path.rename, iter(range(1000))

    def failing(self, target):
        if next(calls) == number:
            raise error
        return rename(self, target)

    monkeypatch.setattr(Path, "rename", failing)


def test_overwrite_replaces_only_what_genlace_wrote(out):
    write(out, LATER, overwrite=True)
    files = {name: text for name, text in snapshot(out).items() if text and name != "run.json"}
    assert files == LATER | {"notes.txt": "mine", "figures/mine.png": "mine"}
    assert not (out / "gone").exists()
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (LATER, {}, "earlier result. Add --overwrite"),
        ({"notes.txt": "new"}, {"overwrite": True}, "notes.txt: genlace did not write this file"),
        (LATER, {"overwrite": True, "inputs": [Path("out/a.tsv")]}, "this run reads it"),
    ],
)
def test_refusals_change_nothing(out, monkeypatch, files, options, message):
    monkeypatch.chdir(out.parent)
    before = snapshot(out.parent)
    with pytest.raises(InputError, match=message):
        write(out, files, **options)
    assert snapshot(out.parent) == before


@pytest.mark.parametrize(
    ("present", "name", "message"),
    [
        ("out/thesis.txt", "out", "files that genlace did not write"),
        ("out", "out", "it is a file"),
        ("out", "out/below", "cannot be written"),
        ("out.partial/thesis.txt", "out", "genlace needs this name"),
    ],
)
def test_the_users_own_files_are_never_in_the_way(tmp_path, present, name, message):
    fill(tmp_path, {present: "mine"})
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=message):
        write(tmp_path / name, LATER, overwrite=True)
    assert snapshot(tmp_path) == before


def test_an_unwritable_folder_is_refused_before_any_work(out, monkeypatch):
    # Permission bits do not bind root, as whom CI may run.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != out)
    with pytest.raises(InputError, match="cannot be written"), write_folder(out, overwrite=True):
        pytest.fail("the work began")


def test_a_writable_folder_in_a_read_only_one_is_worked_in(out, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != out.parent)
    with write_folder(out, overwrite=True) as folder:
        assert folder.is_relative_to(out)
        fill(folder, LATER)
        write_record(folder, {})
    assert (out / "a.tsv").read_text() == "new"
    assert not (out / ".partial").exists()


def test_a_record_cannot_have_files_outside_its_folder_removed(out):
    fill(out.parent, {"outside.txt": "mine", "linked/inner.txt": "mine"})
    (out / "link").symlink_to(out.parent / "linked")
    record = json.loads((out / "run.json").read_text())
    record["files"] += ["../outside.txt", str(out.parent / "outside.txt"), "link/inner.txt"]
    (out / "run.json").write_text(json.dumps(record))
    write(out, LATER, overwrite=True)
    assert (out.parent / "outside.txt").exists()
    assert (out.parent / "linked/inner.txt").exists()


def test_nested_and_private_files_are_replaced_but_not_named(tmp_path):
    def write_nested(subject):
        with write_folder(tmp_path / "out", overwrite=True) as folder:
            write(folder / "graph", {f"{subject}.tsv": ""})
            fill(folder, {f"series/{subject}.tsv": ""})
            list_privately(folder / "series")
            write_record(folder, {})

    write_nested("first")
    write_nested("second")
    assert {path.name for path in tmp_path.rglob("*.tsv")} == {"second.tsv"}
    assert "second" not in (tmp_path / "out/run.json").read_text()


def test_a_second_run_stops_and_the_first_finishes(out):
    with write_folder(out, overwrite=True) as folder:
        fill(folder, LATER)
        with pytest.raises(InputError, match="another run is writing"):
            write(out, {"a.tsv": "intruder"}, overwrite=True)
        write_record(folder, {})
    assert (out / "a.tsv").read_text() == "new"


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("step", range(RENAMES))
def test_a_fault_at_any_move_leaves_the_earlier_result(out, monkeypatch, error, step):
    before = snapshot(out.parent)
    fail_at_rename(monkeypatch, step, error)
    with pytest.raises(type(error)):
        write(out, LATER, overwrite=True)
    assert snapshot(out.parent) == before


def test_a_full_disk_that_shows_only_on_flushing_names_the_folder(out, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(out.parent)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device\. Nothing there was") as caught:
        write(out, LATER, overwrite=True)
    assert caught.value.filename == str(out)
    assert snapshot(out.parent) == before


def test_only_a_resumable_run_keeps_its_blocks(tmp_path):
    out = tmp_path / "out"

    def interrupted(**options):
        with write_folder(out, **options) as folder:
            fill(folder, {"blocks/0.npz": "done", "half.tsv": ""})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert snapshot(tmp_path) == {}
    with pytest.raises(KeyboardInterrupt):
        interrupted(resumable=True)
    with pytest.raises(InputError, match="holds an unfinished scan"):
        interrupted()
    with write_folder(out, resumable=True) as folder:
        assert snapshot(folder) == {"blocks": False, "blocks/0.npz": "done"}
        assert write_record(folder, {})["files"] == ["run.json"]
    assert set(snapshot(tmp_path)) == {"out", "out/run.json"}


KILLER = """
import itertools, json, os, signal, sys
from pathlib import Path
from genlace.results.folder import write_folder
from genlace.results.record import write_record

def killed_run(out, step):
    rename, calls = Path.rename, itertools.count()
    def rename_or_die(self, target):
        if next(calls) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        return rename(self, target)
    Path.rename = rename_or_die
    with write_folder(out, overwrite=True) as folder:
        for name, text in json.loads(sys.argv[1]).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        write_record(folder, {})

for step, out in enumerate(sys.argv[2:]):
    if os.fork() == 0:
        killed_run(Path(out), step)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_move_loses_nothing(tmp_path):
    folders = [tmp_path / str(step) / "out" for step in range(RENAMES)]
    for out in folders:
        write(out, EARLIER)
    before = snapshot(folders[0])
    subprocess.run([sys.executable, "-c", KILLER, json.dumps(LATER), *folders], check=True)
    for out in folders:
        assert snapshot(out) == before or not (out / "run.json").exists()
        recover(out)
        assert snapshot(out) == before
        write(out, LATER, overwrite=True)
        assert list(out.parent.iterdir()) == [out]
