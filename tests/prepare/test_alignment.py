import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genlace import InputError, align
from genlace.prepare.alignment import match_subjects, refuse_transposed


def match(ours, theirs, families=None):
    sources = {"genotypes": pd.Index(ours), "table": pd.Index(theirs)}
    return match_subjects(sources, families and pd.Index(families))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["007", "008"], ["8", "7"]),
        (["007", "008"], [8, 7]),
        (["007", "008"], ["sub-008", "sub-007"]),
        (["50772", "50773"], ["sub-0050773", "sub-0050772"]),
        (["A1", "B2"], ["/data/b2/", "/data/a1/"]),
        (["1", "2"], ["sub-02_ses-a.long.sub-02", "sub-01_ses-a.long.sub-01"]),
        (["0_007", "0_008"], ["008", "007"]),
        (["f1_a_1", "f2_b_1"], ["b_1", "a_1"]),
        (["NYU_0050952", "NYU_0050953"], ["50953", "50952"]),
        (["7", "8"], ["subject_08", "Subj7"]),
        (["7", "8"], ["8_8", "7_7"]),
        (["Köln1", "Köln2"], [f"Ko\N{COMBINING DIAERESIS}ln{number}" for number in (2, 1)]),
    ],
)
def test_other_spellings_match_one_to_one_and_the_run_says_so(ours, theirs):
    """incf-nidash/PyNIDM#441: 50772 and sub-0050772 silently failed to match."""
    found = match(ours, theirs)
    assert list(found.rows["table"]) == [1, 0]
    assert found.notes[0].startswith("2 IDs in table were matched one-to-one")


def test_a_table_may_join_fid_and_iid():
    assert list(match(["a", "b", "c"], ["g_b", "c", "f_a"], ["f", "g", "h"]).rows["table"]) == [
        2,
        0,
        1,
    ]


def test_exact_matches_come_first_and_everyone_is_listed():
    found = match(["007", "7", "9"], ["7", "007", "10"])
    assert (list(found.rows["table"]), found.notes) == ([1, 0], [])
    reasons = found.table.set_index("subject")["reason"].to_dict()
    assert reasons == {"007": "", "7": "", "9": "not in table", "10": "not in genotypes"}


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (["007", "07"], ["7"], "both '007' and '07'"),
        (["007"], ["7", "sub-007"], "both '7' and 'sub-007'"),
        (["f_1", "g_1"], ["1"], "both 'f_1' and 'g_1'"),
        (["x_1", "x_2"], ["y_1", "y_2"], "no subjects in common: genotypes has 'x_1'"),
        (["sub-0007", "sub-0008"], ["power_007", "power_008"], "no subjects in common"),
        (["roi_7", "roi_8"], ["7", "8"], "no subjects in common"),
        (["1.01", "1.5"], ["1.1"], "no subjects in common"),
        (["a", "b"], ["a", "a"], "'a' is repeated"),
        (["a", "b"], ["a", None], "ID is missing"),
    ],
)
def test_doubtful_ids_are_refused(ours, theirs, message):
    with pytest.raises(InputError, match=message):
        match(ours, theirs)


def test_row_numbers_are_not_taken_for_ids():
    with pytest.raises(InputError, match="row numbers"):
        align(pd.Series([1, 2], ["1", "2"]), pd.Series([1, 2]))


@given(st.permutations(range(12)), st.permutations(range(3, 15)))
def test_row_order_never_matters(first, second):
    one = pd.Series(first, [f"{n:03}" for n in first])
    another = pd.Series(second, [f"sub-{n}" for n in second])
    assert [list(series) for series in align(one, another)] == [list(range(3, 12))] * 2


@pytest.mark.parametrize("region", ["{}", "power_{:03}", "net{0}_{0}"])
def test_a_table_of_regions_by_subjects_is_refused(region):
    subjects = pd.Index([f"sub-{number:04}" for number in range(1, 9)])
    table = pd.DataFrame(0, subjects, [region.format(number) for number in range(1, 7)])
    refuse_transposed("brain", table, pd.Index(list("12345678")))
    with pytest.raises(InputError, match="such as 'sub-0001', are subjects"):
        refuse_transposed("brain", table.T, subjects)
