"""``genlace dcca``: distance CCA, from files to a result folder."""

from genlace.errors import InputError
from genlace.estimators.cca.estimator import DistanceCCA
from genlace.results import Result
from genlace.workflows.inputs import read_cohort_files
from genlace.workflows.publish import open_result, publish, read_annotation
from genlace.workflows.scores import apply_scores
from genlace.workflows.settings.dcca import DccaSettings


def run(settings: DccaSettings) -> Result:
    """Fit a cohort's files, and write the result folder."""
    with open_result(settings) as folder:
        inputs = read_cohort_files(settings)
        if inputs.brain is None:
            raise InputError("--brain is missing. Give a subjects x measures table.")
        annotation = read_annotation(settings, measures=inputs.brain.columns, genes=inputs.genes)
        inputs, annotation = apply_scores(inputs, settings, annotation)
        model = DistanceCCA(
            settings.components,
            n_permutations=settings.permutations,
            test=settings.test,
            alpha=settings.alpha,
            window=settings.window,
            flank=0 if settings.window else settings.flank,
            pcs=settings.pcs,
            preset=settings.preset,
            random_state=settings.seed,
        ).fit(
            inputs.genotypes,
            inputs.brain,
            x_groups=None if settings.window else inputs.genes,
            y_groups=inputs.brain_groups,
            covariates=inputs.covariates,
            adjust=settings.adjust,
            site=settings.site,
            family=settings.family,
        )
        return publish(model.findings_, settings, folder, annotation)
