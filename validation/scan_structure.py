"""False positives of the scan under real ancestry and real families, with default options."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.association.null_model import NullModel
from genlace.association.summaries import inflation_factor, qq_points
from genlace.prepare.cohort import prepare_cohort
from validation.polygenic import polygenic_null_traits
from validation.study import SHARED_DATA, save, standard_error, study_options

LEVEL = 1e-3


def unadjusted_tests(genotypes, traits):
    cohort = prepare_cohort(genotypes, traits, pcs=0)
    model = NullModel.fit(replace(cohort, relatives=None), cohort.brain.to_numpy())
    strengths = model.test(cohort.genotypes.read()).neg_log10_p
    return pd.DataFrame(strengths).melt(var_name="measure", value_name="neg_log10_p")


def main():
    options = study_options(__doc__, runs=60).parse_args()
    rows, (figure, axes) = [], plt.subplots(1, 2, figsize=(8, 3.4))
    for ax, name in zip(axes, ("kg_phase1", "mouse_hs1940"), strict=True):
        genotypes = genlace.read_genotypes(SHARED_DATA / name / f"{name}.bed")
        traits, null = polygenic_null_traits(genotypes, options.runs, options.seed)
        genotypes = genotypes.select(snps=null)
        methods = {"no adjustment": unadjusted_tests(genotypes, traits)}
        for statistic in ("latent", "distance", "linear"):
            found = genlace.scan(genotypes, traits, statistic=statistic, summary_statistics=True)
            methods[statistic] = found.tables["tests"]
        for method, tests in methods.items():
            strengths = tests["neg_log10_p"]
            ratios = (strengths > -np.log10(LEVEL)).groupby(tests["measure"]).mean() / LEVEL
            inflation = inflation_factor(strengths.to_numpy())
            rows.append((name, method, ratios.mean(), standard_error(ratios), inflation))
            ax.plot("expected", "observed", data=qq_points(strengths.to_numpy()), label=method)
        ax.axline((0, 0), slope=1, color="grey", ls=":")
        ax.set(title=name, xlabel="Expected -log10 p", ylim=(0, 8))
    axes[0].set_ylabel("Observed -log10 p")
    axes[0].legend(frameon=False)
    columns = ["cohort", "method", "ratio", "standard_error", "inflation_factor"]
    save("scan_structure", pd.DataFrame(rows, columns=columns), figure)


if __name__ == "__main__":
    main()
