"""Error rates and power of connectivity on simulated time series."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import butter, sosfiltfilt

import genlace
from genlace.simulate.timeseries import autoregressive, network_timeseries
from validation.study import save, study_options

NETWORKS = np.repeat(["A", "B"], 3)
_BAND = butter(5, [0.01, 0.1], "bandpass", fs=0.5, output="sos")


def denoised(series, rng, n_confounds):
    """Band-pass a run with TR 2 s, regress out slow confounds, and censor a tenth of it."""
    joined = np.column_stack([series, autoregressive((len(series), n_confounds), 0.95, rng)])
    series, confounds = np.split(sosfiltfilt(_BAND, joined, axis=0), [series.shape[1]], axis=1)
    series = series - confounds @ np.linalg.lstsq(confounds, series)[0]
    series[rng.random(len(series)) < 0.1] = np.nan
    return series


def draw(rng, autocorrelation, length, coupling=0.0):
    """Two networks of three regions, whose signals correlate by ``coupling``."""
    noise = autoregressive((length, 8), autocorrelation, rng)
    noise[:, 1] = coupling * noise[:, 0] + np.sqrt(1 - coupling**2) * noise[:, 1]
    return np.repeat(noise[:, :2], 3, axis=1) + noise[:, 2:]


def autocorrelated(rng):
    return {
        "timeseries": [draw(rng, rng.uniform(0.5, 0.95), rng.integers(80, 121)) for _ in range(30)]
    }


def six_subjects(rng):
    return {"timeseries": [draw(rng, 0.9, 100) for _ in range(6)]}


def after_denoising(rng):
    return {"timeseries": [denoised(draw(rng, 0.5, 150), rng, 24) for _ in range(40)]}


def twins(rng):
    """Twins share all but a little of their series."""
    shared = [draw(rng, 0.8, 60) for _ in range(15)]
    series = [one + 0.3 * draw(rng, 0.8, 60) for one in shared for _ in range(2)]
    return {"timeseries": series, "family": np.repeat(np.arange(1, 16), 2)}


def unequal_groups(rng):
    """The groups are equally connected. The small one has shorter runs, and varies more."""
    series = [draw(rng, 0.6, 80, rng.uniform(0.2, 0.6)) for _ in range(10)]
    series += [draw(rng, 0.6, 120, rng.uniform(0.3, 0.5)) for _ in range(30)]
    return {"timeseries": series, "group": np.repeat(["few", "many"], [10, 30])}


def moving_children(rng):
    """Motion adds a signal that all regions share, and children move more."""
    group = np.repeat(["child", "adult"], 20)
    motion = rng.uniform(0.3, 0.8, 40) + 0.3 * (group == "child")
    series = [draw(rng, 0.6, 80) + moved * autoregressive((80, 1), 0.6, rng) for moved in motion]
    return {"timeseries": series, "group": group, "covariates": motion}


def missing_regions(rng):
    """The groups are equally connected. Most patients lack a region of each network."""
    group = np.repeat(["patient", "control"], [12, 48])
    series = [draw(rng, 0.6, 100, rng.uniform(0.7, 0.9)) for _ in group]
    for run in series[:11]:
        run[:, [0, rng.integers(3, 6)]] = np.nan
    return {"timeseries": series, "group": group}


# Each with its share of --runs.
NULLS = {
    autocorrelated: 1,
    six_subjects: 0.4,
    after_denoising: 0.4,
    twins: 0.4,
    unequal_groups: 1,
    moving_children: 0.4,
    missing_regions: 0.4,
}


def null_rates(scenario, runs, seed):
    tables = []
    for run in range(runs):
        inputs = scenario(np.random.default_rng([seed, run]))
        found = genlace.connectivity(networks=NETWORKS, random_state=run, **inputs).tables
        tables.append(found.get("differences", found["connectivity"]))
    tests = pd.concat(tables)
    tests["covers"] = (tests["ci_low"] <= 0) & (tests["ci_high"] >= 0)
    rates = tests.groupby("method", sort=False).agg(
        below_05=("p_value", lambda p: (p < 0.05).mean()),
        below_01=("p_value", lambda p: (p < 0.01).mean()),
        interval_holds_0=("covers", "mean"),
    )
    return rates.reset_index().assign(scenario=scenario.__name__.replace("_", " "), runs=runs)


def power(runs, seed):
    rows = []
    for effect in (0.1, 0.2, 0.3, 0.4, 0.5):
        for run in range(runs):
            drawn = network_timeseries(40, effect=effect, seed=seed + run)
            networks = drawn.networks[drawn.networks != "AUD"]
            table = genlace.connectivity(drawn.timeseries, networks).tables["connectivity"]
            rows.append(table.query("group == 'all'").merge(drawn.truth))
    found = pd.concat(rows).assign(power=lambda table: table["q_value"] <= 0.05)
    return found.groupby(["kind", "method", "effect"], as_index=False)["power"].mean()


def main():
    parser = study_options(__doc__.splitlines()[0], runs=500)
    parser.add_argument("--power-runs", type=int, default=20, help="replicates for each effect")
    options = parser.parse_args()
    rates = pd.concat(
        [
            null_rates(scenario, round(share * options.runs), options.seed)
            for scenario, share in NULLS.items()
        ]
    )
    curves = power(options.power_runs, options.seed)

    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    rates.pivot_table("below_05", "scenario", "method", sort=False).plot.barh(ax=left, ylabel="")
    left.axvline(0.05, color="black", linewidth=1)
    left.set(xlabel="True nulls with p < 0.05", xlim=(0, 0.1))
    for (kind, method), curve in curves.groupby(["kind", "method"]):
        colour, line = "C0" if method == "linear" else "C1", "-" if kind == "linear" else "--"
        right.plot(
            curve["effect"], curve["power"], line, color=colour, label=f"{kind} link, {method} CCA"
        )
    right.set(xlabel="Strength of the planted link", ylabel="Power at FDR 0.05")
    right.legend(fontsize="small")
    save("connectivity", rates[["scenario", *rates.columns.drop("scenario")]], figure)
    print(curves.pivot_table("power", ["kind", "method"], "effect").to_string())


if __name__ == "__main__":
    main()
