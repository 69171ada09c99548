"""``genlace demo``: both papers' analyses, on cohorts whose truth is known."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from genlace import simulate, workflows
from genlace.estimators.graph.estimator import LatentGraph
from genlace.io.simulated_scans import write_series
from genlace.io.simulations import write_simulation
from genlace.numerics import jit
from genlace.results import Result
from genlace.results.record import list_privately
from genlace.workflows.interpretation import compare, save_result
from genlace.workflows.publish import open_result, record_run
from genlace.workflows.settings.demo import DemoSettings

logger = logging.getLogger(__name__)

_AGE_BANDS = "8-11,13-16,18-22"
_ONE_COMPONENT = "A component holds one group of genes and regions, so it leaves out lone links."


def run(settings: DemoSettings) -> str:
    """Write the inputs and four results, and say what each found of the truth."""
    analyse = partial(workflows.run, seed=settings.seed, threads=settings.threads)
    with open_result(settings) as folder:
        with _step("Simulating the cohorts."):
            cohort = simulate.cohort(seed=settings.seed)
            children = simulate.network_timeseries(seed=settings.seed)
            inputs, resting = folder / "inputs", folder / "inputs" / "resting"
            resting.mkdir(parents=True)
            files = write_simulation(cohort, inputs) | {"labels": inputs / "labels.tsv"}
            series = write_series(children, resting)
        with _step("1 of 4: the latent graph."):
            graph = analyse("graph", **files, site="site", out=folder / "graph")
        with _step("2 of 4: the paper's baseline, a graphical lasso of Pearson correlations."):
            baseline = LatentGraph(correlation="pearson").fit(
                cohort.genotypes, cohort.brain, cohort.covariates, site="site"
            )
            both = compare(graph, baseline, names=("the latent graph", "the Pearson graph"))
            comparison = save_result(both, folder / "comparison")
        with _step("3 of 4: distance CCA."):
            dcca = analyse("dcca", **files, site="site", out=folder / "dcca")
        with _step("4 of 4: connectivity by age."):
            connectivity = analyse(
                "connectivity", **series, group="age", bands=_AGE_BANDS, out=folder / "connectivity"
            )
        list_privately(series["timeseries"])
        record_run(settings, folder)

    paragraph = partial(_paragraph, settings.out)
    return "\n\n".join(
        [
            paragraph("Latent graph", graph, _found(graph, cohort)),
            paragraph(
                "Against the baseline", comparison, f"The Pearson graph: {_found(baseline, cohort)}"
            ),
            paragraph("Distance CCA", dcca, f"{_found(dcca, cohort)} {_ONE_COMPONENT}"),
            paragraph("Connectivity", connectivity, _found(connectivity, children.truth)),
            f"The simulated files and their truth: {settings.out / 'inputs'}",
        ]
    )


@contextmanager
def _step(title: str) -> Iterator[None]:
    """Announce a step, and hold back its remarks on the inputs, which its report repeats."""
    logger.info(title)
    library = logging.getLogger("genlace")
    level = library.level
    # A first run must still say that it is compiling.
    jit.logger.setLevel(library.getEffectiveLevel())
    library.setLevel(max(library.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        library.setLevel(level)
        jit.logger.setLevel(logging.NOTSET)


def _found(fit: Any, truth: Any) -> str:
    return simulate.describe_score(simulate.score(fit, truth))


def _paragraph(out: Path, title: str, result: Result, found: str) -> str:
    assert result.path is not None
    report = f"Report: {out / result.path.name / 'report.html'}"
    lines = title, result.summary, result.headline.get("biology"), found, report
    return "\n  ".join(filter(None, lines))
