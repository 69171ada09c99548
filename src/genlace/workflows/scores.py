"""Apply ``--score`` and ``--average-networks`` to a cohort's inputs."""

from dataclasses import replace
from pathlib import Path

from genlace.errors import InputError
from genlace.io.weights import read_weights
from genlace.prepare.scores import add_scores, average_networks
from genlace.workflows.annotation import Annotator
from genlace.workflows.inputs import CohortInputs
from genlace.workflows.settings.common import Scores


def apply_scores(
    inputs: CohortInputs, settings: Scores, annotation: Annotator
) -> tuple[CohortInputs, Annotator]:
    """The inputs to analyse, and the annotation that fits them: a network is on no atlas."""
    if settings.score:
        files = {_score_name(path): path for path in settings.score}
        if len(files) < len(settings.score):
            raise InputError("--score: two files have one name, which names the score. Rename one.")
        weights = {name: read_weights(path) for name, path in files.items()}
        inputs = replace(inputs, genotypes=add_scores(inputs.genotypes, weights))
    if settings.average_networks:
        if inputs.brain is None:
            raise InputError("--average-networks needs measures. Give them as --brain.")
        networks = annotation.regions(inputs.brain.columns)["network"]
        inputs = replace(inputs, brain=average_networks(inputs.brain, networks), brain_groups=None)
        annotation = replace(annotation, atlas=None, anatomy=None)
    return inputs, annotation


def _score_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
