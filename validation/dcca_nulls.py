"""How often distance and linear CCA find a dependence between independent genes and brains."""

from dataclasses import replace
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.estimators.cca.analysis import Plan, analyse
from genlace.estimators.cca.groups import group_measures, group_snps
from genlace.prepare.cohort import prepare_cohort
from genlace.simulate import factor_design
from validation.study import SHARED_DATA, save, study_options

MEASURES, SNPS = 20, 60
GENES = np.arange(SNPS) // 6
PLAN = Plan(
    method="distance",
    n_components=1,
    n_permutations=499,
    test="held-out",
    alpha=0.05,
    compare_linear=True,
)
VARIANTS = {
    "default": PLAN,
    "refit": replace(PLAN, test="refit", n_permutations=39),
    "factors": replace(PLAN, exact=False, compare_linear=False),
    "ignoring the cause": replace(PLAN, compare_linear=False),
    "paper preset": replace(PLAN, preset="paper"),
}


def correlated(n, rng):
    return rng.standard_normal((n, MEASURES)) + 0.7 * rng.standard_normal((n, 1))


def independent_factors(rng, aware):
    study = factor_design("independent", 150, MEASURES, seed=rng)
    return prepare_cohort(study.genotypes, study.brain), None


def sites(rng, aware):
    """Three sites differ in allele frequencies, and in the brain's mean and spread."""
    site = np.repeat([0, 1, 2], [80, 50, 30])
    snps = rng.binomial(2, rng.uniform(0.1, 0.9, (3, SNPS))[site])
    brain = correlated(site.size, rng) * np.array([[1], [2], [0.6]])[site]
    brain += 0.5 * rng.standard_normal((3, MEASURES))[site]
    return prepare_cohort(snps, brain, site=site if aware else None), GENES


def tied_measures(rng, aware):
    """SNPs and age differ by site. Diagnoses, ratings and lesion loads follow site and age."""
    site = rng.permutation(np.repeat([0, 1], [120, 80]))
    age = rng.standard_normal(site.size) + site
    snps = rng.binomial(2, rng.uniform(0.1, 0.9, (2, SNPS))[site])
    liability = correlated(site.size, rng)[:, :6] + (1.5 * site + 0.5 * age - 1.5)[:, None]
    diagnoses, ratings, loads = np.split(liability, 3, axis=1)
    brain = np.c_[diagnoses > 0, np.digitize(ratings, [-1, 0, 1]), np.maximum(loads, 0) ** 2]
    # As a covariate the site makes no strata, so only the adjustment protects the test.
    return prepare_cohort(snps, brain, np.c_[site, age] if aware else None), GENES


def families(rng, aware):
    """Families of one to six share half of the brain's variance. Some hold identical twins."""
    sizes = rng.choice([1, 2, 3, 4, 6], 55)
    family = np.repeat(np.arange(sizes.size), sizes)
    parents = rng.random((sizes.size, 2, 2, SNPS)) < rng.uniform(0.2, 0.5, SNPS)
    passed = rng.integers(0, 2, (family.size, 2, GENES[-1] + 1))[..., GENES]
    snps = np.where(passed, parents[family, :, 0], parents[family, :, 1]).sum(axis=1)
    own = correlated(family.size, rng)
    twins = (np.cumsum(sizes) - 1)[(sizes > 1) & (rng.random(sizes.size) < 0.5)]
    snps[twins], own[twins] = snps[twins - 1], 0.8 * own[twins - 1] + 0.6 * own[twins]
    brain = own + correlated(sizes.size, rng)[family]
    return prepare_cohort(snps, brain, family=family + 1 if aware else None), GENES


@cache
def thousand_genomes(aware):
    """Prepared once, since ancestry and kinship do not depend on the measures."""
    genotypes = genlace.read_genotypes(SHARED_DATA / "kg_phase1" / "kg_phase1.bed")
    origin = genlace.read_table(SHARED_DATA / "kg_phase1" / "samples.tsv")["super_pop"]
    wider, calls = origin.eq("AFR").fillna(False).astype(bool), genotypes.to_frame()
    gaps = (calls[wider].mean() - calls[~wider].mean()).abs().to_numpy()
    telling = genotypes.select(snps=gaps > np.quantile(gaps, 0.95))
    brain = pd.DataFrame(correlated(len(calls), np.random.default_rng(0)), calls.index)
    cohort = prepare_cohort(telling, brain, pcs=None if aware else 0)
    return cohort, wider[cohort.brain.index].to_numpy()


def ancestry(rng, aware):
    """One site. The brain's SD is 1.3 times as large in one ancestry, which the SNPs mark."""
    cohort, wider = thousand_genomes(aware)
    values = correlated(wider.size, rng) * np.where(wider, 1.3, 1)[:, None]
    brain = pd.DataFrame(values, cohort.brain.index, cohort.brain.columns)
    chosen = np.sort(rng.choice(cohort.genotypes.shape[1], SNPS, replace=False))
    return replace(cohort, brain=brain, genotypes=cohort.genotypes.select(snps=chosen)), GENES


# Each with its share of --runs.
STUDIES = [
    *((scenario, "default", 1) for scenario in (independent_factors, sites, ancestry, families)),
    (tied_measures, "default", 1),
    (sites, "refit", 1),
    (families, "refit", 1),
    (sites, "factors", 0.2),
    *((scenario, "ignoring the cause", 0.06) for scenario in (sites, ancestry, families)),
    (independent_factors, "paper preset", 0.06),
]


def p_values(scenario, variant, seed):
    cohort, genes = scenario(np.random.default_rng(seed), variant != "ignoring the cause")
    labels = genes if genes is None else genes[: cohort.genotypes.shape[1]]
    groups = (
        group_snps(cohort.genotypes, labels, None, 0),
        group_measures(cohort.brain.columns, None),
    )
    headline = analyse(cohort, *groups, VARIANTS[variant], seed).headline
    return headline["p_value"], headline["linear_p_value"]


def main():
    options, rows = study_options(__doc__, runs=500).parse_args(), []
    figure, panel = plt.subplots(figsize=(5.5, 4), layout="constrained")
    for scenario, variant, share in STUDIES:
        seeds = range(options.seed, options.seed + max(1, round(share * options.runs)))
        found = np.array([p_values(scenario, variant, seed) for seed in seeds], dtype=float)
        name = scenario.__name__.replace("_", " ")
        rows.append(
            (name, variant, len(seeds), *np.where(found > 0, found <= 0.05, np.nan).mean(0))
        )
        print(*rows[-1], flush=True)
        if variant in ("default", "refit"):
            panel.ecdf(found[:, 0], label=f"{name}, {variant}")
    panel.axline((0, 0), slope=1, color="black", linewidth=1)
    panel.set(xlim=(0, 0.3), ylim=(0, 0.35), xlabel="Level", ylabel="True nulls rejected")
    panel.legend(frameon=False)
    columns = ["scenario", "variant", "runs", "distance", "linear"]
    save("dcca_nulls", pd.DataFrame(rows, columns=columns), figure)


if __name__ == "__main__":
    main()
