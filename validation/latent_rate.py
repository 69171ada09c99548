"""Corollary II.1 of the latent-graph paper: the largest error falls as sqrt(log p / n)."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from genlace.estimators.graph.pipeline import CORRELATIONS
from genlace.simulate import paper_design
from validation.six_estimators import columns_of
from validation.study import save, study_options

SUBJECTS, VARIABLES = (200, 800, 3200, 12800), (25, 100, 400)
DESIGNS = {
    "Discrete": ("discrete", None),
    "Mixed": ("mixed", None),
    "Mixed, MAF 2-50%": ("mixed", (0.02, 0.5)),
}
ESTIMATORS = {"Published": "unbounded", "Bounded": "latent", "Pearson": "pearson"}


def largest_errors(name, n, p, seed):
    kind, maf = DESIGNS[name]
    design = paper_design(kind, n, p, seed=seed, maf=maf)
    for estimator, correlation in ESTIMATORS.items():
        error = CORRELATIONS[correlation](*columns_of(design)) - design.correlation.to_numpy()
        yield {"design": name, "estimator": estimator, "n": n, "p": p, "error": np.abs(error).max()}


def draw(table):
    figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained", sharey=True)
    for axis, (name, rows) in zip(axes, table.groupby("design", sort=False), strict=True):
        for (estimator, own), mark in zip(
            rows.groupby("estimator", sort=False), "o+s", strict=True
        ):
            axis.loglog(own.rate, own.error, mark, fillstyle="none", label=estimator)
        ends = np.array([rows.rate.min(), rows.rate.max()])
        axis.plot(ends, 3 * ends, "--", color="0.4", linewidth=1, label="Slope 1")
        axis.set(title=name, xlabel="sqrt(log p / n)")
        axis.set_xticks(ticks := [0.02, 0.05, 0.1, 0.2], labels=ticks)
        axis.set_yticks(ticks := [0.05, 0.1, 0.2, 0.5, 1], labels=ticks)
        axis.minorticks_off()
    axes[0].set_ylabel("Largest error")
    axes[0].legend(frameon=False)
    return figure


def fit_line(rows):
    constants = rows.error / rows.rate
    slope = np.polyfit(np.log(rows.rate), np.log(rows.error), 1)[0]
    return pd.Series({"slope": slope, "least_c": constants.min(), "greatest_c": constants.max()})


def main():
    options = study_options(__doc__, runs=10).parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    errors = pd.DataFrame(
        row for job in product(DESIGNS, SUBJECTS, VARIABLES, seeds) for row in largest_errors(*job)
    )
    table = errors.groupby(["design", "estimator", "n", "p"], sort=False).mean().reset_index()
    table["rate"] = np.sqrt(np.log(table.p) / table.n)
    lines = table.groupby(["design", "estimator"], sort=False).apply(fit_line).reset_index()
    save("latent_rate", lines, draw(table))


if __name__ == "__main__":
    main()
