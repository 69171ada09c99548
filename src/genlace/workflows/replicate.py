"""``genlace replicate``: test a finished result in another cohort."""

from dataclasses import replace

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.estimators.replication.analysis import analysed_subjects, claims_of, replicate
from genlace.io.genotypes.reader import main_files
from genlace.io.tables import table_path
from genlace.prepare.alignment import family_ids_of, locate_subjects
from genlace.results import Result, load_result
from genlace.results.provenance import describe_inputs
from genlace.workflows.inputs import CohortInputs, read_cohort_files
from genlace.workflows.publish import open_result, publish, read_annotation
from genlace.workflows.scores import apply_scores
from genlace.workflows.settings.replicate import ReplicateSettings


def run(settings: ReplicateSettings) -> Result:
    """Read the first result and the second cohort, and write the result folder."""
    discovery = load_result(settings.result)
    claims_of(discovery)
    if not settings.brain:
        raise InputError("--brain is missing. Give the second cohort's measures.")
    if discovery.path and settings.out.resolve() == discovery.path.resolve():
        raise InputError(f"{settings.out}: it holds the result to replicate. Choose another --out.")
    with open_result(settings) as folder:
        inputs, annotation = apply_scores(
            read_cohort_files(settings), settings, read_annotation(settings)
        )
        options = {
            key: getattr(settings, key) for key in ("fdr", "adjust", "site", "family", "pcs")
        }
        data = _new_subjects(inputs, discovery, settings), inputs.brain, inputs.covariates
        findings = replicate(discovery, *data, **options, random_state=settings.seed)
        return publish(findings, settings, folder, annotation)


def _new_subjects(
    inputs: CohortInputs, discovery: Result, settings: ReplicateSettings
) -> Genotypes:
    """The genotypes, less the subjects whom the first result analysed.

    Two cohorts may both number their subjects from 1, so an ID is taken for the same person only
    if the first result read one of these very files.
    """
    genotypes, brain, first = inputs.genotypes, inputs.brain, analysed_subjects(discovery)
    assert brain is not None
    again = genotypes.subjects.isin([] if first is None else first)
    if first is not None and not again.any():
        return genotypes
    earlier = {item["sha256"] for item in discovery.run["inputs"]}
    files = describe_inputs([*map(table_path, settings.brain), *main_files(settings.genotypes)])
    shared = next((item["name"] for item in files if item["sha256"] in earlier), None)
    if shared is None:
        return genotypes
    if first is None:
        raise InputError(
            f"{shared}: the first result read this file, and without its subjects.tsv nothing says "
            "whom it analysed. Restore that table, or give files that hold only other subjects."
        )
    sources = (genotypes.name, genotypes.subjects), (brain.attrs["source"], brain.index)
    measured = locate_subjects(*sources, family_ids_of(genotypes))[0] >= 0
    if not (measured & again).any():
        return genotypes
    if not (measured & ~again).any():
        raise InputError(
            f"{shared}: the first result read this file and analysed the same subjects, so its "
            "links would only confirm themselves. Give a cohort of other subjects."
        )
    note = f"{(measured & again).sum():,} subjects of the first result were left out."
    return replace(genotypes.select(subjects=~again), notes=(*genotypes.notes, note))
