import json
import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from genlace import InputError, Result, load_result
from genlace.data import Findings
from genlace.results.provenance import describe_inputs, repeatable
from genlace.results.storage import seal, write_tables


@pytest.fixture
def saved(tmp_path):
    tables = {
        "edges": pd.DataFrame({"source": ["=1+1", "007", "NA"], "z": [0.1, np.nan, 1e-300]}),
        "tests": pd.DataFrame({"snp": pd.Categorical(["a", "b", "a"]), "n": [1, 2, 3]}),
        "global": pd.DataFrame({"locus": pd.Series(dtype="str"), "p": pd.Series(dtype=float)}),
    }
    arrays = {"nodes": np.array(["a", "b"], dtype=object), "precision": np.eye(2)}
    headline = {"n": np.int64(3), "inflation": np.nan}
    result = Result.from_findings(
        Findings("graph", "<b>Found</b>", headline, tables, arrays, ["x"])
    )
    write_tables(result, tmp_path)
    return seal(result, tmp_path)


def test_a_result_comes_back_as_it_was_saved(saved, tmp_path):
    loaded = pickle.loads(pickle.dumps(load_result(tmp_path / "run.json")))
    for name, table in saved.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, check_exact=True)
    assert list(loaded.edges["source"]) == ["=1+1", "007", "NA"]
    assert loaded.global_.empty
    assert loaded.headline == {"n": 3, "inflation": None}
    assert list(loaded.arrays["nodes"]) == ["a", "b"]
    assert "<b>Found" not in loaded._repr_html_()
    with pytest.raises(AttributeError, match="Its tables are edges, tests, global"):
        _ = loaded.hits


def test_a_newer_format_is_refused_by_number(saved, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(saved.run | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format_version is 99.*Upgrade genlace"):
        load_result(tmp_path)


@pytest.mark.parametrize("name", ["run.json", "edges.tsv", "tests.tsv.gz", "matrices.npz"])
@pytest.mark.parametrize("damage", ["cut", "removed"])
def test_a_damaged_file_is_named(saved, tmp_path, name, damage):
    path = tmp_path / name
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:20])
    else:
        path.unlink()
    with pytest.raises(InputError, match=name):
        load_result(tmp_path)


@pytest.mark.parametrize("key", ["files", "kind", "headline"])
def test_a_record_that_lost_a_key_is_refused(saved, tmp_path, key):
    del saved.run[key]
    (tmp_path / "run.json").write_text(json.dumps(saved.run))
    with pytest.raises(InputError, match=f"run.json.*{key}"):
        load_result(tmp_path)


def test_a_record_with_any_part_replaced_loads_or_is_refused(saved, tmp_path):
    def spoiled(value):
        yield from (None, 1, "x", [1], {"x": 1})
        if isinstance(value, dict):
            for key, part in value.items():
                yield from (value | {key: other} for other in spoiled(part))

    for record in spoiled(saved.run):
        (tmp_path / "run.json").write_text(json.dumps(record))
        with suppress(InputError):
            assert list(load_result(tmp_path).edges["source"]) == ["=1+1", "007", "NA"]


def test_a_record_cannot_name_a_table_outside_its_folder(saved, tmp_path):
    tables = {f"../{tmp_path.name}/edges": saved.run["tables"]["edges"]}
    (tmp_path / "run.json").write_text(json.dumps(saved.run | {"tables": tables}))
    with pytest.raises(InputError, match="misdescribes the table"):
        load_result(tmp_path)


def test_per_subject_files_leave_no_name_in_the_record(tmp_path):
    paths = [tmp_path / f"sub-{name}_bold.tsv" for name in ("K17", "Q42")]
    for path in paths:
        path.write_text(path.name)
    (described,) = describe_inputs(paths, paths)
    assert described["count"] == 2
    setting = repeatable(list(map(str, paths)), paths, may_be_name=False)
    assert not any(name in f"{described} {setting}" for name in ("K17", "Q42"))
    paths[0].write_text("changed")
    assert describe_inputs(paths, paths)[0]["sha256"] != described["sha256"]
