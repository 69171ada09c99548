import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import genlace
from genlace import InputError, connectivity
from genlace.estimators.connectivity.inference import estimate_contrast
from genlace.estimators.connectivity.moments import DISTANCE, LINEAR, NONLINEAR, subject_moments
from genlace.numerics.distance import u_centre
from genlace.simulate.timeseries import autoregressive, network_timeseries
from validation.connectivity import denoised, draw


@pytest.fixture(scope="module")
def planted():
    drawn = network_timeseries(90, seed=1)
    found = connectivity(
        drawn.timeseries, drawn.networks, drawn.covariates, group="age", bands="8-12,17-22"
    )
    return drawn, found


@pytest.fixture
def small():
    return network_timeseries(12, regions_per_network=2, lengths=(30, 40), seed=2)


def pairs_of(table):
    return set(zip(table["network_a"], table["network_b"], strict=True))


def fit(timeseries, networks, **options):
    return connectivity(timeseries, networks, splits=2, **options).tables


def test_moments_match_whole_distance_matrices_around_censored_points():
    run = autoregressive((60, 3), 0.7, np.random.default_rng(0)) * [1, 50, 1e-3] + 7
    run[[0, 9, 10, 40]] = np.nan
    times = np.flatnonzero(~np.isnan(run[:, 0]))
    lags = np.abs(times[:, None] - times)

    def centred(column, power):
        distances = np.abs(column[:, None] - column) ** power
        for lag in np.unique(lags):
            distances[lags == lag] -= distances[lags == lag].mean()
        flat = u_centre(distances).ravel()
        return flat / np.linalg.norm(flat)

    plain, squared = (np.array([centred(x, power) for x in run[times].T]) for power in (1, 2))
    explained = squared * np.vecdot(plain, squared)[:, None]
    moments = subject_moments([run])
    assert_allclose(moments[LINEAR], np.corrcoef(run[times].T), atol=1e-6)
    assert_allclose(moments[DISTANCE], plain @ plain.T, atol=1e-5)
    assert_allclose(moments[NONLINEAR], plain @ plain.T - explained @ explained.T, atol=1e-5)


def test_long_white_series_give_the_ordinary_distance_correlation():
    run = np.random.default_rng(0).normal(size=(1500, 2))
    run[:, 1] += np.abs(run[:, 0]) * 2
    expected = genlace.distance_correlation(run[:, :1], run[:, 1:], squared=True)
    assert subject_moments([run])[DISTANCE, 0, 1] == pytest.approx(expected.item(), abs=0.01)


def test_independent_series_have_no_distance_correlation_however_smooth():
    rng, apart = np.random.default_rng(0), np.triu_indices(10, 1)
    runs = [autoregressive((100, 10), 0.9, rng) for _ in range(60)]
    plain = np.mean([genlace.distance_correlation(x, x, squared=True)[apart] for x in runs])
    assert plain > 0.05
    assert abs(np.mean([subject_moments([x])[DISTANCE][apart] for x in runs])) < 0.005


def test_shared_denoising_makes_no_connection():
    rng = np.random.default_rng(0)
    series = [denoised(autoregressive((150, 12), 0.5, rng), rng, 24) for _ in range(80)]
    table = fit(series, np.repeat(list("ABC"), 4))["connectivity"]
    assert (table.query("method == 'distance'")["ci_low"] > 0).all()
    assert (table["q_value"] > 0.05).all()


def test_contrasts_reduce_to_the_t_tests():
    values = np.random.default_rng(0).normal(size=(1, 16)) * np.repeat([3, 1], [4, 12])
    alone = np.arange(16)
    mean = estimate_contrast(values, np.ones((16, 1)), np.ones(1), alone)
    assert_allclose(
        mean.above_zero(), stats.ttest_1samp(values[0], 0, alternative="greater").pvalue
    )
    gap = estimate_contrast(values, np.eye(2)[np.repeat([0, 1], [4, 12])], np.array([-1, 1]), alone)
    welch, pooled = (
        stats.ttest_ind(values[0, 4:], values[0, :4], equal_var=equal).statistic
        for equal in (False, True)
    )
    assert_allclose(np.abs(gap.value / gap.error), min(abs(welch), abs(pooled)))
    assert 3 < gap.freedom < 14


