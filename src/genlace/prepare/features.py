"""Drop the columns that cannot be analysed, and list every column with the reason."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from genlace.data import VARIANT_COLUMNS, Cohort
from genlace.errors import InputError
from genlace.parallel import map_blocks, spans
from genlace.prepare.arguments import source_of
from genlace.prepare.quality import REASONS, Screen, repeated_snps, screen_block, screen_measures


def drop_unusable_measures(
    regions: pd.DataFrame, summaries: pd.DataFrame, given: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The usable regions and summaries, and a row for each column of either."""
    measures = pd.concat([regions, summaries], axis=1)
    faults = screen_measures(measures.to_numpy(dtype=float))
    features = pd.DataFrame(
        {
            "feature": measures.columns.astype("str"),
            "kind": np.repeat(["measure", "summary"], [regions.shape[1], summaries.shape[1]]),
            "kept": faults == 0,
            "reason": pd.array(REASONS[faults], dtype="str"),
            "n": measures.count().to_numpy(dtype=int),
        }
    )
    if not given.columns.empty:
        _require_some(features, source_of(given, "brain"), "measure", len(measures))
    usable = measures.columns[faults == 0]
    regions, summaries = (
        table.loc[:, table.columns.isin(usable)] for table in (regions, summaries)
    )
    if regions.columns.empty:
        # With no regions to set them apart from, the summaries are the measures.
        return summaries, regions, features.replace({"kind": {"summary": "measure"}})
    return regions, summaries, features


def drop_unusable_snps(cohort: Cohort) -> Cohort:
    """Screen every SNP in blocks, keep those that pass, and list them all."""
    genotypes = cohort.genotypes
    subjects, snps = genotypes.shape
    if snps == 0:
        raise InputError(f"{genotypes.name} holds no SNPs. Check how it was exported.")

    def screen(block: slice) -> Screen:
        return screen_block(genotypes.read(block), cohort, block)

    screens = map_blocks(screen, spans(snps, max(16, 2**22 // subjects)), label="Checking SNPs")
    return list_snps(cohort, Screen(*map(np.concatenate, zip(*screens, strict=True))))


def list_snps(cohort: Cohort, verdict: Screen) -> Cohort:
    """Keep the SNPs that passed their screen, and list them all."""
    genotypes = cohort.genotypes
    faults = np.where(verdict.fault > 0, verdict.fault, repeated_snps(genotypes))
    variants = genotypes.variants
    features = pd.DataFrame(
        {
            "feature": variants["id"],
            "kind": "snp",
            "kept": faults == 0,
            "reason": pd.array(REASONS[faults], dtype="str"),
            "n": verdict.n,
            **variants[list(VARIANT_COLUMNS[1:])].astype({"position": "Int64"}),
            "allele_frequency": verdict.allele_frequency,
        }
    )
    _require_some(features, genotypes.name, "SNP", genotypes.shape[0])
    return replace(
        cohort,
        genotypes=genotypes.select(snps=faults == 0),
        features=pd.concat([features, cohort.features], ignore_index=True),
    )


def _require_some(features: pd.DataFrame, source: str, noun: str, subjects: int) -> None:
    if not features["kept"].any():
        reasons = "; ".join(f"{count} {why}" for why, count in Counter(features["reason"]).items())
        raise InputError(
            f"{source}: no {noun} is usable in the {subjects} matched subjects ({reasons}). "
            "Check the file, or add subjects."
        )
