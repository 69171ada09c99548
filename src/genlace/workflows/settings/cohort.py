"""The options that name a cohort's files and choose its SNPs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from genlace.workflows.settings.common import Covariates, Genes, option


@dataclass(frozen=True, kw_only=True)
class CohortFiles(Covariates, Genes):
    genotypes: tuple[Path, ...] = option(
        "PLINK 1 or 2, VCF, BCF, BGEN, .raw, or a table. Repeat for files split by chromosome.",
        metavar="FILE",
        panel="Input",
    )
    brain: tuple[Path, ...] = option(
        "Subjects x measures table, or the output of extract. Repeatable.",
        (),
        metavar="FILE",
        panel="Input",
    )
    unadjusted_sizes: bool = option(
        "Do not adjust volumes and areas for head size.", False, panel="Input"
    )
    snps: Path | None = option(
        "Keep these SNPs: a list of IDs, or a GWAS Catalog download.",
        None,
        metavar="FILE",
        panel="SNPs",
    )
    trait: str | None = option(
        "From a GWAS Catalog download, keep the traits that hold this text.",
        None,
        metavar="TEXT",
        panel="SNPs",
    )
    catalog_p: float | None = option(
        "From a GWAS Catalog download, keep p-values up to this.",
        None,
        metavar="P",
        panel="SNPs",
        low=1e-300,
        high=1,
    )
    region: tuple[str, ...] = option(
        "Keep the SNPs in this region. Repeatable.", (), metavar="CHR:FROM-TO", panel="SNPs"
    )
    keep_genes: Path | None = option(
        "Keep the SNPs in the genes of this list.", None, metavar="FILE", panel="SNPs"
    )
    build: Literal["GRCh37", "GRCh38", "GRCm38", "GRCm39"] | None = option(
        "Genome build of the genotypes. The default tells it from the file where it can.",
        None,
        panel="SNPs",
    )
    pcs: int | None = option(
        "Ancestry components to adjust for. The default chooses from the data.",
        None,
        metavar="N",
        panel="Covariates",
        low=0,
        high=100,
    )