def test_copies_in_a_family_count_once():
    values = np.random.default_rng(0).normal(size=(3, 10))
    once = estimate_contrast(values, np.ones((10, 1)), np.ones(1), np.arange(10))
    twice = estimate_contrast(np.tile(values, 2), np.ones((20, 1)), np.ones(1), np.arange(20) % 10)
    assert_allclose(twice.above_zero(), once.above_zero())


def test_planted_connections_are_found_and_only_distance_sees_the_nonlinear_one(planted):
    drawn, found = planted
    rows = found.tables["connectivity"].query("group == 'all' and q_value < 0.01")
    assert pairs_of(rows.query("method == 'distance'")) == pairs_of(drawn.truth)
    linear = drawn.truth.query("kind != 'nonlinear'")
    assert pairs_of(rows.query("method == 'linear'")) == pairs_of(linear)
    assert pairs_of(rows.query("nonlinear_p_value < 1e-4")) >= {("CCN", "DMN")}
    # Four regions that each load 0.8 have a mean of which 0.64 / (0.64 + 0.36 / 4) is signal.
    assert rows["correlation"].iloc[0] == pytest.approx(0.6 * 0.64 / 0.73, abs=0.04)


def test_only_the_growing_connections_differ_between_age_bands(planted):
    drawn, found = planted
    differing = found.tables["differences"].query("q_value < 0.01")
    assert ("VIS", "AUD") in pairs_of(differing)
    assert pairs_of(differing) <= pairs_of(drawn.truth.query("kind == 'grows with age'"))
    assert (differing["difference"] > 0).all()
    years = np.floor(drawn.covariates["age"])
    assert found.headline["groups"] == {"8-12": (years <= 12).sum(), "17-22": (years >= 17).sum()}
    assert found.headline["adjusted_for"] == ["sex", "mean_motion"]


def test_a_difference_that_motion_makes_is_adjusted_away():
    rng, group = np.random.default_rng(0), np.repeat(["child", "adult"], 40)
    motion = rng.uniform(0.3, 0.8, 80) + 0.35 * (group == "child")
    series = [rng.normal(size=(100, 4)) + moved * rng.normal(size=(100, 1)) for moved in motion]
    options = {"covariates": pd.DataFrame({"mean_fd": motion}), "group": group}
    assert (
        fit(series, list("AABB"), adjust="none", **options)["differences"]["q_value"] < 1e-4
    ).all()
    assert (fit(series, list("AABB"), **options)["differences"]["q_value"] > 0.05).all()


@pytest.mark.parametrize("lacking", [slice(None), slice(0, 75)], ids=["both runs", "one run"])
def test_regions_that_one_group_lacks_make_no_difference(lacking):
    rng, group = np.random.default_rng(0), np.repeat(["patient", "control"], [20, 80])
    runs = pd.MultiIndex.from_product([[1, 2], range(75)])
    series = [pd.DataFrame(draw(rng, 0.3, 150, 0.9), runs) for _ in group]
    whole = fit(series, list("AAABBB"), group=group)
    for table in series[:20]:
        table.iloc[lacking, [0, 1, 3]] = np.nan
    gapped = fit(series, list("AAABBB"), group=group)
    assert (gapped["differences"]["q_value"] > 0.05).all()
    overall = [tables["connectivity"]["correlation"][:2] for tables in (whole, gapped)]
    assert_allclose(*overall, atol=0.01)

    series[:20] = [table + rng.normal(size=table.shape) for table in series[:20]]
    assert (fit(series, list("AAABBB"), group=group)["differences"]["q_value"] < 1e-3).all()


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_order_scale_orientation_and_threads_change_nothing(seed):
    drawn = network_timeseries(10, regions_per_network=2, lengths=(30, 40), seed=seed)
    expected, rng = (
        fit(drawn.timeseries, drawn.networks)["connectivity"],
        np.random.default_rng(seed),
    )
    changed = {
        subject: (table.to_numpy() * rng.lognormal(0, 3, 10) + rng.normal(size=10)).T
        for subject, table in reversed(drawn.timeseries.items())
    }
    with genlace.compute_on(threads=3):
        assert_frame_equal(fit(changed, list(drawn.networks))["connectivity"], expected, atol=1e-3)


