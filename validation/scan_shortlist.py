"""Choosing SNPs by a scan and then analysing the same subjects: wrongly, and rightly."""

from dataclasses import replace
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.estimators.graph import analysis
from validation.plain_cohorts import as_genotypes, as_table, unrelated_calls
from validation.study import save, standard_error, study_options

SUBJECTS, SNPS, MEASURES, KEPT = 300, 2_000, 10, 50


def graph_outcome(genotypes, brain, truth):
    """The share of links that are false, and the share of the truth that is found."""
    # A lower limit makes this small genome too large to hold, as a real one is.
    with patch.object(analysis, "SNPS", replace(analysis.SNPS, most=KEPT)):
        edges = genlace.LatentGraph(pcs=0).fit(genotypes, brain).edges_.query("kind == 'snp-brain'")
    links = set(zip(edges["source"], edges["target"], strict=True))
    power = len(links & truth) / len(truth) if truth else np.nan
    return len(links - truth) / max(len(links), 1), power


def dcca_outcome(genotypes, brain, truth):
    """Whether a dependence is claimed: falsely, or truly."""
    claimed = genlace.DistanceCCA(n_permutations=199, pcs=0).fit(genotypes, brain).p_value_ <= 0.05
    return (np.nan, float(claimed)) if truth else (float(claimed), np.nan)


def outcomes(genotypes, brain, truth):
    strength = genlace.scan(genotypes, brain, pcs=0).tables["best"]["neg_log10_p"]
    chosen = genotypes.select(snps=np.sort(strength.nlargest(KEPT).index))
    for command, outcome in (("graph", graph_outcome), ("dcca", dcca_outcome)):
        for given, snps in (("top SNPs", chosen), ("whole genome", genotypes)):
            yield f"{given} given to {command}", len(truth), *outcome(snps, brain, truth)


def main():
    options = study_options(__doc__, runs=100).parse_args()
    rows = []
    for planted in (0, 5):
        for run in range(options.runs // (2 if planted else 1)):
            rng = np.random.default_rng([options.seed, planted, run])
            calls = unrelated_calls(rng, SUBJECTS, SNPS)
            values = rng.standard_normal((SUBJECTS, MEASURES))
            values[:, :planted] += 0.6 * calls[:, :planted]
            genotypes, truth = as_genotypes(calls), {(f"rs{k}", f"m{k}") for k in range(planted)}
            rows += outcomes(genotypes, as_table(values, genotypes), truth)
    runs = pd.DataFrame(rows, columns=["route", "planted", "false", "power"])
    table = runs.groupby(["route", "planted"], as_index=False).agg(
        fdr=("false", "mean"), standard_error=("false", standard_error), power=("power", "mean")
    )
    figure, ax = plt.subplots(figsize=(5, 2))
    labels = table["route"] + ", " + table["planted"].astype(str) + " true links"
    ax.barh(labels, table["fdr"], xerr=table["standard_error"])
    ax.axvline(0.05, color="grey", ls=":")
    ax.set_xlabel("False discovery rate")
    save("scan_shortlist", table, figure)


if __name__ == "__main__":
    main()
