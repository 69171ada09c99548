"""``genlace demo``."""

import logging
from dataclasses import replace
from pathlib import Path

from genlace import simulate, workflows
from genlace.io.simulations import write_simulation
from genlace.results.record import RECORD, read_record
from genlace.workflows.publish import open_result, record_run
from genlace.workflows.settings.demo import DemoSettings

logger = logging.getLogger(__name__)

_TITLES = {"graph": "Latent graph", "dcca": "Distance CCA"}


def run(settings: DemoSettings) -> str:
    """Write ``inputs``, ``graph`` and ``dcca``, and return what to tell the user."""
    settings = replace(settings, overwrite=settings.overwrite or _is_same_demo(settings))
    lines = []
    with open_result(settings) as folder:
        logger.info("Simulating a cohort. The first run also compiles, which takes longer.")
        cohort = simulate.cohort(seed=settings.seed)
        (folder / "inputs").mkdir()
        files = write_simulation(cohort, folder / "inputs")
        common = {"site": "site", "seed": settings.seed, "threads": settings.threads}
        for command, title in _TITLES.items():
            logger.info("Running %s.", command)
            result = workflows.run(command, **files, **common, out=folder / command)
            found = simulate.describe_score(simulate.score(result, cohort))
            report = settings.out / command / "report.html"
            lines += [title, f"  {result.summary}", f"  {found}", f"  Report: {report}", ""]
        record_run(settings, folder)
    return "\n".join([*lines, f"The simulated files and their truth: {settings.out / 'inputs'}"])


def _is_same_demo(settings: DemoSettings) -> bool:
    """Running the demo again gives the same files, so nothing is lost by replacing them."""
    if not Path(settings.out, RECORD).is_file():
        return False
    record = read_record(settings.out)
    return record.get("command") == "demo" and record.get("seed") == settings.seed
