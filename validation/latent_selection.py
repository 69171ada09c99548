"""False discoveries and power of each solver and selection rule, on the paper's mixed design."""

from itertools import product

import genlace
from genlace.numerics.methods import SOLVERS
from genlace.simulate import paper_design, score
from validation.scoring import draw, summarise
from validation.study import save, study_options

SUBJECTS, RULES = (200, 855), ("hbic", "ebic", "stability")


def main():
    options = study_options(__doc__, runs=5).parse_args()
    scores = []
    for n, rule, solver, run in product(SUBJECTS, RULES, SOLVERS, range(options.runs)):
        cohort = paper_design("mixed", n, seed=options.seed + run)
        graph = genlace.LatentGraph(solver=solver, selection=rule)
        counts = score(graph.fit(cohort.genotypes, cohort.brain), cohort).loc[["snp-brain"]]
        scores.append(counts.assign(scenario=f"n = {n}, {rule}", solver=solver))
    table = summarise(scores, ["scenario", "solver"])
    save("latent_selection", table, draw(table, "solver"))


if __name__ == "__main__":
    main()
