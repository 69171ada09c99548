"""False positives where sites differ in ancestry, and in the whole distribution of a measure."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.estimators.scan.statistics import STATISTICS
from validation.plain_cohorts import as_genotypes, as_table
from validation.study import save, standard_error, study_options

SNPS, EACH, LEVEL = 2_000, 4, 1e-3
SECOND_ANCESTRY = np.array([0.1, 0.3, 0.6, 0.9])
MEANS, SPREADS = np.array([0, 0.5, -0.5, 1]), np.array([0.7, 1, 1.2, 1.5])


def confounded_cohort(rng, subjects):
    """No SNP acts on any measure. Ancestry is left for the scan to find."""
    site, shape = rng.integers(0, 4, subjects), (subjects, EACH)
    second = (rng.random(subjects) < SECOND_ANCESTRY[site]).astype(int)
    frequencies = np.clip(rng.uniform(0.15, 0.85, SNPS) + rng.normal(0, 0.1, (2, SNPS)), 0.02, 0.98)
    genotypes = as_genotypes(rng.binomial(2, frequencies[second]).astype("f4"), chromosomes=22)
    hidden = rng.standard_normal(shape) * (SPREADS[site] * (1 + 0.3 * second))[:, None]
    hidden += (MEANS[site] + second - 0.7)[:, None]
    skewed = np.where(site[:, None] == 3, rng.exponential(size=shape) - 1, rng.normal(size=shape))
    measures = {
        "continuous": hidden,
        "skewed at one site": skewed,
        "rating": np.digitize(hidden, [-0.5, 0.5, 1.5]),
        "diagnosis": hidden > 1.5,
        "mostly zero": np.maximum(hidden - 0.5, 0) ** 2,
    }
    brain = as_table(np.hstack(list(measures.values())), genotypes)
    return genotypes, brain, site, pd.Series(np.repeat(list(measures), EACH), brain.columns)


def main():
    options, rows = study_options(__doc__, runs=10).parse_args(), []
    for subjects in (500, 5_000):
        for run in range(options.runs):
            rng = np.random.default_rng([options.seed, subjects, run])
            genotypes, brain, site, kinds = confounded_cohort(rng, subjects)
            for statistic in STATISTICS:
                choices = {"site": site, "statistic": statistic, "summary_statistics": True}
                tests = genlace.scan(genotypes, brain, **choices).tables["tests"]
                rates = (tests["p_value"] < LEVEL).groupby(tests["measure"].map(kinds)).mean()
                rows += [(subjects, statistic, kind, rate / LEVEL) for kind, rate in rates.items()]
    runs = pd.DataFrame(rows, columns=["subjects", "statistic", "measure", "ratio"])
    table = runs.groupby(["subjects", "statistic", "measure"], as_index=False).agg(
        ratio=("ratio", "mean"), standard_error=("ratio", standard_error)
    )
    figure, axes = plt.subplots(1, 2, figsize=(9, 2.8), sharex=True, sharey=True)
    for ax, (subjects, part) in zip(axes, table.groupby("subjects"), strict=True):
        for statistic, own in part.groupby("statistic"):
            bars = {"xerr": own["standard_error"], "fmt": "o", "label": statistic}
            ax.errorbar(own["ratio"], own["measure"], **bars)
        ax.axvline(1, color="grey", ls=":")
        ax.set(title=f"{subjects:,} subjects", xlabel="False positives over those due")
    axes[-1].legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    save("scan_shapes", table, figure)


if __name__ == "__main__":
    main()
