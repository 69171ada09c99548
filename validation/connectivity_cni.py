"""Connectivity between lobes in the resting scans of 200 children, and shuffled groups."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from validation.aal import lobes
from validation.study import SHARED_DATA, save, study_options

COHORT = SHARED_DATA / "cni_rest_aal"
COMPARISONS = {"age": {"group": "Age", "bands": "8-9,11-12"}, "diagnosis": {"group": "DX"}}


def mirror_lobes(findings):
    """For each method: how mirror pairs stand among all pairs."""
    pairs = findings.tables["connectivity"].query("group == 'all'")
    pairs = pairs.assign(mirror=pairs["network_a"].str[:-2] == pairs["network_b"].str[:-2])
    for method, rows in pairs.groupby("method", sort=False):
        means = rows.groupby("mirror")["correlation"].mean()
        ends = rows.melt(["correlation", "mirror"], ["network_a", "network_b"], value_name="lobe")
        best = ends.loc[ends.groupby("lobe")["correlation"].idxmax()]
        yield f"{method}: mean correlation of mirror lobes", means[True]
        yield f"{method}: mean correlation of other pairs", means[False]
        yield f"{method}: lobes whose strongest partner is their mirror", best["mirror"].sum()


def main():
    options = study_options(__doc__, runs=10).parse_args()
    series = genlace.read_timeseries(COHORT / "timeseries")
    covariates = genlace.read_table(COHORT / "phenotypic.csv")
    rows = []
    for name, groups in COMPARISONS.items():
        found = genlace.connectivity(series, lobes(), covariates, **groups)
        rows.append((f"differences by {name}", found.headline["differences"]))
    rows += mirror_lobes(found)

    rng, shuffles = np.random.default_rng(options.seed), []
    for run in range(options.runs):
        shuffled = covariates.assign(DX=rng.permutation(covariates["DX"]))
        fit = genlace.connectivity(
            series, lobes(), shuffled, group="DX", splits=2, random_state=run
        )
        shuffles.append(fit.tables["differences"])
    rows += [
        ("shuffles", options.runs),
        ("shuffles with any difference", sum(t["q_value"].min() <= 0.05 for t in shuffles)),
        ("shuffled tests with p < 0.05", (pd.concat(shuffles)["p_value"] < 0.05).mean()),
    ]
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
    for panel, method in zip(panels, ("linear", "distance"), strict=True):
        genlace.plot.connectivity(found, panel, method=method)
    save("connectivity_cni", pd.DataFrame(rows, columns=["measure", "value"]), figure)


if __name__ == "__main__":
    main()
