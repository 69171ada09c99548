"""Figures 1 to 4 of the distance CCA paper, and how well the default recovers the true features."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.simulate import factor_design, score
from validation.study import save, study_options

SCENARIOS = ("independent", "nonlinear", "linear")
METHODS = {
    "Plain linear CCA": genlace.LinearCCA(sparse=False, n_permutations=199),
    "Paper preset": genlace.DistanceCCA(preset="paper"),
    "Sparse linear CCA": genlace.LinearCCA(n_permutations=999),
    "Distance CCA": genlace.DistanceCCA(n_permutations=999, compare_linear=False),
}


def loaded(study):
    """Which columns of each table load on its factor."""
    names = study.extras.get("loaded", study.truth).iloc[:, 1]
    return [table.columns.isin(names) for table in (study.genotypes, study.brain)]


def measure(model, study):
    weights = np.abs([model.x_weights_[1], model.y_weights_[1]])
    true = np.array(loaded(study))
    leading = weights > np.sort(weights)[:, [-true[0].sum() - 1]]
    return {
        "training": model.components_["training_correlation"][0],
        "held out": model.components_["correlation"][0],
        "p <= 0.05": model.p_value_ <= 0.05,
        "true among the 20 largest": (leading & true).sum() / 2,
        "F1": score(model, study)["f1"].mean() if len(study.truth) else np.nan,
    }


def draw_factors(panel, study):
    """Figure 1, with each factor estimated by the mean of its columns."""
    tables = study.genotypes, study.brain
    x, y = (
        table.loc[:, true].mean(axis=1) for table, true in zip(tables, loaded(study), strict=True)
    )
    panel.plot(x, y, ".", color="0.3", ms=2)
    panel.set(xlabel="Factor of X", ylabel="Factor of Y")


def draw_weights(panel, name, model, study):
    weights, true = np.r_[model.x_weights_[1], model.y_weights_[1]], np.concatenate(loaded(study))
    panel.vlines(np.arange(true.size), 0, weights, np.where(true, "C1", "0.6"), linewidth=1)
    panel.axhline(0, color="black", linewidth=0.5)
    panel.set(xticks=[50, 150], xticklabels=["X", "Y"], ylim=(-0.45, 0.55), ylabel="Weight")
    panel.set_title(
        f"{name}: r = {model.correlation_:z.2f}, p = {model.p_value_:.1g}", size="medium"
    )


def main():
    options, rows = study_options(__doc__, runs=20).parse_args(), []
    figure, panels = plt.subplots(1 + len(METHODS), 3, figsize=(11, 9), layout="constrained")
    for column, scenario in zip(panels.T, SCENARIOS, strict=True):
        for run in range(options.runs):
            study = factor_design(scenario, seed=options.seed + run)
            if run == 0:
                draw_factors(column[0], study)
                column[0].set_title(scenario.capitalize(), weight="bold")
            for panel, (name, model) in zip(column[1:], METHODS.items(), strict=True):
                model.set_params(random_state=run).fit(study.genotypes, study.brain)
                rows.append({"scenario": scenario, "method": name, **measure(model, study)})
                if run == 0:
                    draw_weights(panel, name, model, study)
    figure.supxlabel("Orange features load on their side's factor", size="medium")
    table = pd.DataFrame(rows).groupby(["scenario", "method"], sort=False, as_index=False).mean()
    save("dcca_paper", table, figure)


if __name__ == "__main__":
    main()
