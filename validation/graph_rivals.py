"""SNP-brain links of the default test, beside the paper's pipeline and two usual baselines."""

from dataclasses import replace

import genlace
from genlace.simulate import paper_design, score
from validation.scoring import draw, summarise
from validation.study import save, study_options

SIZES = (200, 855, 3000)
METHODS = {
    "Default": {},
    "Paper preset": {"preset": "paper"},
    "Pearson graphical lasso": {"correlation": "pearson"},
}


def one_pair_at_a_time(graph):
    """The marginal tests that pass the same false discovery rate, as if they were the edges."""
    hits = graph.tests_[graph.tests_["marginal_q_value"] <= graph.fdr]
    edges = hits.rename(columns={"snp": "source", "measure": "target"})
    return replace(graph.findings_, tables={"edges": edges.assign(kind="snp-brain", locus_snps="")})


def score_methods(n_subjects, seed):
    cohort = paper_design("mixed", n_subjects, seed=seed)
    fits = {
        name: genlace.LatentGraph(**options).fit(cohort.genotypes, cohort.brain)
        for name, options in METHODS.items()
    }
    fits["One pair at a time"] = one_pair_at_a_time(fits["Default"])
    return [
        score(fit, cohort).loc[["snp-brain"]].assign(method=name, scenario=f"n = {n_subjects:,}")
        for name, fit in fits.items()
    ]


def main():
    options = study_options(__doc__, runs=20).parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    scores = [row for size in SIZES for seed in seeds for row in score_methods(size, seed)]
    table = summarise(scores, ["scenario", "method"]).drop(columns="kind")
    save("graph_rivals", table, draw(table, "method"))


if __name__ == "__main__":
    main()
