"""``genlace graph``."""

from genlace.estimators.graph.estimator import LatentGraph
from genlace.results import Result
from genlace.workflows.inputs import read_cohort_files
from genlace.workflows.publish import open_result, publish, read_annotation
from genlace.workflows.scores import apply_scores
from genlace.workflows.settings.graph import GraphSettings


def run(settings: GraphSettings) -> Result:
    """Read a cohort, fit its graph and write the result."""
    with open_result(settings) as folder:
        inputs = read_cohort_files(settings)
        measures = () if inputs.brain is None else inputs.brain.columns
        annotation = read_annotation(settings, measures=measures, genes=inputs.genes)
        inputs, annotation = apply_scores(inputs, settings, annotation)
        names = LatentGraph().get_params().keys() - {"random_state"}
        parameters = {name: getattr(settings, name) for name in names}
        graph = LatentGraph(**parameters, random_state=settings.seed).fit(
            inputs.genotypes,
            inputs.brain,
            inputs.covariates,
            site=settings.site,
            family=settings.family,
            group=settings.group,
        )
        return publish(graph.findings_, settings, folder, annotation)
