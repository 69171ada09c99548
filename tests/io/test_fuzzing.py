"""Whatever a file holds, our own parsers give a result or an InputError."""

import contextlib
import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from genlace import Genotypes, InputError, read_table
from genlace.prepare.selection import select_snps
from validation.fuzzing import LAST_PLACE, LENGTHS, PIECES, SAMPLES, is_read

EDIT = st.tuples(st.integers(0, LAST_PLACE), st.sampled_from(LENGTHS), st.sampled_from(PIECES))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_result_or_an_input_error(folder, name):
    if name.endswith(".vcf"):
        pytest.importorskip("cyvcf2")
    assert is_read(folder, name, [])

    @given(st.lists(EDIT, min_size=1, max_size=5))
    def raises_nothing_else(edits):
        is_read(folder, name, edits)

    raises_nothing_else()


@given(st.text("12X:-.,kMbchr ", max_size=12))
def test_any_region_gives_snps_or_an_input_error(region):
    variants = pd.DataFrame({"chromosome": ["1", "X"], "position": [12, 21]})
    with contextlib.suppress(InputError):
        chosen = select_snps(Genotypes.from_frame(pd.DataFrame([[0, 1]]), variants), region=region)
        assert chosen.shape[1] == 1


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(
                st.integers(-(10**7), 10**7).map(lambda n: n / 1000 + 1 / 16) | st.just(np.nan),
                min_size=width,
                max_size=width,
            ),
            min_size=1,
            max_size=6,
        )
    ),
    st.sampled_from(",;\t |"),
    st.sampled_from(".,"),
    st.sampled_from(["", "NA"]),
    st.sampled_from(["", "A title\n", "Exported 2024-01-05, by hand\n\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_in_any_dialect_is_read_exactly(folder, rows, delimiter, mark, gap, title, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerow(["subject", *(f"region{number}" for number in range(len(rows[0])))])
    gap = "NA" if delimiter == " " else gap
    for number, row in enumerate(rows):
        writer.writerow(
            [f"s{number}", *(gap if np.isnan(v) else repr(v).replace(".", mark) for v in row)]
        )
    (folder / "dialect.txt").write_text(("" if delimiter == " " else title) + text.getvalue())
    assert_array_equal(read_table(folder / "dialect.txt"), rows)
