"""``genlace replicate``: test a finished result in another cohort."""

from genlace.errors import InputError
from genlace.estimators.replication.analysis import claims_of, replicate
from genlace.results import Result, load_result
from genlace.results.provenance import describe_inputs
from genlace.workflows.inputs import read_cohort_files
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
        data = inputs.genotypes, inputs.brain, inputs.covariates
        findings = replicate(discovery, *data, **options, random_state=settings.seed)
        earlier = {item["sha256"] for item in discovery.run["inputs"]}
        if any(item["sha256"] in earlier for item in describe_inputs(settings.brain)):
            findings.summary += (
                " The first result read the same file of measures: if the subjects are the same "
                "too, this is no replication."
            )
        return publish(findings, settings, folder, annotation)