def test_columns_are_matched_by_name(small):
    expected = fit(small.timeseries, small.networks)["connectivity"]
    small.timeseries["sub-005"] = small.timeseries["sub-005"].iloc[:, ::-1]
    assert_frame_equal(fit(small.timeseries, small.networks[::-1])["connectivity"], expected)


def test_networks_may_list_their_regions(small):
    members = small.networks.groupby(small.networks).groups
    expected = fit(small.timeseries, small.networks)["connectivity"]
    assert_frame_equal(fit(small.timeseries, members)["connectivity"], expected)


def test_a_step_between_runs_is_no_connection():
    rng = np.random.default_rng(0)
    runs = lambda: {run: pd.DataFrame(rng.normal(10 * run, size=(40, 2))) for run in (1, 2)}  # noqa: E731
    table = fit([pd.concat(runs()) for _ in range(10)], ["A", "B"])["connectivity"]
    assert (table["correlation"].abs() < 0.15).all()


def test_unusable_regions_and_subjects_are_named(small):
    for table in small.timeseries.values():
        table["SM_1"] = 3.0
    small.timeseries["sub-001"]["VIS_1"] = np.nan
    small.timeseries["sub-002"].iloc[10:] = np.nan
    small.timeseries["sub-003"][["DMN_1", "DMN_2"]] = 0.0
    tables = fit(small.timeseries, small.networks.drop("AUD_2"), covariates=small.covariates[:-1])
    assert tables["features"].query("kind == 'measure' and not kept")["reason"].to_dict() == {
        0: "constant or missing in over 20% of subjects",
        7: "in no network",
    }
    assert tables["subjects"].query("not kept").set_index("subject")["reason"].to_dict() == {
        "sub-002": "under 20 complete time points",
        "sub-003": "no signal in DMN",
        "sub-012": "not in the covariates",
    }
    assert tables["connectivity"][["correlation", "p_value"]].notna().all(axis=None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="VIS_2"), "sub-004.*lacks the region 'VIS_2'"),
        (
            lambda table: table.to_numpy()[:, 1:],
            "sub-004.* 9 columns, but the labels list 10 regions",
        ),
        (lambda table: table.assign(SM_2=np.inf), "time point 1, region 'SM_2'.* infinite"),
        (lambda table: table.assign(SM_2="x"), "more than numbers"),
        (lambda table: table["SM_1"], "no table"),
    ],
)
def test_a_faulty_series_is_refused(small, spoil, message):
    small.timeseries["sub-004"] = spoil(small.timeseries["sub-004"])
    with pytest.raises(InputError, match=message):
        fit(small.timeseries, small.networks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": ["a"] * 9 + ["b"] * 3}, "a has 9, b has 3"),
        ({"group": list("ab") * 6, "site": list("xy") * 6}, "tell the groups apart"),
        ({"family": [1] * 9 + [2, 3, 4]}, "cannot be halved"),
        ({"group": list("ab")}, "group has 2 rows"),
        ({"networks": ["one"] * 10}, "1 networks"),
        ({"adjust": "age"}, "--group"),
        ({"splits": 3}, "--splits is 3"),
    ],
)
def test_a_design_that_cannot_work_is_refused(small, options, message):
    with pytest.raises(InputError, match=message):
        connectivity(small.timeseries, **{"networks": small.networks, **options})


def test_too_few_subjects_are_refused(small):
    with pytest.raises(InputError, match=r"Only 5 subjects.*at least 6"):
        connectivity(list(small.timeseries.values())[:5], small.networks)
