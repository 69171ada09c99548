"""Fig 2 of the latent-graph paper: null latent correlations, on Pearson's scale and their own."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

from genlace.numerics.latent import latent_matrix, null_spread
from genlace.simulate import paper_design
from validation.six_estimators import columns_of
from validation.study import save, study_options

N = 500
MARGINS = {"The paper's cut-offs": None, "MAF 2-50%": (0.02, 0.5)}
KINDS = ("SNP-SNP", "SNP-measure", "measure-measure")
LEVELS = stats.norm.cdf(np.linspace(-4, 4, 161))


def null_scores(maf, seed):
    """For each kind of pair, z as the paper reads it and z under the corrected spread."""
    values, ordinal = columns_of(paper_design("mixed", N, 200, seed=seed, maf=maf))
    values = np.random.default_rng(seed).permuted(values, axis=0)
    first, second = np.triu_indices(len(ordinal), k=1)
    spread = null_spread(values, ordinal)
    published, bounded = (
        latent_matrix(values, ordinal, bounded=bounded)[first, second] * np.sqrt(N)
        for bounded in (False, True)
    )
    return pd.DataFrame(
        {
            "kind": pd.Categorical.from_codes(2 - ordinal[first] - ordinal[second], KINDS),
            "As Pearson's": published,
            "Corrected": bounded / (spread[first] * spread[second]),
        }
    )


def main():
    options = study_options(__doc__, runs=50).parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    scores = {
        name: pd.concat(null_scores(maf, seed) for seed in seeds) for name, maf in MARGINS.items()
    }
    figure, axes = plt.subplots(2, 3, figsize=(9.5, 6.4), layout="constrained", sharex=True)
    rows = []
    for axis, (margins, kind) in zip(axes.flat, product(MARGINS, KINDS), strict=True):
        pairs = scores[margins][scores[margins].kind == kind].drop(columns="kind")
        for scale, z in pairs.items():
            axis.plot(stats.norm.ppf(LEVELS), z.quantile(LEVELS), label=scale)
            rejected = {f"p<{p}": np.mean(z.abs() > stats.norm.isf(p / 2)) for p in (0.05, 0.001)}
            row = {"margins": margins, "kind": kind, "scale": scale, "pairs": len(z)}
            rows.append(row | {"sd": z.std()} | rejected)
        axis.axline((0, 0), slope=1, color="0.4", linestyle="--", linewidth=1)
        axis.set(title=f"{kind}\n{margins}", ylim=(-9, 9))
    figure.supxlabel("Standard normal quantile")
    figure.supylabel("Quantile of z")
    axes[0, 0].legend(frameon=False)
    save("latent_null", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
