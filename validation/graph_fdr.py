"""False discovery rate and power of the graph's default test, for each kind of link."""

from dataclasses import replace

import genlace
from genlace.simulate import paper_design, score
from validation.planted import plant
from validation.scoring import draw, summarise
from validation.study import SHARED_DATA, save, study_options

DESIGNS = {
    "Mixed, n = 90": ("mixed", 90, {}),
    "Mixed, n = 200": ("mixed", 200, {}),
    "Mixed, n = 855": ("mixed", 855, {}),
    "Mixed, n = 3,000": ("mixed", 3000, {}),
    "Discrete, n = 200": ("discrete", 200, {}),
    "Discrete, n = 855": ("discrete", 855, {}),
    "Discrete, n = 3,000": ("discrete", 3000, {}),
    "MAF 2-50%, n = 200": ("mixed", 200, {"maf": (0.02, 0.5)}),
    "MAF 2-50%, n = 855": ("mixed", 855, {"maf": (0.02, 0.5)}),
    "MAF 2-50%, n = 3,000": ("mixed", 3000, {"maf": (0.02, 0.5)}),
    "Heavy tails, n = 855": ("mixed", 855, {"heavy_tails": True}),
    "10% missing, n = 855": ("mixed", 855, {"missing": 0.1}),
    "10% missing, n = 3,000": ("mixed", 3000, {"missing": 0.1}),
}
PLANTED = {"Real LD, direct effects": True, "Real LD, marginal effects": False}


def score_design(scenario, seed):
    kind, n_subjects, options = DESIGNS[scenario]
    cohort = paper_design(kind, n_subjects, seed=seed, **options)
    return score(genlace.LatentGraph().fit(cohort.genotypes, cohort.brain), cohort)


def score_planted(scenario, seed):
    genotypes = genlace.read_genotypes(SHARED_DATA / "geuvadis_chr22" / "geuvadis_chr22.bed")
    brain, truth = plant(genotypes, seed, direct=PLANTED[scenario])
    findings = genlace.LatentGraph().fit(genotypes, brain).findings_
    if not PLANTED[scenario]:
        # A shift of one measure truly links its SNP to the neighbours, but only conditionally.
        edges = findings.tables["edges"]
        kept = edges[~edges["conditional_only"] | (edges["kind"] != "snp-brain")]
        findings = replace(findings, tables={"edges": kept})
    return score(findings, truth)


def main():
    parser = study_options(__doc__, runs=50)
    parser.add_argument("--only", default="", help="run the scenarios whose name holds this")
    options = parser.parse_args()
    scorers = dict.fromkeys(DESIGNS, score_design)
    scorers |= dict.fromkeys(PLANTED, score_planted) if SHARED_DATA.is_dir() else {}
    scores = [
        scorer(scenario, options.seed + run).assign(scenario=scenario)
        for scenario, scorer in scorers.items()
        if options.only in scenario
        for run in range(options.runs)
    ]
    table = summarise(scores, ["scenario"])
    save("graph_fdr", table, draw(table, "kind"))


if __name__ == "__main__":
    main()
