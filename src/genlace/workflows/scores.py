"""Apply ``--score`` and ``--average-networks`` to a cohort's inputs."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from genlace.errors import InputError
from genlace.io.catalog import is_catalog, read_catalog_cells
from genlace.io.weights import read_weights
from genlace.prepare.scores import add_scores, average_networks
from genlace.workflows.annotation import Annotator
from genlace.workflows.inputs import CohortInputs
from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import Scores


def apply_scores(
    inputs: CohortInputs, settings: Scores, annotation: Annotator
) -> tuple[CohortInputs, Annotator]:
    """The inputs to analyse, and the annotation that fits them: a network is on no atlas."""
    if settings.score:
        files = {_score_name(path): path for path in settings.score}
        if len(files) < len(settings.score):
            raise InputError("--score: two files have one name, which names the score. Rename one.")
        weights = {name: _read_weights(path, settings) for name, path in files.items()}
        inputs = replace(inputs, genotypes=add_scores(inputs.genotypes, weights))
    if settings.average_networks:
        if inputs.brain is None:
            raise InputError("--average-networks needs measures. Give them as --brain.")
        networks = annotation.regions(inputs.brain.columns)["network"]
        inputs = replace(inputs, brain=average_networks(inputs.brain, networks), brain_groups=None)
        annotation = replace(annotation, atlas=None, anatomy=None)
    return inputs, annotation


def _read_weights(path: Path, settings: Scores) -> pd.DataFrame:
    """``--trait`` and ``--catalog-p`` choose from every Catalog download, and must find one."""
    assert isinstance(settings, CohortFiles)
    if settings.trait is None and settings.catalog_p is None:
        return read_weights(path)
    if not _is_catalog(path) and (settings.snps or any(map(_is_catalog, settings.score))):
        return read_weights(path)
    return read_weights(path, trait=settings.trait, p_value=settings.catalog_p)


def _is_catalog(path: Path) -> bool:
    return is_catalog(read_catalog_cells(path)[0])


def _score_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
