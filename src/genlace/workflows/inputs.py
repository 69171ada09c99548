"""Read the files that a command's options name."""

from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd

from genlace.data import Genotypes
from genlace.io.genotypes import genotype_paths, read_genotypes
from genlace.io.tables import read_table
from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import Covariates, Settings


@dataclass(frozen=True, eq=False)
class CohortInputs:
    """A cohort's files, read but not yet matched or checked."""

    genotypes: Genotypes
    brain: pd.DataFrame | None
    covariates: pd.DataFrame | None
    genes: pd.DataFrame | None
    brain_groups: pd.Series | None
    """The region of each column of ``brain``, if its columns are voxels."""


def read_cohort_files(settings: CohortFiles) -> CohortInputs:
    """Read a cohort, with its SNPs chosen."""
    brain = read_table(settings.brain[0]) if settings.brain else None
    genotypes = read_genotypes(settings.genotypes)
    return CohortInputs(genotypes, brain, read_covariates(settings), None, None)


def read_covariates(settings: Covariates) -> pd.DataFrame | None:
    """Read the covariates table, if there is one."""
    return read_table(settings.covariates) if settings.covariates else None


def input_paths(settings: Settings) -> list[Path]:
    """Every file that the options name, with the files that are read beside them."""
    paths: list[Path] = []
    for item in fields(settings):
        value = getattr(settings, item.name)
        if item.name == "genotypes" and value:
            paths += genotype_paths(value)
        else:
            paths += [
                p
                for p in (value if isinstance(value, tuple) else [value])
                if isinstance(p, Path) and p.is_file()
            ]
    return paths
