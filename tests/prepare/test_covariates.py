import numpy as np
import pandas as pd
import pytest

from genlace.errors import InputError
from genlace.prepare.bands import cut_into_bands
from genlace.prepare.covariates import describe_subjects


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.uniform(8, 60, 300),
        "sex": rng.choice(["F", "M"], 300),
        "site": rng.integers(1, 5, 300),
    }
    return pd.DataFrame(columns, index=[f"s{row}" for row in range(300)])


def describe(table, **options):
    return describe_subjects(table, table.index, **options)


def unexplained(design, values):
    terms = np.column_stack([np.ones(len(design)), design])
    return np.var(values - terms @ np.linalg.lstsq(terms, values)[0]) / np.var(values)


def test_a_curved_age_effect_is_adjusted_away(table):
    curve = (table["age"].to_numpy() - 30) ** 2
    assert unexplained(describe(table).design, curve) < 0.01
    assert describe(table[:60]).design.filter(like="age").shape[1] == 1


def test_a_numbered_site_is_a_category(table):
    second = (table["site"] == 2).to_numpy(dtype=float)
    assert unexplained(describe(table, site="Site").design, second) < 1e-12
    assert describe(table).site.tolist() == (table["site"] - 1).tolist()
    for name, is_category in (("Imaging centre", True), ("composite", False)):
        design = describe(table.rename(columns={"site": name})).design
        assert (unexplained(design, second) < 1e-12) == is_category


def test_spellings_of_one_category_are_one(table):
    messy = table.assign(
        sex=np.where(np.arange(300) % 3, table["sex"], table["sex"].str.lower() + " ")
    )
    np.testing.assert_allclose(describe(messy).design, describe(table).design)


def test_subjects_with_a_missing_covariate_stay(table):
    table.loc[table.index[:30], "age"] = np.nan
    described = describe(table)
    assert described.design.shape[0] == 300
    assert described.design.notna().all(axis=None)
    assert "age is missing for 30 subjects" in described.notes[-1]


def test_useless_covariates_are_left_out_by_name(table):
    described = describe(table.assign(one=1, name=table.index, male=table["sex"] == "M"))
    reasons = described.features.set_index("feature")["reason"]
    assert described.adjusted_for == ("age", "sex", "site")
    assert reasons["one"] == "constant"
    assert "like an ID" in reasons["name"]
    assert reasons["male"] == "explained by the other covariates"


@pytest.mark.parametrize(("adjust", "used"), [("AGE, sex", ("age", "sex")), ("none", ())])
def test_adjust_chooses_covariates(table, adjust, used):
    assert describe(table, adjust=adjust).adjusted_for == used


def test_subjects_with_no_family_are_not_one_family(table):
    family = describe(
        table[:6].assign(fid=["a", "a", "0", "0", "0", None]), family="fid", adjust="none"
    ).family
    assert family.tolist() == [0, 0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"site": "centre"}, "'centre', which is not there. Choose from"),
        ({"adjust": ""}, "write none"),
        ({"group": "age"}, "Cut it with --bands"),
        ({"bands": "8-11"}, "--bands needs --group"),
        ({"group": "sex", "bands": "8-11"}, "it holds text"),
        ({"group": "age", "bands": "8-11,11-14"}, "overlaps"),
        ({"group": "age", "bands": "8-11,70-80"}, "no subject is in the band 70-80"),
        ({"group": "age", "bands": "young"}, "not a range"),
    ],
)
def test_bad_options_name_their_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        describe(table, **options)


def test_one_family_for_everyone_is_refused(table):
    with pytest.raises(InputError, match="everyone in one family"):
        describe(table.assign(fid="FAM1"), family="fid")


def test_bands_hold_completed_years():
    bands = cut_into_bands(pd.Series([7.9, 8, 11.9, 12, 13.5, np.nan]), "13-16, 8-11", "ages")
    assert bands.cat.codes.tolist() == [-1, 0, 0, -1, 1, -1]
    assert list(bands.cat.categories) == ["8-11", "13-16"]
