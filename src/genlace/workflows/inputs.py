"""Read the files that a command's options name."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.io.genes import read_genes
from genlace.io.genotypes import genotype_paths, read_genotypes
from genlace.io.genotypes.reader import main_files
from genlace.io.lists import read_gene_list, read_snps
from genlace.io.tables import read_table, table_path
from genlace.io.tables.cells import split_sheet_name
from genlace.io.tables.sheet import find_column
from genlace.prepare.genes import check_genes
from genlace.prepare.measures import only_measures
from genlace.prepare.selection import select_snps
from genlace.results.provenance import describe_inputs
from genlace.results.record import RECORD, read_record
from genlace.workflows.settings.cohort import CohortFiles
from genlace.workflows.settings.common import Covariates, Settings

_FINDINGS = ("hits.tsv", "loci.tsv", "edges.tsv", "global.tsv", "weights.tsv")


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
    """Read a cohort, with its SNPs chosen. Small files come first, so that their faults do."""
    brain, covariates = _read_brain(settings), read_covariates(settings)
    genes = read_genes(settings.genes) if settings.genes else None
    snps = _read_snps(settings)
    keep_genes = read_gene_list(settings.keep_genes) if settings.keep_genes else None
    genotypes = read_genotypes(settings.genotypes)
    if settings.build:
        genotypes.file_variants.attrs["build"] = settings.build
    if genes is not None:
        note = check_genes(genotypes.file_variants, genes)
        genotypes = replace(genotypes, notes=(*genotypes.notes, note))
    genotypes = select_snps(
        genotypes,
        snps=snps,
        region=settings.region,
        keep_genes=keep_genes,
        genes=genes,
        flank=settings.flank,
    )
    return CohortInputs(genotypes, brain, covariates, genes, _voxel_regions(brain))


def read_covariates(settings: Covariates) -> pd.DataFrame | None:
    """Read the covariates table, if there is one."""
    if not settings.covariates:
        return None
    labels = [name for name in (settings.site, settings.family) if name]
    numeric = None if settings.adjust is None else _named_covariates(settings)
    return read_table(settings.covariates, categories=labels, numeric=numeric, visit=settings.visit)


def input_paths(settings: Settings) -> list[Path]:
    """Every file that the options name, with the files that are read beside them."""
    paths: list[Path] = []
    for item in fields(settings):
        value = getattr(settings, item.name)
        values = value if isinstance(value, tuple) else (value,)
        if item.name == "genotypes":
            paths += genotype_paths(filter(None, values))
        elif item.name == "brain":
            paths += map(table_path, filter(None, values))
        elif any(isinstance(path, Path) for path in values):
            paths += [split_sheet_name(path)[0] for path in values]
        elif item.name == "atlas" and value:
            paths.append(Path(value))
    return [path for path in dict.fromkeys(paths) if path.is_file()]


def _read_brain(settings: CohortFiles) -> pd.DataFrame | None:
    if not settings.brain:
        return None
    named = []
    if settings.covariates in settings.brain:
        if settings.adjust is None:
            raise InputError(
                f"{settings.covariates}: it is both --brain and --covariates. "
                "Name its covariates with --adjust, and the other columns will be measures."
            )
        named = _named_covariates(settings)
    brain = read_table(settings.brain, categories=named, visit=settings.visit)
    brain = only_measures(brain, {find_column(list(brain.columns), name) for name in named})
    brain.attrs["adjust_head_size"] = not settings.unadjusted_sizes
    return brain


def _named_covariates(settings: Covariates) -> list[str]:
    roles = settings.site, settings.family, getattr(settings, "group", None)
    return [name.strip() for name in (*(settings.adjust or "").split(","), *roles) if name]


def _read_snps(settings: CohortFiles) -> pd.DataFrame | None:
    if settings.snps:
        _refuse_own_findings(settings.snps, settings)
        return read_snps(settings.snps, trait=settings.trait, p_value=settings.catalog_p)
    choosing = settings.trait is not None or settings.catalog_p is not None
    if choosing and not getattr(settings, "score", ()):
        raise InputError(
            "--trait and --catalog-p choose from a GWAS Catalog download. Add --snps or --score."
        )
    return None


def _refuse_own_findings(snps: Path, settings: CohortFiles) -> None:
    """SNPs that were chosen for their p-values in these subjects would show links in pure noise."""
    if snps.name not in _FINDINGS or not (snps.parent / RECORD).is_file():
        return
    earlier = {file.get("sha256") for file in read_record(snps.parent).get("inputs", ())}
    sides = list(map(table_path, settings.brain or ())), main_files(settings.genotypes)
    if all(any(file["sha256"] in earlier for file in describe_inputs(side)) for side in sides):
        raise InputError(
            f"{snps}: these SNPs were found with the same genotypes and measures, so a second test "
            "of them would be invalid. Leave out --snps, and genlace will choose among all SNPs."
        )


def _voxel_regions(brain: pd.DataFrame | None) -> pd.Series | None:
    """``extract`` names a voxel REGION@NUMBER."""
    if brain is None or brain.columns.empty or not brain.columns.str.contains(".@").all():
        return None
    return pd.Series(brain.columns.str.replace("@[^@]*$", "", regex=True), index=brain.columns)
