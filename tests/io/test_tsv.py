import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genlace import compute_on
from genlace.io.tsv import read_tsv, tidy, write_tsv

TEXT = st.text(st.sampled_from("a1=+-@'\"\t\r\n ,;#\\NAé"), max_size=6)


@given(st.lists(st.tuples(TEXT, st.floats(), st.none() | st.integers(-9, 9), st.booleans())))
def test_any_table_reads_back_exactly(tmp_path_factory, rows):
    names = {"=text": "str", "number": float, "count": "Int64", "flag": bool}
    table = tidy(pd.DataFrame(rows, columns=list(names)).astype(names))
    path = tmp_path_factory.getbasetemp() / "any.tsv.gz"
    write_tsv(table, path)
    back = read_tsv(path, table.dtypes.astype(str).to_dict())
    pd.testing.assert_frame_equal(back, table, check_exact=True)


@pytest.mark.parametrize(
    "name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "a\t=1", "a\n=1"]
)
def test_no_cell_starts_a_formula(tmp_path, name):
    write_tsv(pd.DataFrame({name: [name], "z": [-1.5]}), tmp_path / "t.tsv")
    with (tmp_path / "t.tsv").open(newline="") as file:
        (header, _), (cell, number) = csv.reader(file, delimiter="\t")
    assert header == cell
    assert cell.removeprefix("'") == name
    assert cell.lstrip()[0] not in "=+-@"
    assert number == "-1.5"


def test_blocks_make_one_gzip_file_whatever_the_threads(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (60_000, 10))).add_prefix("c")
    for threads in (1, 3):
        with compute_on(threads):
            write_tsv(table, tmp_path / f"{threads}.tsv.gz")
    content = (tmp_path / "1.tsv.gz").read_bytes()
    assert content == (tmp_path / "3.tsv.gz").read_bytes()
    assert gzip.decompress(content).decode() == table.to_csv(
        sep="\t", index=False, lineterminator="\n"
    )
