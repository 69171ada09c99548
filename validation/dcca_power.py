"""Power of distance CCA against linear, sparse and kernel CCA and corrected single-pair tests."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import genlace
from genlace.simulate import factor_design, gene_by_region, score
from validation.study import save, study_options

PERMUTATIONS = 199
# Each design with its effects, from too weak for any method to strong enough for some.
DESIGNS = {
    "linear factor": (
        lambda effect, seed: factor_design("linear", 200, 50, signal=effect, seed=seed),
        (0.25, 0.3, 0.35, 0.45),
    ),
    "cosine factor": (
        lambda effect, seed: factor_design("nonlinear", 200, 50, signal=effect, seed=seed),
        (0.7, 0.85, 1.0, 1.3),
    ),
    "heterozygotes in 2 of 20 genes": (
        lambda effect, seed: gene_by_region(
            200, 20, 50, n_snps=100, n_true_genes=2, effect=effect, nonlinear=True, seed=seed
        ),
        (0.12, 0.2, 0.28, 0.4),
    ),
}


def kernel_cca(x, y, rng, ridge=0.02, rank=40):
    """The permutation p-value of regularised CCA on Gaussian kernels of median width."""
    bases = []
    for side in (x, y):
        squares = pdist(stats.zscore(side), "sqeuclidean")
        kernel = np.exp(-squareform(squares) / (2 * np.median(squares)))
        kernel -= kernel.mean(axis=0)
        sizes, axes = np.linalg.eigh(kernel - kernel.mean(axis=1, keepdims=True))
        bases.append(axes[:, -rank:] * (sizes / (sizes + ridge * len(side)))[-rank:])
    orders = [np.arange(len(x)), *(rng.permutation(len(x)) for _ in range(PERMUTATIONS))]
    first = np.linalg.svdvals(bases[0].T @ bases[1][orders])[:, 0]
    return np.mean(first >= first[0])


def bonferroni(p_values):
    return min(1.0, np.nanmin(p_values) * p_values.size)


def compare(study, seed):
    """Each method's p-value, and the share of false features where distance CCA claims any."""
    x, y = study.genotypes, study.brain.to_numpy()
    x = (x if isinstance(x, pd.DataFrame) else x.to_frame()).to_numpy(dtype=float)
    fit = partial(fitted, study, random_state=seed)
    model = fit(genlace.DistanceCCA(n_permutations=999))
    refit = genlace.DistanceCCA(test="refit", n_permutations=99, compare_linear=False)
    p_values = {
        "distance CCA": model.p_value_,
        "distance CCA, refit": fit(refit).p_value_,
        "sparse linear CCA": model.findings_.headline["linear_p_value"],
        "plain linear CCA": fit(genlace.LinearCCA(sparse=False, n_permutations=999)).p_value_,
        "kernel CCA": kernel_cca(x, y, np.random.default_rng(seed)),
        "distance pairs": bonferroni(genlace.distance_test(x, y).p_value),
        "Pearson pairs": bonferroni(stats.pearsonr(x[:, :, None], y[:, None]).pvalue),
    }
    counts = score(model, study).sum()
    false = counts["false"] / counts["reported"] if counts["reported"] else np.nan
    found = {name: p <= 0.05 for name, p in p_values.items()}
    return {**found, "false features": false}


def fitted(study, model, **options):
    return model.set_params(**options).fit(study.genotypes, study.brain, x_groups=study.genes)


def main():
    options = study_options(__doc__, runs=25).parse_args()
    rows = [
        {"design": name, "effect": effect, **compare(draw(effect, seed), seed)}
        for name, (draw, effects) in DESIGNS.items()
        for effect in effects
        for seed in range(options.seed, options.seed + options.runs)
    ]
    table = pd.DataFrame(rows).groupby(["design", "effect"], sort=False, as_index=False).mean()

    figure, panels = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
    for panel, (name, curves) in zip(panels, table.groupby("design", sort=False), strict=True):
        for method in curves.columns.drop(["design", "effect", "false features"]):
            width = 2.5 if method.startswith("distance CCA") else 1
            panel.plot(curves["effect"], curves[method], "o-", lw=width, ms=3, label=method)
        panel.set(title=name.capitalize(), xlabel="Effect")
    panels[0].set(ylabel="Power at 0.05")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    save("dcca_power", table, figure)


if __name__ == "__main__":
    main()
