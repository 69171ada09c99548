"""How often the graph reports a SNP-brain link once the brain table's IDs are shuffled."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.simulate import paper_design
from validation.study import SHARED_DATA, save, study_options

FILES = {
    "bxd_brain": ("bxd.bed", "brain.tsv"),
    "mouse_hs1940": ("mouse_hs1940.bed", "phenotypes.tsv"),
}
PAPER = "Mixed design, n = 855"


def cohort_of(name, seed):
    if name == PAPER:
        cohort = paper_design("mixed", 855, seed=seed)
        return cohort.genotypes, cohort.brain
    genotypes, brain = (SHARED_DATA / name / file for file in FILES[name])
    return genlace.read_genotypes(genotypes), genlace.read_table(brain)


def shuffled_run(name, seed):
    genotypes, brain = cohort_of(name, seed)
    brain = brain.set_axis(np.random.default_rng(seed).permutation(brain.index))
    numbers = genlace.LatentGraph().fit(genotypes, brain).findings_.headline
    kinds = {"direct": "snp_brain_edges", "marginal": "marginal_links", "global": "global_loci"}
    return {"cohort": name, "runs": 1} | {
        kind: int(numbers[key] > 0) for kind, key in kinds.items()
    }


def main():
    options = study_options(__doc__, runs=20).parse_args()
    names = [PAPER, *(FILES if SHARED_DATA.is_dir() else ())]
    runs = [shuffled_run(name, options.seed + run) for name in names for run in range(options.runs)]
    table = pd.DataFrame(runs).groupby("cohort", sort=False).sum()
    figure, axes = plt.subplots(figsize=(6, 2.8), layout="constrained")
    table.drop(columns="runs").plot.barh(ax=axes)
    axes.axvline(0.05 * options.runs, color="0.4", linestyle="--", linewidth=1)
    axes.set(xlabel=f"Runs of {options.runs} with any link", ylabel="", xlim=(0, options.runs))
    save("graph_permuted", table.reset_index(), figure)


if __name__ == "__main__":
    main()
