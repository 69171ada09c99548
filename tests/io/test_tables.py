"""Tables as people save them give the clean table, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from genlace import InputError, read_table
from genlace.data import limits
from genlace.io.tables import read_sheet

NAN = np.nan
CLEAN = """subject,volume,thickness,site
007,4037.5,2.25,Zürich
1E5,3900,NA,Leiden
NA,-1.5,2.5,Zürich
"""
EXPECTED = pd.DataFrame(
    {
        "volume": [4037.5, 3900, -1.5],
        "thickness": [2.25, NAN, 2.5],
        "site": ["Zürich", "Leiden", "Zürich"],
    },
    pd.Index(["007", "1E5", "NA"], name="subject"),
)
HEADER, _, BODY = CLEAN.partition("\n")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def each_line(pattern, text=CLEAN):
    return "".join(
        pattern.format(line, n=n or "") + "\n" for n, line in enumerate(text.splitlines())
    )


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": each_line("  {} ", CLEAN.replace(",", "   ")),
    "space after comma": CLEAN.replace(",", ", "),
    "decimal commas": SEMICOLONS,
    "decimal commas and tabs": SEMICOLONS.replace(";", "\t"),
    "decimal commas and spaces": SEMICOLONS.replace(";", " "),
    "thousands with points": SEMICOLONS.replace("4037", "4.037").replace("3900", "3.900"),
    "thousands with commas": CLEAN.replace("4037.5", '"4,037.5"').replace("3900", '"3,900"'),
    "all quoted": each_line('"{}"', CLEAN.replace(",", '","')),
    "quoted decimal commas": each_line('"{}"', SEMICOLONS.replace(";", '","')),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "title": "Regional volumes, March 2024\n\n" + CLEAN,
    "padded title": "Regional volumes,,,\n,,,\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN,
    "numpy header": "# " + CLEAN,
    "empty rows": each_line("{}\n,,,\n"),
    "trailing delimiter": each_line("{},"),
    "trailing delimiter on data": HEADER + "\n" + each_line("{},", BODY),
    "empty first column": each_line(",{}"),
    "row numbers": each_line("{n},{}"),
    "header repeated": CLEAN.replace("\nNA", f"\n{HEADER}\nNA"),
    "units": f"{HEADER}\n,mm3,mm,\n{BODY}",
    "total": CLEAN + "Total,7936,4.75,\n",
    "footnote": CLEAN + "\nVolumes are in cubic millimetres\n",
    "full-width digits": CLEAN.replace("2.25", "".join(chr(ord(c) + 0xFEE0) for c in "2.25")),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "respelled category": CLEAN.replace("2.5,Zürich", "2.5,zu\N{COMBINING DIAERESIS}rich "),
    **{
        f"missing as {gap!r}": CLEAN.replace(",NA,", f",{gap},")
        for gap in ("", "n/a", "NaN", ".", "#N/A", "NULL", "None")
    },
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_saved_another_way_gives_the_clean_table(save, content):
    assert_frame_equal(read_table(save(content)), EXPECTED)


def test_compressed_tables_workbooks_and_parquet_give_the_clean_table(save, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Study 1"]}).to_excel(book, sheet_name="cover", header=False)
        EXPECTED.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    EXPECTED.to_parquet(tmp_path / "table.parquet")
    packed = save(gzip.compress(CLEAN.encode()), "table.csv.gz")
    for path in (packed, tmp_path / "book.xlsx", tmp_path / "table.parquet"):
        assert_frame_equal(read_table(path), EXPECTED)


@pytest.mark.parametrize(
    "content", ["a b\ns1 1 2\ns2 3 4\n", '"a" "b"\n"s1" 1 2\n"s2" 3 4\n', ",a,b\ns1,1,2\ns2,3,4\n"]
)
def test_row_names_are_the_ids(save, content):
    assert read_table(save(content)).to_dict("index") == {
        "s1": {"a": 1, "b": 2},
        "s2": {"a": 3, "b": 4},
    }


@pytest.mark.parametrize("corner", ["subject", ""])
def test_regions_may_be_named_by_numbers(save, corner):
    table = read_table(save(f"{corner},1,2\n7,0.5,0.25\n8,1.5,2.5\n"))
    assert table.to_dict("index") == {"7": {"1": 0.5, "2": 0.25}, "8": {"1": 1.5, "2": 2.5}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("id,a\n", "no rows"),
        ("id,a\ns1,1\ns2,2 mm\ns3,3\n", "line 3, column 'a': '2 mm' is not a number"),
        ("id,a\ns1,1\ns2,10²\n", "line 3, column 'a': '10²' is not a number"),
        ("id,a\ns1,1\ns2,inf\n", "line 3, column 'a': 'inf'"),
        ('id,a\ns1,"1,234"\ns2,"2,345"\n', "line 2, column 'a'.*decimal mark or a thousands"),
        ("id;a\ns1;950\ns2;1.020\n", "line 3, column 'a': '1.020' may have a decimal mark"),
        ("id\ta\ns1\t950\ns2\t1.020\n", "line 3, column 'a': '1.020' may have a decimal mark"),
        ("Nr,a,b\n" + "".join(f"{n},{70 - n},1\n" for n in range(1, 7)), "'Nr' and 'a' could"),
        ("subject,label,a\n1,sub-002,5\n2,sub-001,6\n", "'subject' and 'label' could"),
        ("id,a,b\ns1,1,2\ns2,1,5,2\ns3,1,2\n", "line 3: it has 4 cells"),
        ("id,a\ns1,1,5\ns2,2,5\ns3,3,5\n", "line 2: it has 3 cells"),
        ("id a b\ns1 1 2\ns2 2\ns3 1 2\n", "line 3: it has 2 cells"),
        ("id,a,a\ns1,1,2\n", "2 columns are named 'a'"),
        ("id,,b\ns1,1,2\ns2,1,2\n", "has no name"),
        ("id,a\ns1,1\ns1,2\n", "'s1' is repeated, on lines 2 and 3"),
        ("id,a\ns1,1\n,2\n", "line 3, column 'id': the subject ID is empty"),
        ("id,a\n1.23457E+11,1\n", "rounded the subject ID"),
        ("s1,1,2\ns2,3,4\ns3,5,6\n", "starts with values"),
        ('id,a,note\ns1,1,"x\ns2,2,y\ns3,3,z"\ns4,4,w\n', "line 2: a quotation mark"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(save, content, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_table(save(content))


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    table = pd.DataFrame({"site": ["x", "x", "y"], "id": ["a", "b", "c"], "age": 5})
    table.set_index(["site", "id"]).to_excel(tmp_path / "book.xlsx", merge_cells=True)
    assert list(read_table(tmp_path / "book.xlsx")["site"]) == ["x", "x", "y"]


def test_a_workbook_with_two_tables_needs_the_name_of_one(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("left", "right"):
            EXPECTED.to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="'left', 'right' each hold a table"):
        read_table(tmp_path / "book.xlsx")
    assert_frame_equal(read_table(tmp_path / "book.xlsx:right"), EXPECTED)


def test_the_id_column_is_found_by_name(save):
    table = read_table(save("age,Participant ID,ID\n31,sub-01,1\n45,sub-02,2\n"))
    assert table.to_dict() == {"age": {"sub-01": 31, "sub-02": 45}}


@pytest.mark.parametrize("numbers", [[1, 2, 3, 4, 5], [6, 1, 4, 3, 8]])
@pytest.mark.parametrize("counter", ["id", "Nr", "#", "", "position"])
@pytest.mark.parametrize(
    ("name", "pattern"),
    [("participant_id", "{}"), ("Proband", "{}"), ("who", "sub-00{}"), ("who", "P{}")],
)
def test_row_numbers_beside_the_ids_are_left_out(save, numbers, counter, name, pattern):
    ids = [pattern.format(number) for number in (3, 5, 1, 2, 4)]
    rows = "".join(f"{number},{who},0.5\n" for number, who in zip(numbers, ids, strict=True))
    table = read_table(save(f"{counter},{name},a\n{rows}"))
    assert list(table.index) == ids
    assert "a" in table
    assert counter not in table or (counter == "position" and numbers[0] != 1)


def test_a_measure_in_the_first_column_is_not_the_id(save):
    assert list(read_table(save("a,who\n2.5,P1\n2.25,P2\n")).index) == ["P1", "P2"]


def test_ids_may_count_from_one(save):
    rows = "".join(f"{n},{n}/3/2021,{4000 + n},F{n // 2}\n" for n in range(1, 7))
    table = read_table(save("id,scanned,volume,family\n" + rows))
    assert (list(table.index), table.shape) == (list("123456"), (6, 3))


@pytest.mark.parametrize("first", ["M,NA,", "M,,", ",,", "NA,NA,"])
@pytest.mark.parametrize("spare", ["", ","])
def test_an_empty_last_column_does_not_hide_the_header(save, first, spare):
    text = f"id,sex,age,notes\nann,{first}\nbob,M,30,\ncy,F,41,\n".replace("\n", spare + "\n")
    table = read_table(save(text))
    assert (list(table.index), list(table)) == (["ann", "bob", "cy"], ["sex", "age", "notes"])


@pytest.mark.parametrize(("other", "expected"), [("2,5", 1020), ("2.5", 1.02)])
def test_another_column_tells_a_thousands_point_from_a_decimal_one(save, other, expected):
    assert read_table(save(f"id;a;b\ns1;950;{other}\ns2;1.020;3\n"))["a"]["s2"] == expected


def test_answers_that_look_like_gaps_stay(save):
    table = read_table(save("id,group,e4,sex,age\na,ND,+,F,ND\nb,AD,-,-,-\nc,NA,?,M,70\n"))
    assert table.astype(object).fillna("gap").to_numpy().tolist() == [
        ["ND", "+", "F", "gap"],
        ["AD", "-", "gap", "gap"],
        ["gap", "gap", "M", 70],
    ]


@pytest.mark.parametrize("header", ["FID IID a\n", "#FID IID a\n", ""])
def test_plink_phenotypes_are_keyed_by_iid_with_minus_nine_missing(save, header):
    table = read_table(save(f"{header}f1 1 -8.5\nf1 2 -9\nf2 3 -9.5\n", "traits.pheno"))
    assert list(table.index) == ["1", "2", "3"]
    assert_array_equal(table, [[-8.5], [NAN], [-9.5]])


def test_fid_is_kept_when_it_names_the_families(save):
    table = read_table(save("FID IID age\n01 a 5\n1 b 6\n"), categories=["fid"])
    assert list(table["FID"]) == ["01", "1"]


def test_a_code_is_missing_only_where_it_cannot_be_a_value(save):
    rows = "a,100,21,-7,950\nb,-9999,30,-9,999\nc,110,999,4,1020\nd,95,40,12,900\n"
    table = read_table(save("id,iq,age,change,volume\n" + rows))
    assert table.isna().sum().to_dict() == {"iq": 1, "age": 1, "change": 0, "volume": 0}
    assert "-9999 was taken to mean missing in table.csv: iq." in table.attrs["notes"]


@pytest.mark.parametrize("visit", ["session_id=ses-02", "ses-02", "2"])
def test_repeated_visits_are_refused_until_one_is_chosen(save, visit):
    path = save("participant_id,session_id,a\ns1,ses-01,1\ns1,ses-02,2\ns2,ses-02,3\n")
    with pytest.raises(InputError, match="as in --visit session_id=ses-01"):
        read_table(path)
    assert read_table(path, visit=visit).to_dict() == {"a": {"s1": 2, "s2": 3}}
    with pytest.raises(InputError, match="Choose from 'ses-01', 'ses-02'"):
        read_table(path, visit="3")


def test_visits_in_bids_ids_are_told_apart(save):
    path = save("id,a\nsub-1_ses-a,1\nsub-1_ses-b,2\nsub-2_ses-a,3\n")
    with pytest.raises(InputError, match="as in --visit ses-a"):
        read_table(path)
    assert list(read_table(path, visit="ses-a")["a"]) == [1, 3]


def test_tables_join_by_id_and_keep_everyone(save):
    left = save("id,a,eTIV,c\n006,0,4,0\n007,1,5,1\n008,2,6,2\n", "left.csv")
    right = save("id,b,eTIV,c\nsub-9,4,7,0\nsub-7,3,5,9\nsub-6,0,4,0\n", "right.csv")
    table = read_table([left, right])
    assert list(table.columns) == ["a", "eTIV", "c", "b", "c (right.csv)"]
    assert_array_equal(table[1:], [[1, 5, 1, 3, 9], [2, 6, 2, NAN, NAN], [NAN, 7, NAN, 4, 0]])


def test_batches_that_share_a_subject_stack_unless_they_disagree(save):
    one = save("id,a,b\nx,1,2\ny,3,4\n", "one.csv")
    assert_array_equal(read_table([one, save("id,a,b\ny,3,4\nz,5,6\n")]), [[1, 2], [3, 4], [5, 6]])
    with pytest.raises(InputError, match=r"column 'b': the subject 'y' has another value in one"):
        read_table([one, save("id,a,b\ny,3,4.1\nz,5,6\n")])


def test_tables_of_other_subjects_stack_only_if_their_columns_agree(save):
    one, two = save("id,a,b\nx,1,2\n", "one.csv"), save("id,b,a\ny,4,3\n", "two.csv")
    assert_array_equal(read_table([one, two]), [[1, 2], [3, 4]])
    with pytest.raises(InputError, match="no subjects in common"):
        read_table([one, save("id,c\nz,1\n")])


@pytest.mark.parametrize(
    "content",
    [
        "lh.aparc.area\tlh_insula_area\tlh_cuneus_area\teTIV\ns1\t1\t2\t5\ns2\t3\t4\t6\n",
        "lh.aparc.area\tinsula\tcuneus\teTIV\ns1\t1\t2\t5\ns2\t3\t4\t6\n",
        "insula\tcuneus\teTIV\tlh.aparc.area\n1\t2\t5\ts1\n3\t4\t6\ts2\n",
        "lh.aparc.area\ts1\ts2\nlh_insula_area\t1\t3\nlh_cuneus_area\t2\t4\neTIV\t5\t6\n",
    ],
)
def test_freesurfer_layouts_give_one_table(save, content):
    assert read_table(save(content)).loc["s2"].to_dict() == {
        "lh_insula_area": 3,
        "lh_cuneus_area": 4,
        "eTIV": 6,
    }


def test_a_grid_without_a_header_keeps_its_first_row(save):
    sheet = read_sheet(save("1.5 2\n3 4\n"), header=None)
    assert not sheet.has_header
    assert_array_equal(sheet.numbers(), [[1.5, 2], [3, 4]])


@pytest.mark.parametrize(("name", "most"), [("SUBJECTS", 2), ("COLUMNS", 3), ("TEXT_BYTES", 50)])
def test_a_table_past_a_limit_is_refused_with_the_way_forward(save, monkeypatch, name, most):
    monkeypatch.setattr(limits, name, limits.Limit(most, "things", "Do this."))
    with pytest.raises(InputError, match=f"more than {most} things.*Do this"):
        read_table(save(CLEAN))


def test_an_endless_line_is_refused_before_it_is_unpacked(save):
    member = gzip.compress(b"0" * 2**24, compresslevel=1)
    with pytest.raises(InputError, match="bytes on one line"):
        read_table(save(member * 100, "table.csv.gz"))


def test_thickness_with_three_decimals_is_read_between_semicolons(save):
    assert read_table(save("id;a\ns1;2.345\ns2;3\n"))["a"].tolist() == [2.345, 3]
