"""How often each statistic of the scan calls a true null, far into the tail."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from genlace.estimators.scan.plan import ScanPlan
from genlace.estimators.scan.statistics import STATISTICS
from genlace.estimators.scan.tables import pairs_of
from genlace.prepare.cohort import prepare_cohort
from validation.plain_cohorts import as_genotypes, as_table
from validation.study import save, study_options

SUBJECTS, SNPS, EACH = 500, 42_000, 50
LEVELS = (1e-3, 1e-4, 1e-5, 1e-6)
RARE = 0.02


def skewed_measures(rng, shape):
    return {
        "lognormal": rng.lognormal(size=shape),
        "exponential": rng.exponential(size=shape),
        "heavy-tailed": rng.standard_t(3, shape),
        "mostly zero": rng.exponential(size=shape) * (rng.random(shape) < 0.2),
        "5% cases": rng.random(shape) < 0.05,
    }


def null_cohort(rng):
    """Minor allele frequencies are log-uniform from 1% to 50%."""
    frequencies = np.exp(rng.uniform(np.log(0.01), np.log(0.5), SNPS)).astype(np.float32)
    draws = (rng.random((SUBJECTS, SNPS), np.float32) < frequencies for _ in range(2))
    genotypes = as_genotypes(sum(draw.astype(np.float32) for draw in draws))
    measures = skewed_measures(rng, (SUBJECTS, EACH))
    covariates = np.column_stack([rng.uniform(8, 80, SUBJECTS), rng.integers(0, 2, SUBJECTS)])
    tables = np.hstack(list(measures.values())), covariates
    tables = [as_table(values, genotypes) for values in tables]
    cohort = prepare_cohort(genotypes, *tables, pcs=0, screen_snps=False)
    return cohort, frequencies, np.repeat(list(measures), EACH)


def count_small_p_values(cohort, frequencies, kinds, statistic):
    plan = ScanPlan.of(cohort, statistic, 0.05, keep_all=False)
    blocks = list(plan.run())
    strong, tested = pairs_of(blocks, "strong"), sum(block["tested"] for block in blocks)
    rare = (frequencies[pairs_of(blocks, "best")["snp"]] < RARE).mean()
    parts = {"all": (strong, tested.sum())}
    parts["frequency under 2%"] = strong[frequencies[strong["snp"]] < RARE], rare * tested.sum()
    for kind in dict.fromkeys(kinds):
        parts[kind] = strong[kinds[strong["measure"]] == kind], tested[kinds == kind].sum()
    for part, (pairs, tests) in parts.items():
        for level in LEVELS:
            yield statistic, part, level, tests, (pairs["neg_log10_p"] > -np.log10(level)).sum()


def main():
    options = study_options(__doc__, runs=10).parse_args()
    rows = []
    for run in range(options.runs):
        data = null_cohort(np.random.default_rng(options.seed + run))
        for statistic in STATISTICS:
            rows += count_small_p_values(*data, statistic)
    table = pd.DataFrame(rows, columns=["statistic", "part", "level", "tests", "found"])
    table = table.groupby(["statistic", "part", "level"], sort=False).sum().reset_index()
    table["ratio"] = table["found"] / (table["tests"] * table["level"])
    table["standard_error"] = np.sqrt(table["found"]) / (table["tests"] * table["level"])

    figure, axes = plt.subplots(1, 3, figsize=(10, 3), sharey=True)
    for ax, statistic in zip(axes, STATISTICS, strict=True):
        for part, own in table[table["statistic"] == statistic].groupby("part", sort=False):
            bold = {"color": "black", "lw": 2.5, "zorder": 3} if part == "all" else {"lw": 1}
            ax.plot(-np.log10(own["level"]), own["ratio"], label=part, **bold)
        ax.axhline(1, color="grey", ls=":")
        ax.set(title=statistic, xlabel="-log10 of the level", xticks=[3, 4, 5, 6], ylim=(0, 2))
    axes[0].set_ylabel("False positives over those due")
    axes[-1].legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    save("scan_tails", table, figure)


if __name__ == "__main__":
    main()
