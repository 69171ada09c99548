import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from genlace import InputError, read_timeseries

SERIES = pd.DataFrame(np.random.default_rng(0).normal(size=(25, 4)).round(3), columns=list("pqrs"))
BARE = pd.DataFrame(SERIES.to_numpy())

WITH_NAMES = {
    "plain": lambda path: SERIES.to_csv(path, index=False),
    "row numbers": lambda path: SERIES.to_csv(path),
    "clock": lambda path: SERIES.set_axis(SERIES.index * 2.5).to_csv(path, index_label="Time"),
    "spreadsheet": lambda path: SERIES.to_csv(path, sep=";", decimal=",", index=False),
    "names in rows": lambda path: SERIES.T.to_csv(path, header=False),
    "names in rows, numbered columns": lambda path: SERIES.T.to_csv(path),
    "names in rows, headed": lambda path: SERIES.T.to_csv(path, index_label="region"),
    "AFNI": lambda path: SERIES.add_prefix("#").to_csv(path, sep="\t", index=False),
}
WITHOUT_NAMES = {
    "bare": lambda table, path: np.savetxt(path, table),
    "numbered columns": lambda table, path: table.to_csv(path, index=False),
    "numbered both ways": lambda table, path: table.to_csv(path),
    "R": lambda table, path: table.add_prefix("V").to_csv(path, index=False),
}


@pytest.mark.parametrize("way", WITH_NAMES)
def test_named_regions_are_read_however_they_are_saved(tmp_path, way):
    WITH_NAMES[way](tmp_path / "sub-01.csv")
    found = read_timeseries(tmp_path)["sub-01"]
    assert list(found) == list(SERIES)
    assert_allclose(found, SERIES)


@pytest.mark.parametrize("way", WITHOUT_NAMES)
@pytest.mark.parametrize("turn", [lambda table: table, np.transpose])
def test_the_side_that_subjects_share_is_the_regions(tmp_path, way, turn):
    WITHOUT_NAMES[way](turn(BARE), tmp_path / "007_aal.csv")
    WITHOUT_NAMES[way](turn(BARE[:22]), tmp_path / "008_aal.csv")
    found = read_timeseries(tmp_path / "*.csv")
    assert_allclose(found["007"], SERIES)
    assert found["008"].shape == (22, 4)


def test_censored_first_rows_stay_in_a_bare_file(tmp_path):
    censored = BARE.mask(BARE.index.to_series() < 2)
    np.savetxt(tmp_path / "a.txt", censored)
    found = read_timeseries(tmp_path, n_regions=4)["a"]
    assert_allclose(found.dropna(), SERIES[2:])


def test_a_square_file_needs_telling(tmp_path):
    np.save(tmp_path / "a.npy", BARE[:4].T)
    with pytest.raises(InputError, match=r"a\.npy.*--rows"):
        read_timeseries(tmp_path)
    assert_allclose(read_timeseries(tmp_path, rows="regions")["a"], SERIES[:4])


def test_runs_are_stacked_and_sessions_are_not(tmp_path):
    for name in ("sub-1_run-1", "sub-1_run-2", "sub-2_ses-1", "sub-2_ses-2"):
        SERIES.to_csv(tmp_path / f"{name}.csv", index=False)
    assert_allclose(read_timeseries(tmp_path / "sub-1*")["sub-1"].loc[2], SERIES)
    with pytest.raises(InputError, match="differ in ses-"):
        read_timeseries(tmp_path)


def test_text_among_the_numbers_is_located(tmp_path):
    SERIES.astype(object).mask(SERIES.loc[3, "q"] == SERIES, "oops").to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=r"a\.csv, line 5, column 'q'"):
        read_timeseries(tmp_path)


def test_real_files_show_their_positive_controls(shared_data):
    (one,) = read_timeseries(shared_data / "fmri_samples/fmri_timeseries.csv").values()
    assert one["LPCC"].corr(one["RPCC"]) == pytest.approx(0.84, abs=0.005)
    children = read_timeseries(shared_data / "cni_rest_aal/timeseries/sub-0[45]*", n_regions=116)
    assert {table.shape[1] for table in children.values()} == {116}
    assert np.mean([table[0].corr(table[1]) for table in children.values()]) > 0.6
