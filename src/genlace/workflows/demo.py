"""``genlace demo``: both papers' analyses, on a cohort whose truth is known."""

import logging

from genlace import simulate, workflows
from genlace.estimators.graph.estimator import LatentGraph
from genlace.io.simulations import write_simulation
from genlace.results import Result
from genlace.workflows.interpretation import compare, save_result
from genlace.workflows.publish import open_result, record_run
from genlace.workflows.settings.demo import DemoSettings

logger = logging.getLogger(__name__)

_TITLES = {"graph": "Latent graph", "dcca": "Distance CCA"}


def run(settings: DemoSettings) -> str:
    """Write ``inputs``, ``graph``, ``dcca`` and ``comparison``, and say what each found."""

    def paragraph(title: str, name: str, *lines: str) -> str:
        return "\n  ".join([title, *lines, f"Report: {settings.out / name / 'report.html'}"])

    paragraphs, results = [], {}
    with open_result(settings) as folder:
        logger.info("Simulating a cohort. The first run also compiles, which takes longer.")
        cohort = simulate.cohort(seed=settings.seed)
        (inputs := folder / "inputs").mkdir()
        files = write_simulation(cohort, inputs) | {"labels": inputs / "labels.tsv"}
        common = {"site": "site", "seed": settings.seed, "threads": settings.threads}
        for command, title in _TITLES.items():
            logger.info("Running %s.", command)
            result = workflows.run(command, **files, **common, out=folder / command)
            found = simulate.describe_score(simulate.score(result, cohort))
            lines = result.summary, result.headline["biology"], found
            paragraphs.append(paragraph(title, command, *filter(None, lines)))
            results[command] = result
        comparison = save_result(_against_pearson(results["graph"], cohort), folder / "comparison")
        paragraphs.append(paragraph("Against the baseline", "comparison", comparison.summary))
        record_run(settings, folder)
    where = f"The simulated files and their truth: {settings.out / 'inputs'}"
    return "\n\n".join([*paragraphs, where])


def _against_pearson(graph: Result, cohort: simulate.Simulation) -> Result:
    """The latent-graph paper's baseline is the graphical lasso of Pearson correlations."""
    logger.info("Comparing with a graph of Pearson correlations.")
    baseline = LatentGraph(correlation="pearson").fit(
        cohort.genotypes, cohort.brain, cohort.covariates, site="site"
    )
    return compare(graph, baseline, names=("the latent graph", "the Pearson graph"))
