"""Fig 3 of the latent-graph paper, and the AUC and Frobenius error against n and p."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from genlace.parallel import map_blocks
from validation.six_estimators import ESTIMATORS, FALSE_RATES, PARTIAL, score_estimators
from validation.study import save, standard_error, study_options

DESIGNS = ("discrete", "mixed")
SUBJECTS, VARIABLES = (100, 200, 400, 800, 1600), (50, 100, 200, 500)
FIXED_N, FIXED_P = 200, 50
SETTING = ["design", "n", "p"]


def summarise(scores):
    """Means, with each estimator's gain over the paper's baseline on the same data sets."""
    baseline = np.where(scores.estimator.str.contains("-"), "P-gLASSO", "Pearson")
    keys = [*SETTING, "seed", "estimator"]
    theirs = scores[keys].assign(estimator=baseline).merge(scores, how="left").partial_auc
    groups = scores.assign(gain=scores.partial_auc - theirs).groupby(
        [*SETTING, "estimator"], sort=False
    )
    return groups.agg(
        runs=("seed", "size"),
        auc=("auc", "mean"),
        auc_error=("auc", standard_error),
        partial_auc=("partial_auc", "mean"),
        partial_error=("partial_auc", standard_error),
        gain=("gain", "mean"),
        gain_error=("gain", standard_error),
        frobenius=("error", "median"),
    ).reset_index()


def style(name):
    line = ":" if "," in name else "--" if name.startswith("P") else "-"
    return {"label": name, "color": f"C{ESTIMATORS.index(name)}", "linestyle": line}


def panels(rows, columns):
    return plt.subplots(rows, columns, figsize=(3.6 * columns, 3.1 * rows), layout="constrained")


def add_legend(figure):
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=5, frameon=False)
    return figure


def draw_curves(scores):
    figure, axes = panels(2, 2)
    for axis, (p, design) in zip(axes.flat, product((50, 500), DESIGNS), strict=True):
        chosen = scores[(scores.design == design) & (scores.p == p) & (scores.n == FIXED_N)]
        for name, rows in chosen.groupby("estimator", sort=False):
            axis.plot(FALSE_RATES, np.mean(rows.curve.tolist(), axis=0), **style(name))
        axis.set(title=f"{design.capitalize()}, p = {p}", ylim=(0, 1))
        axis.set(xlabel="False positive rate", ylabel="True positive rate")
        axis.set_xlim(0, 1 if p == FIXED_P else PARTIAL)
    return add_legend(figure)


def draw_growth(table):
    figure, axes = panels(2, 4)
    sweeps = {"n": table[table.p == FIXED_P], "p": table[table.n == FIXED_N]}
    held = {"n": f"p = {FIXED_P}", "p": f"n = {FIXED_N}"}
    for (area, error), (size, design) in zip(axes.T, product(sweeps, DESIGNS), strict=True):
        chosen = sweeps[size][sweeps[size].design == design].sort_values(size, kind="stable")
        for name, rows in chosen.groupby("estimator", sort=False):
            area.plot(rows[size], rows.partial_auc, marker=".", **style(name))
            error.plot(rows[size], rows.frobenius, marker=".", **style(name))
        area.set(title=f"{design.capitalize()}, {held[size]}", ylabel="Partial AUC", ylim=(0, 1))
        error.set(ylabel="Relative Frobenius error", ylim=(0, 1.5))
        for axis in (area, error):
            axis.set(xscale="log", xlabel=size)
            axis.set_xticks(ticks := chosen[size].unique(), labels=ticks)
            axis.minorticks_off()
    return add_legend(figure)


def main():
    options = study_options(__doc__, runs=50).parse_args()
    sizes = [(n, FIXED_P) for n in SUBJECTS] + [(FIXED_N, p) for p in VARIABLES[1:]]

    def score(job):
        return score_estimators(*job, whole_curve=job[1:3] == (FIXED_N, FIXED_P))

    # Larger graphs vary less, and only the paper's own small setting needs all the runs.
    jobs = [
        (design, *size, options.seed + run)
        for design, size in product(DESIGNS, sizes)
        for run in range(options.runs if size == (FIXED_N, FIXED_P) else max(options.runs // 7, 2))
    ]
    scores = pd.concat(map_blocks(score, jobs), ignore_index=True)
    table = summarise(scores)
    save("latent_roc", table.query("n == @FIXED_N and p in (50, 500)"), draw_curves(scores))
    save("latent_roc_growth", table, draw_growth(table))


if __name__ == "__main__":
    main()
