"""The graph on real cortical thickness from 20 sites, with simulated SNPs that differ by site."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from validation.study import SHARED_DATA, save, study_options

FOLDER = SHARED_DATA / "abide_freesurfer"
SNPS = 300
FST = 0.05
GLOBAL_SHARE = 0.05
REGION_SHARE = 0.08


def read_abide():
    sides = [genlace.read_table(FOLDER / f"{side}h.aparc_table_thickness.tsv") for side in "lr"]
    brain = pd.concat(sides, axis=1)
    return brain, genlace.read_table(FOLDER / "covariates.tsv").loc[brain.index, ["site", "age"]]


def site_genotypes(sites, rng):
    """Independent SNPs, each with its own frequency at each site (Balding and Nichols' model)."""
    codes, names = pd.factorize(sites)
    overall, weight = rng.uniform(0.15, 0.5, SNPS), (1 - FST) / FST
    local = rng.beta(overall * weight, (1 - overall) * weight, (len(names), SNPS))
    return pd.DataFrame(rng.binomial(2, local[codes]), index=sites.index).add_prefix("rs")


def shift(calls, share):
    """A SNP's effect, in standard deviations of the rest, if it explains this share of a trait."""
    return (calls - calls.mean()) / calls.std() * np.sqrt(share / (1 - share))


def one_run(brain, covariates, seed):
    rng = np.random.default_rng(seed)
    genotypes = site_genotypes(covariates["site"], rng)

    def fit(measures):
        graph = genlace.LatentGraph().fit(genotypes, measures, covariates, site="site")
        return graph, graph.edges_[graph.edges_["kind"] == "snp-brain"]

    graph, links = fit(brain)
    within = graph.edges_[graph.edges_["kind"] == "brain-brain"]
    regions = graph.nodes_["node"][graph.nodes_["kind"] == "measure"].to_numpy()
    mirrors = within["source"].str[2:] == within["target"].str[2:]
    naive = genlace.LatentGraph().fit(genotypes, brain).tests_["marginal_q_value"]
    outcomes = {
        "No effect: any SNP-brain link": len(links) > 0,
        "No effect: any global effect": (graph.global_["q_value"] <= 0.05).any(),
        "No effect, sites ignored: any marginal link": (naive <= 0.05).any(),
        "Mirror regions that are joined": mirrors.sum() / (regions.size / 2),
    }

    everywhere = shift(genotypes["rs0"], GLOBAL_SHARE) * brain[regions].mean(axis=1).std()
    effects = fit(brain.add(everywhere, axis=0))[0].global_.query("q_value <= 0.05")
    outcomes["Every region shifted: global effect found"] = (effects["snp"] == "rs0").any()

    region = rng.choice(regions)
    locally = shift(genotypes["rs0"], REGION_SHARE) * brain[region].std()
    links = fit(brain.assign(**{region: brain[region] + locally}))[1].query("source == 'rs0'")
    own, others = links[links["target"] == region], links[links["target"] != region]
    return outcomes | {
        "One region shifted: link found": (~own["conditional_only"]).any(),
        "One region shifted: any edge to another region": len(others) > 0,
        "One region shifted: such an edge not marked": (~others["conditional_only"]).any(),
    }


def main():
    options = study_options(__doc__, runs=20).parse_args()
    brain, covariates = read_abide()
    runs = [one_run(brain, covariates, options.seed + run) for run in range(options.runs)]
    table = pd.DataFrame(runs).mean().rename_axis("outcome").reset_index(name="share")
    figure, axes = plt.subplots(figsize=(7, 3), layout="constrained")
    axes.barh(table["outcome"][::-1], table["share"][::-1])
    axes.set(xlabel="Share of runs, or of mirror pairs", xlim=(0, 1))
    save("graph_abide", table.assign(runs=options.runs), figure)


if __name__ == "__main__":
    main()
