import numpy as np
import pandas as pd
import pytest

from genlace import read_table
from genlace.prepare.freesurfer import split_measures


@pytest.fixture
def brain():
    rng = np.random.default_rng(0)
    head = rng.normal(1.5e6, 1e5, 200)
    columns = {"Left-Hippocampus": 3e-3, "lh_insula_area": 2e-3, "lh_insula_thickness": 2e-6}
    table = {name: slope * head * rng.normal(1, 0.02, 200) for name, slope in columns.items()}
    return pd.DataFrame(table).assign(
        eTIV=head, lh_MeanThickness_thickness=rng.normal(2.5, 0.1, 200)
    )


@pytest.mark.parametrize("respell", [str, str.upper, lambda name: name.replace("-", ".")])
def test_sizes_lose_head_size_and_summaries_stand_apart(brain, respell):
    regions, summaries, _ = split_measures(brain.rename(columns=respell))
    assert summaries.shape[1] == 2
    assert list(regions.corrwith(brain["eTIV"]).abs() < 1e-9) == [True, True, False]


def test_the_slope_on_head_size_holds_covariates_fixed(brain):
    design = pd.DataFrame({"sex": (brain["eTIV"] > 1.5e6).astype(float)})
    brain["Left-Hippocampus"] = 3e-3 * brain["eTIV"] + 500 * design["sex"]
    adjusted = split_measures(brain, design)[0]["Left-Hippocampus"]
    assert (adjusted - 500 * design["sex"]).std() < 1e-6


def test_the_adjustment_can_be_turned_off(brain):
    brain.attrs["adjust_head_size"] = False
    assert split_measures(brain)[0].equals(brain.iloc[:, :3])


def test_a_zero_is_missing_in_cortex_but_not_in_a_small_structure(brain):
    brain["5th-Ventricle"] = (np.arange(200) < 20).astype(float)
    brain.loc[0, "lh_insula_thickness"] = 0
    regions = split_measures(brain)[0]
    assert np.isnan(regions.loc[0, "lh_insula_thickness"])
    assert regions["5th-Ventricle"].equals(brain["5th-Ventricle"])


def test_real_tables_join_with_their_summaries_apart(shared_data):
    folder = shared_data / "abide_freesurfer"
    regions, summaries, _ = split_measures(read_table(sorted(folder.glob("*table*.tsv"))))
    assert (regions.shape, summaries.shape) == ((1035, 4 * 34 + 45), (1035, 14))
    assert abs(regions["Left-Hippocampus"].corr(summaries["IntraCranialVol"])) < 1e-9
