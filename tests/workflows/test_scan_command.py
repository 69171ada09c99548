import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genlace
from genlace.association.streaming import SnpBlock
from genlace.results.checkpoints import Checkpoints
from validation.plain_cohorts import as_genotypes, as_table, unrelated_calls, write_cohort

KILLED_AFTER_TWO_BLOCKS = """
import os, signal, sys
import genlace
from genlace.results.checkpoints import Checkpoints

save = Checkpoints.save
Checkpoints.save = lambda self, number, arrays: (
    save(self, number, arrays) if number < 2 else os.kill(os.getpid(), signal.SIGKILL)
)
genlace.run("scan", **dict(pair.split("=", 1) for pair in sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("genlace.report.write_report", lambda result, folder: None)


def cohort_files(folder, seed):
    rng = np.random.default_rng(seed)
    calls, values = unrelated_calls(rng, 100, 20_000), rng.standard_normal((100, 3))
    values[:, 0] += 2 * calls[:, 15_000]
    genotypes = as_genotypes(calls, chromosomes=23)
    return write_cohort(folder, genotypes, as_table(values, genotypes))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return cohort_files(tmp_path_factory.mktemp("cohort"), 0) | {"summary_statistics": "both"}


@pytest.fixture(scope="module")
def local(options, tmp_path_factory):
    return genlace.run("scan", **options, out=tmp_path_factory.mktemp("local") / "out")


def assert_same_files(folder, result):
    tables = [path for path in result.path.rglob("*") if ".tsv" in path.suffixes]
    assert len(tables) > 10
    for path in [*tables, result.path / "summary_statistics.parquet"]:
        assert (folder / path.relative_to(result.path)).read_bytes() == path.read_bytes(), path


def test_summary_statistics_hold_every_test_in_both_formats(local):
    tests = pd.read_parquet(local.path / "summary_statistics.parquet")
    assert len(tests) == local.headline["n_tests"]
    assert tests.loc[tests["p_value"].idxmin(), "snp"] == local.hits["snp"][0] == "rs15000"
    text, own = pd.read_table(local.path / "gwas-ssf/m1.tsv.gz"), tests[tests["measure"] == "m1"]
    assert " ".join(text.columns[:8]) == (
        "chromosome base_pair_location effect_allele other_allele beta standard_error "
        "effect_allele_frequency p_value"
    )
    assert_allclose(text[["beta", "p_value"]], own[["beta", "p_value"]], rtol=1e-6)
    assert text["chromosome"].max() == 23
    assert (local.path / "report.html").is_file()
    assert not (local.path / "blocks").exists()


def test_a_killed_scan_goes_on_unless_something_changed(options, local, tmp_path, monkeypatch):
    brain = tmp_path / "brain.tsv"
    brain.write_text(original := options["brain"].read_text())
    options = options | {"out": tmp_path / "out", "brain": brain}
    arguments = [f"{name}={value}" for name, value in options.items()]
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_TWO_BLOCKS, *arguments])
    assert killed.returncode == -signal.SIGKILL
    assert not options["out"].exists()

    with pytest.raises(genlace.InputError, match="--statistic changed"):
        genlace.run("scan", **options, statistic="linear")
    brain.write_text(original.replace("0.1", "0.2", 1))
    with pytest.raises(genlace.InputError, match=r"the file brain\.tsv changed"):
        genlace.run("scan", **options)
    brain.write_text(original)

    torn = next(tmp_path.glob("out.partial/**/1.npz"))
    torn.write_bytes(torn.read_bytes()[:1_000])
    computed = []
    monkeypatch.setattr(Checkpoints, "save", lambda self, number, arrays: computed.append(number))
    genlace.run("scan", **options, threads=3)
    assert computed == list(range(1, 10))
    assert_same_files(options["out"], local)
    assert not (tmp_path / "out.partial").exists()


def test_a_passing_read_fault_keeps_the_finished_blocks(options, local, tmp_path, monkeypatch):
    read, computed = SnpBlock.read, []

    def failing(self, cohort):
        if self.snps[0] > 10_000:
            raise genlace.InputError("cohort.bed: it cannot be read (Stale file handle).")
        return read(self, cohort)

    with monkeypatch.context() as patch:
        patch.setattr(SnpBlock, "read", failing)
        with pytest.raises(genlace.InputError, match="Stale file handle"):
            genlace.run("scan", **options, out=tmp_path / "out", threads=1)
    monkeypatch.setattr(Checkpoints, "save", lambda self, number, arrays: computed.append(number))
    genlace.run("scan", **options, out=tmp_path / "out")
    assert computed == list(range(5, 10))
    assert_same_files(tmp_path / "out", local)


@pytest.mark.parametrize(
    ("snp", "measures", "message"),
    [(np.arange(40) % 3, 0, r"brain\.tsv.* no measures"), (np.zeros(40), 1, "no SNP is usable")],
)
def test_nothing_to_test_leaves_nothing_behind(tmp_path, snp, measures, message):
    genotypes = as_genotypes(snp[:, None].astype(float))
    brain = as_table(np.arange(40.0)[:, None], genotypes).iloc[:, :measures].assign(scanner="GE")
    files = write_cohort(tmp_path / "cohort", genotypes, brain)
    with pytest.raises(genlace.InputError, match=message):
        genlace.run("scan", **files, out=tmp_path / "out")
    assert not list(tmp_path.glob("out*"))


def test_a_cluster_gives_the_local_tables_though_a_worker_dies(
    options, local, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    from distributed.utils import open_port

    shape = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "silence_logs": 50}
    ports = {"host": "127.0.0.1", "dashboard_address": f"127.0.0.1:{open_port('127.0.0.1')}"}
    with distributed.LocalCluster(**shape, **ports) as cluster, cluster.get_client() as client:
        workers, save = list(client.run(os.getpid).values()), Checkpoints.save

        def save_and_kill(self, number, arrays):
            save(self, number, arrays)
            if number == 0:
                os.kill(workers.pop(), signal.SIGKILL)

        monkeypatch.setattr(Checkpoints, "save", save_and_kill)
        genlace.run("scan", **options, out=tmp_path / "out", scheduler=cluster.scheduler_address)
        done = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    assert len(workers) == 1
    assert done > 10
    assert_same_files(tmp_path / "out", local)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"memory": "100MB"}, r"this scan needs \d\.\d GB"),
        ({"memory": "lots"}, "such as 8GB"),
        ({"brain": None}, "--brain is missing"),
        ({"average_networks": True}, "no measure has a network"),
        ({"scheduler": "nowhere://"}, "--scheduler"),
    ],
)
def test_bad_options_leave_nothing_behind(options, tmp_path, extra, message):
    with pytest.raises(genlace.InputError, match=message):
        genlace.run("scan", **options | extra, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_replicate_reads_a_result_folder(local, options, tmp_path, cli):
    second = [f"--{name}={path}" for name, path in cohort_files(tmp_path / "second", 1).items()]
    assert cli("replicate", local.path, *second, "--out", tmp_path / "out").exit_code == 0
    link = genlace.load_result(tmp_path / "out").replication.iloc[0]
    assert (link["snp"], link["measure"], link["replicated"]) == ("rs15000", "m0", True)
    refused = cli("replicate", tmp_path / "out", *second, "--out", tmp_path / "again")
    assert refused.exit_code == 2


def test_replicate_leaves_out_the_subjects_of_the_first_result(options, tmp_path):
    files = {name: options[name] for name in ("genotypes", "brain")}
    part = tmp_path / "part.tsv"
    part.write_text("".join(files["brain"].read_text().splitlines(keepends=True)[:71]))
    first = genlace.run("scan", **files | {"brain": part}, out=tmp_path / "first")
    second = genlace.run("replicate", result=first.path, **files, out=tmp_path / "second")
    assert second.headline["n_subjects"] == 30
    assert "70 subjects of the first result were left out." in second.notes
    with pytest.raises(genlace.InputError, match="analysed the same subjects"):
        genlace.run("replicate", result=first.path, **files | {"brain": part}, out=tmp_path / "no")

    (first.path / "subjects.tsv").unlink()
    with pytest.raises(genlace.InputError, match=r"without its subjects\.tsv"):
        genlace.run("replicate", result=first.path, **files, out=tmp_path / "no")
    others = cohort_files(tmp_path / "others", 1)
    third = genlace.run("replicate", result=first.path, **others, out=tmp_path / "third")
    assert third.headline["n_replicated"] == 1
