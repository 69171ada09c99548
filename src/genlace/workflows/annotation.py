"""Read what is known of genes and regions, and add it to what an analysis found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from genlace.data import Findings
from genlace.data.annotation import standard_chromosomes
from genlace.errors import InputError
from genlace.interpret.biology import INTERPRETED, add_biology
from genlace.interpret.enrichment import match_gene_sets
from genlace.interpret.features import with_regions
from genlace.io.atlas import read_atlas
from genlace.io.gene_sets import gene_set_table
from genlace.io.genes import read_genes
from genlace.prepare.atlas import COORDINATES, REGION_COLUMNS, label_regions
from genlace.prepare.genes import name_genes, snps_in_genes
from genlace.workflows.settings.annotation import Annotation
from genlace.workflows.settings.common import Settings

if TYPE_CHECKING:
    from genlace.io.label_images import Anatomy

_OF_GENES = {"genes": "str", "nearest_gene": "str", "gene_distance": "Int64"}


@dataclass(frozen=True, eq=False)
class Annotator:
    """The annotation that a command was given. Any part may be absent."""

    atlas: pd.DataFrame | None = None
    anatomy: Anatomy | None = None
    genes: pd.DataFrame | None = None
    flank: int = 0
    gene_sets: pd.DataFrame | None = None

    def regions(self, measures: Iterable[str]) -> pd.DataFrame:
        """``region, x, y, z, network, anatomy``, indexed by measure."""
        return self._name_anatomy(label_regions(measures, self.atlas))

    def apply[F: Findings](self, findings: F, *, paper: bool | None = None) -> F:
        """Annotate ``features``, and add hubs and enrichment. What is not given anew is kept."""
        if findings.kind not in INTERPRETED:
            return findings
        tables = dict(findings.tables)
        features = self._with_regions(self._with_genes(tables["features"]))
        if self.genes is not None:
            tables["genes"] = self._analysed_genes(features)
        if self.gene_sets is not None and not len(tables.get("genes", ())):
            raise InputError(
                "No analysed SNP is known to lie in a gene, so gene sets cannot be tested. "
                "Give gene coordinates as --genes, or widen them with --flank."
            )
        findings = replace(findings, tables={**tables, "features": features})
        return add_biology(findings, self.gene_sets, paper=paper)

    def _with_genes(self, features: pd.DataFrame) -> pd.DataFrame:
        if self.genes is None:
            named = features.reindex(columns=list(_OF_GENES))
        else:
            snps = features[features["kind"] == "snp"]
            named = name_genes(snps, self.genes, self.flank).reindex(features.index)
        return features.assign(**named.astype(_OF_GENES).fillna({"genes": "", "nearest_gene": ""}))

    def _with_regions(self, features: pd.DataFrame) -> pd.DataFrame:
        measures = features[features["kind"] == "measure"]
        if self.atlas is None and "region" in features:
            regions = self._name_anatomy(measures[["region", *REGION_COLUMNS]])
        else:
            regions = self.regions(measures["feature"])
        return with_regions(features, regions)

    def _name_anatomy(self, regions: pd.DataFrame) -> pd.DataFrame:
        if self.anatomy is None:
            return regions
        placed = regions[COORDINATES].notna().all(axis=1)
        if not placed.any():
            raise InputError("--anatomy needs the regions' coordinates. Give them as --atlas.")
        regions = regions.copy()
        regions.loc[placed, "anatomy"] = self.anatomy.name_at(
            regions[COORDINATES][placed].to_numpy()
        )
        return regions

    def _analysed_genes(self, features: pd.DataFrame) -> pd.DataFrame:
        """The genes that hold an analysed SNP, in genome order: the background of enrichment."""
        assert self.genes is not None
        snps = features[features["kept"] & (features["kind"] == "snp")]
        pairs = snps_in_genes(snps, self.genes, self.flank)
        pairs["chromosome"] = standard_chromosomes(snps["chromosome"]).array[pairs["snp"]]
        held = pairs.groupby("gene").agg(chromosome=("chromosome", "first"), n_snps=("snp", "size"))
        spans = self.genes.groupby(["gene", "chromosome"]).agg({"start": "min", "end": "max"})
        genes = held.reset_index().join(spans, on=["gene", "chromosome"])
        genes["number"] = pd.to_numeric(genes["chromosome"], errors="coerce")
        genes = genes.sort_values(["number", "chromosome", "start", "gene"], ignore_index=True)
        return genes[["gene", "chromosome", "start", "end", "n_snps"]]


def read_annotation(
    settings: Settings, *, measures: Iterable[str] | None = None, genes: pd.DataFrame | None = None
) -> Annotator:
    """Read whichever annotation options a command has. ``genes`` saves reading those again.

    With ``measures``, an atlas or gene sets that cannot apply are refused now, before a long fit.
    """
    given = Annotation(**{k: v for k, v in vars(settings).items() if k in vars(Annotation())})
    anatomy = None
    if given.anatomy:
        from genlace.io.label_images import read_anatomy

        anatomy = read_anatomy(given.anatomy, given.anatomy_labels)
    annotator = Annotator(
        atlas=_read_atlas(given, getattr(settings, "brain", ())),
        anatomy=anatomy,
        genes=read_genes(given.genes) if given.genes and genes is None else genes,
        flank=given.flank,
        gene_sets=gene_set_table(given.gene_sets) if given.gene_sets else None,
    )
    if annotator.gene_sets is not None and annotator.genes is not None:
        match_gene_sets(annotator.gene_sets, pd.Index(annotator.genes["gene"].unique()))
    if measures is not None:
        if annotator.gene_sets is not None and annotator.genes is None:
            raise InputError("--gene-sets needs gene coordinates. Give them as --genes.")
        annotator.regions(measures)
    return annotator


def _read_atlas(given: Annotation, brain: Iterable[Path]) -> pd.DataFrame | None:
    """The atlas that was named, or else the one in the output of ``extract``."""
    extracted = (path / "atlas.tsv" for path in brain if (path / "atlas.tsv").is_file())
    return read_atlas(given.atlas or next(extracted, None), given.labels)
