import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import genlace
from genlace.cli import display
from genlace.parallel import run_blocks
from genlace.workflows import COMMANDS
from validation.plain_cohorts import as_genotypes, as_table, unrelated_calls, write_cohort


@pytest.fixture
def files(tmp_path):
    rng = np.random.default_rng(0)
    calls, values = unrelated_calls(rng, 200, 12), rng.standard_normal((200, 4))
    values[:, 1] += calls[:, 5]
    calls[:, 0], values[:, 3] = 0, 1
    genotypes = as_genotypes(calls)
    covariates = as_table(rng.uniform(8, 20, (200, 1)), genotypes, "age")
    covariates["status"] = ["case", "control"] * 100
    return write_cohort(tmp_path / "in", genotypes, as_table(values, genotypes), covariates)


def flags(files):
    return [item for name, path in files.items() for item in (f"--{name}", path)]


def test_the_command_gives_the_tables_of_python(cli, files, tmp_path):
    done = cli(
        "graph", *flags(files), "--group", "status", "--bootstraps", 3, "--out", tmp_path / "out"
    )
    assert done.exit_code == 0
    assert "rs5 and m1" in done.stdout
    result = genlace.load_result(tmp_path / "out")
    tables = map(genlace.read_table, [files["brain"], files["covariates"]])
    graph = genlace.LatentGraph(bootstraps=3).fit(
        genlace.read_genotypes(files["genotypes"]), *tables, group="status"
    )
    shown = ["source", "target", "z", "q_value", "stability", "group_p_value"]
    pd.testing.assert_frame_equal(result.edges[shown], graph.edges_[shown], rtol=1e-4)
    dropped = result.features[~result.features["kept"]]
    assert dropped["feature"].tolist() == ["rs0", "m3"]
    assert dropped["reason"].str.len().min() > 0


def test_the_paper_preset_runs_without_a_brain_table_and_says_what_it_lacks(cli, files, tmp_path):
    done = cli(
        "graph", "--genotypes", files["genotypes"], "--preset", "paper", "--out", tmp_path / "out"
    )
    assert done.exit_code == 0
    assert "controls no error rate" in (tmp_path / "out" / "report.html").read_text(
        encoding="utf-8"
    )


def rewrite(change):
    def spoil(files):
        files["brain"].write_text("\n".join(change(files["brain"].read_text().splitlines())))

    return spoil


def truncate(files):
    files["genotypes"].write_bytes(files["genotypes"].read_bytes()[:100])


SPOILED = {
    "missing file": (lambda files: files["brain"].unlink(), ["brain.tsv"]),
    "truncated": (truncate, ["cohort.bed", "bytes"]),
    "no subjects in common": (
        rewrite(lambda lines: [line.replace("s00", "x77") for line in lines]),
        ["brain.tsv", "x77000"],
    ),
    "repeated ID": (
        rewrite(lambda lines: [*lines, "s00004\t1\t2\t3\t1"]),
        ["brain.tsv", "s00004"],
    ),
    "text": (
        rewrite(lambda lines: [*lines[:9], "s00008\t1\ttall\t3\t1", *lines[10:]]),
        ["brain.tsv", "m1", "tall"],
    ),
    "too few subjects": (rewrite(lambda lines: lines[:9]), ["brain.tsv has 8", "At least 20"]),
}


@pytest.mark.parametrize(("spoil", "words"), SPOILED.values(), ids=SPOILED)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, files, tmp_path, spoil, words):
    spoil(files)
    done = cli("graph", *flags(files), "--quiet", "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert done.stderr.count("Error:") == 1
    assert [word for word in words if word not in done.stderr] == []
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(cli, command):
    done = cli(command, "--help")
    assert done.exit_code == 0
    assert "--quiet" in done.stdout


def test_a_log_file_gets_progress_as_lines(capsys, monkeypatch):
    monkeypatch.setattr(display, "_SECONDS_BETWEEN_LINES", -1)
    with display.display(quiet=False):
        run_blocks(abs, range(4), label="Scanning")
    assert "Scanning: 50%, about" in capsys.readouterr().err


def test_help_loads_no_heavy_library():
    program = "import sys, genlace.cli.app as cli; cli.build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pandas", "numba", "scipy", "matplotlib"} & set(loaded)


def bxd_graph(shared_data, table):
    folder = shared_data / "bxd_brain"
    genotypes = genlace.read_genotypes(folder / "bxd.bed")
    return genlace.LatentGraph().fit(genotypes, genlace.read_table(folder / table))


def test_coat_colour_is_linked_to_its_two_known_loci(shared_data):
    links = bxd_graph(shared_data, "pigment.tsv").edges_.query("target.str.startswith('coat')")
    for chromosome, megabases in (("4", 81), ("9", 75)):
        near = (links["position"] / 1e6 - megabases).abs() < 3
        assert (near & (links["chromosome"] == chromosome)).any()


def test_marginal_tests_show_the_published_brain_loci(shared_data):
    tests = bxd_graph(shared_data, "brain.tsv").tests_
    best = tests.loc[tests.groupby("measure")["marginal_p_value"].idxmin()].set_index("measure")
    for measure, chromosome, megabases in (
        ("septum_volume_adj", "1", 171),
        ("dorsal_striatum_volume_adj", "6", 88),
    ):
        assert best.loc[measure, "chromosome"] == chromosome
        assert abs(best.loc[measure, "position"] / 1e6 - megabases) < 6
