"""False discovery proportion and power, averaged over the replicates of a graph study."""

import matplotlib.pyplot as plt
import pandas as pd

from validation.study import standard_error


def summarise(scores, by):
    """From one row of ``simulate.score`` for each replicate, with the columns in ``by``."""
    groups = pd.concat(scores).reset_index().groupby([*by, "kind"], sort=False)
    return groups.agg(
        runs=("power", "size"),
        fdp=("false_discovery_proportion", "mean"),
        fdp_error=("false_discovery_proportion", standard_error),
        power=("power", "mean"),
        f1=("f1", "mean"),
    ).reset_index()


def draw(table, series):
    """Each scenario's false discovery proportion and power, with a colour for each ``series``."""
    scenarios = list(dict.fromkeys(table["scenario"]))
    figure, (false, found) = plt.subplots(
        1, 2, figsize=(9, 1.2 + 0.4 * len(scenarios)), sharey=True, layout="constrained"
    )
    groups = table.groupby(series, sort=False)
    for place, (name, rows) in enumerate(groups):
        y = rows["scenario"].map(scenarios.index) + 0.6 * ((place + 0.5) / len(groups) - 0.5)
        false.errorbar(rows["fdp"], y, xerr=2 * rows["fdp_error"], fmt="o", ms=4, label=name)
        found.plot(rows["power"], y, "o", ms=4)
    false.axvline(0.05, color="0.4", linestyle="--", linewidth=1)
    false.set(xlabel="False discovery proportion", yticks=range(len(scenarios)), xlim=(0, None))
    false.set_yticklabels(scenarios)
    false.invert_yaxis()
    found.set(xlabel="Power", xlim=(0, 1.02))
    figure.legend(loc="outside upper center", ncols=len(groups), frameon=False)
    return figure
