"""The options that name a cohort's files and choose its SNPs."""

from dataclasses import dataclass
from pathlib import Path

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
    snps: Path | None = option(
        "Keep these SNPs: a list of IDs, or a GWAS Catalog download.",
        None,
        metavar="FILE",
        panel="SNPs",
    )
    region: tuple[str, ...] = option(
        "Keep the SNPs in this region. Repeatable.", (), metavar="CHR:FROM-TO", panel="SNPs"
    )
    keep_genes: Path | None = option(
        "Keep the SNPs in the genes of this list.", None, metavar="FILE", panel="SNPs"
    )
    pcs: int | None = option(
        "Ancestry components to adjust for. The default chooses from the data.",
        None,
        metavar="N",
        panel="Covariates",
        low=0,
        high=100,
    )
