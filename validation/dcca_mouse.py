"""Whether distance CCA finds known loci with their traits, in 1,940 related mice."""

import matplotlib.pyplot as plt
import pandas as pd

import genlace
from validation.study import SHARED_DATA, save, study_options

COHORT = SHARED_DATA / "mouse_hs1940"
# The best SNP of each trait, from the literature's loci Alpl, the MHC and Apoa2.
KNOWN = {"ALP": "rs4224852", "CD8": "rs3665150", "HDL": "rs13476237"}


def main():
    options = study_options(__doc__, runs=3).parse_args()
    genotypes = genlace.read_genotypes(COHORT / "mouse_hs1940.bed")
    placed = genotypes.select(snps=genotypes.variants["position"].to_numpy() > 0)
    traits, covariates = (
        genlace.read_table(COHORT / f"{n}.tsv") for n in ("phenotypes", "covariates")
    )
    rows = []
    for seed in range(options.seed, options.seed + options.runs):
        model = genlace.DistanceCCA(4, compare_linear=False, random_state=seed)
        model.fit(placed, traits, covariates=covariates, adjust="sex", family="family")
        windows = model.findings_.tables["members"].set_index("member")["feature"]
        for trait, snp in KNOWN.items():
            number = model.y_weights_.loc[trait].idxmax()
            x, y = model.x_weights_[number], model.y_weights_[number]
            component = model.components_.set_index("component").loc[number]
            rows.append(
                {
                    "trait": trait,
                    "component": number,
                    **component[["correlation", "p_value", "n_genetic", "n_brain"]],
                    "trait's weight": y[trait],
                    "known window": windows[snp],
                    "its rank": x.rank(ascending=False, method="max")[windows[snp]],
                    "its stability": model.x_stability_.loc[windows[snp], number],
                }
            )
    figure, panels = plt.subplots(4, 2, figsize=(9, 9), layout="constrained")
    for number, row in enumerate(panels, 1):
        for panel, side in zip(row, ("genetic", "brain"), strict=True):
            genlace.plot.weights(model, panel, side=side, component=number, most=12)
    save("dcca_mouse", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
