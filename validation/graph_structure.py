"""False positives of the graph under ancestry and kinship, on real genotypes with null traits."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from validation.polygenic import polygenic_null_traits
from validation.study import SHARED_DATA, save, standard_error, study_options

COHORTS = ("kg_phase1", "mouse_hs1940")
TESTS = {"direct": "p_value", "marginal": "marginal_p_value"}
TRAITS = 40
LEVEL = 0.001


def describe_snp_links(graph):
    links = graph.edges_[graph.edges_["kind"] == "snp-snp"]
    other_end = links["target"].map(graph.nodes_.set_index("node")["chromosome"])
    between = (links["chromosome"] != other_end).sum()
    return f"{between} of {len(links)} SNP-SNP links join two chromosomes"


def null_tests(cohort, seed):
    """Each trait's false positives on the even chromosomes, as a multiple of what is due."""
    genotypes = genlace.read_genotypes(next((SHARED_DATA / cohort).glob("*.bed")))
    traits, null = polygenic_null_traits(genotypes, TRAITS, seed)
    graph = genlace.LatentGraph().fit(genotypes, traits)
    print(f"{cohort}, seed {seed}: {describe_snp_links(graph)}", flush=True)
    tests = graph.tests_[graph.tests_["snp"].isin(genotypes.variants["id"][null])]
    below = (tests[list(TESTS.values())] < LEVEL).set_axis(list(TESTS), axis=1)
    multiples = below.groupby(tests["measure"]).mean() / LEVEL
    return multiples.melt(var_name="test", value_name="multiple").assign(cohort=cohort)


def draw(table):
    figure, axes = plt.subplots(figsize=(6, 2.5), layout="constrained")
    labels = table["cohort"] + ", " + table["test"]
    axes.errorbar(table["multiple"], labels, xerr=2 * table["error"], fmt="o")
    axes.axvline(1, color="0.4", linestyle="--", linewidth=1)
    axes.set(xlabel=f"Tests with p < {LEVEL}, as a multiple of what is due", xlim=(0, None))
    axes.set_ylim(len(table) - 0.5, -0.5)
    return figure


def main():
    options = study_options(__doc__, runs=5).parse_args()
    seeds = options.seed + np.arange(options.runs)
    rates = pd.concat(null_tests(cohort, seed) for cohort in COHORTS for seed in seeds)
    table = rates.groupby(["cohort", "test"], as_index=False)["multiple"].agg(
        traits="size", multiple="mean", error=standard_error
    )
    save("graph_structure", table, draw(table))


if __name__ == "__main__":
    main()
