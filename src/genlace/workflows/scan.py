"""``genlace scan``: stream the genotypes, keeping finished blocks so that a killed run goes on."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from importlib.metadata import version
from pathlib import Path

from genlace.errors import InputError
from genlace.estimators.scan.blocks import Arrays
from genlace.estimators.scan.findings import gather
from genlace.estimators.scan.memory import Need, need_of_cohort, need_of_shapes, parse_size
from genlace.estimators.scan.plan import ScanPlan
from genlace.estimators.scan.tables import all_pairs
from genlace.io.summary_statistics import gwas_ssf_writer, parquet_writer
from genlace.parallel import compute_on, serial_blas
from genlace.parallel.blocks import thread_count
from genlace.prepare.cohort import prepare_cohort
from genlace.results import Result
from genlace.results.checkpoints import Checkpoints
from genlace.results.folder import BLOCKS
from genlace.results.provenance import describe_inputs
from genlace.wording import option_flag
from genlace.workflows.inputs import read_cohort_files
from genlace.workflows.publish import named_files, open_result, publish, read_annotation
from genlace.workflows.scores import apply_scores
from genlace.workflows.settings.scan import ScanSettings

logger = logging.getLogger(__name__)

_FREE_TO_CHANGE = ("threads", "scheduler", "memory", "out", "overwrite")


@serial_blas()
def run(settings: ScanSettings) -> Result:
    """Scan a cohort's files, and write the result folder."""
    if not settings.brain:
        raise InputError("--brain is missing. Give a subjects x measures table to scan against.")
    budget = parse_size(settings.memory) if settings.memory else float("inf")
    keep_all = settings.summary_statistics is not None
    with open_result(settings, resumable=True) as folder:
        inputs = read_cohort_files(settings)
        checkpoints = Checkpoints(folder / BLOCKS, _identity(settings), folder.parent)
        assert inputs.brain is not None
        if inputs.brain.columns.empty:
            raise InputError(
                f"{inputs.brain.attrs['source']}: it has subject IDs and no measures. Give a table "
                "with a column for each measure."
            )
        annotation = read_annotation(settings, measures=inputs.brain.columns, genes=inputs.genes)
        inputs, annotation = apply_scores(inputs, settings, annotation)
        genotypes, brain = inputs.genotypes, inputs.brain
        assert brain is not None
        shape = min(genotypes.shape[0], len(brain)), len(genotypes.file_variants), brain.shape[1]
        need = need_of_shapes(*shape, statistic=settings.statistic, keep_all=keep_all)
        with _within(need, budget, settings):
            roles = {name: getattr(settings, name) for name in ("adjust", "site", "family", "pcs")}
            cohort = prepare_cohort(genotypes, brain, inputs.covariates, **roles, screen_snps=False)
        with _within(need_of_cohort(need, cohort), budget, settings):
            plan = ScanPlan.of(cohort, settings.statistic, settings.fdr, keep_all=keep_all)
            findings = gather(plan, _written(plan, checkpoints, settings, folder), inputs.genes)
            return publish(findings, settings, folder, annotation)


def _identity(settings: ScanSettings) -> dict[str, object]:
    """All that finished blocks depend on. Files count by content, so a folder may be moved."""
    files = named_files(settings)
    identity: dict[str, object] = {"the version of genlace": version("genlace")}
    for name, value in settings.to_json().items():
        if name not in _FREE_TO_CHANGE:
            given = value if isinstance(value, list) else [value]
            plain = [Path(item).name if isinstance(item, str) else item for item in given]
            identity[option_flag(name)] = plain
    for described in describe_inputs(files):
        name = f"the file {described['name']}"
        identity[name] = [identity.get(name), described["sha256"]]
    return identity


def _within(need: Need, budget: float, settings: ScanSettings) -> AbstractContextManager[None]:
    threads = wanted = thread_count()
    if settings.memory and (threads := need.threads_within(budget, wanted)) < wanted:
        logger.info("Using %d of %d threads, to stay within --memory.", threads, wanted)
    return compute_on(threads, settings.scheduler)


def _written(
    plan: ScanPlan, checkpoints: Checkpoints, settings: ScanSettings, folder: Path
) -> Iterator[Arrays]:
    """Run the blocks, and write the summary statistics that were asked for as they pass."""
    with ExitStack() as stack:
        writers = []
        if settings.summary_statistics in ("parquet", "both"):
            writers.append(
                stack.enter_context(parquet_writer(folder / "summary_statistics.parquet"))
            )
        if settings.summary_statistics in ("gwas-ssf", "both"):
            measures = list(plan.cohort.brain.columns)
            writers.append(stack.enter_context(gwas_ssf_writer(folder / "gwas-ssf", measures)))
        for arrays, block in zip(plan.run(checkpoints), plan.blocks, strict=False):
            if writers:
                pairs = all_pairs(arrays, block.snps, plan.cohort)
                for append in writers:
                    append(pairs)
            yield arrays
