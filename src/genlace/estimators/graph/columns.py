"""Read a cohort's SNPs and measures, group the SNPs in loci, and tell which columns are ordinal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genlace.data import Cohort
from genlace.errors import InputError
from genlace.estimators.graph.variables import (
    UNPLACED,
    Variables,
    adjusted_scores,
    chance_inflation,
    latent_noise,
    unit_rows,
)
from genlace.numerics.calls import round_to_calls
from genlace.numerics.ranks import normal_scores
from genlace.numerics.types import Floats, Ints, Mask
from genlace.prepare.loci import clump, mapped_chromosomes
from genlace.wording import first_few

MOST_LOCI_IN_PAIRS = 5_000
_MOST_LEVELS = 7


@dataclass(frozen=True, eq=False)
class Columns:
    """What is known of each column, SNPs first, beside its scores."""

    table: pd.DataFrame
    """``name``, ``chromosome``, ``position`` and ``counted_allele``."""
    levels: Floats
    """Subjects x columns for the latent correlation: calls, ratings, and adjusted measures."""
    ordinal: Mask
    variables: Variables
    nodes: Ints
    """The columns that are tested against their own side: index SNPs, then measures."""
    n_loci: int

    @property
    def names(self) -> np.ndarray:
        """Each column's name."""
        return self.table["name"].to_numpy()


def gather_columns(
    cohort: Cohort,
    calls: Floats,
    measures: Floats,
    *,
    ordinal: str | Sequence[str] | None,
    in_loci: bool,
) -> Columns:
    """From subjects x SNPs and subjects x adjusted measures. Loci never look at the measures."""
    variants, n_snps = cohort.genotypes.variants, calls.shape[1]
    table = _name_columns(cohort)
    free = cohort.genotypes.continuous
    is_ordinal = np.concatenate([~free, _ordinal_measures(cohort.brain, ordinal)])
    is_ordinal[:n_snps][free] = _has_few_levels(calls[:, free])
    graded = ~is_ordinal[:n_snps]
    if graded.any():
        calls = calls.copy(order="F")
        calls[:, graded] = normal_scores(calls[:, graded])
    scores, left = adjusted_scores(calls, cohort)

    node = np.arange(len(table))
    if in_loci:
        locus, indexes = clump(unit_rows(scores).T.astype(np.float32), variants)
        node[:n_snps] = indexes[locus]
    indexes = np.unique(node[:n_snps])
    step = -(-indexes.size // MOST_LOCI_IN_PAIRS) if in_loci else 1
    nodes = np.concatenate([indexes[::step], node[n_snps:]])

    levels = np.empty((len(calls), len(table)), dtype=np.float64, order="F")
    levels[:, :n_snps] = np.where(free, calls, round_to_calls(calls))
    levels[:, n_snps:] = np.where(is_ordinal[n_snps:], cohort.brain.to_numpy(dtype=float), measures)
    mapped, chromosome = mapped_chromosomes(variants), np.full(len(table), UNPLACED)
    chromosome[:n_snps] = np.where(mapped == "", UNPLACED, pd.factorize(mapped)[0])
    variables = Variables(
        scores=np.concatenate([scores, measures.T]),
        n_snps=n_snps,
        node=node,
        chromosome=chromosome,
        noise=latent_noise(levels, is_ordinal, nodes, np.append(left, np.ones(measures.shape[1]))),
        covariates=cohort.design.shape[1],
        clusters=cohort.relatives.clusters if cohort.relatives else None,
        inflation=chance_inflation(scores, indexes, chromosome) if cohort.relatives else 1.0,
    )
    return Columns(table, levels, is_ordinal, variables, nodes, indexes.size)


def _name_columns(cohort: Cohort) -> pd.DataFrame:
    variants = cohort.genotypes.variants
    if (clash := cohort.brain.columns.intersection(variants["id"])).size:
        raise InputError(
            f"{cohort.genotypes.name}: {clash[0]!r} names both a SNP and a measure. Rename one."
        )
    snps = variants[["id", "chromosome", "position", "counted_allele"]].rename(
        columns={"id": "name"}
    )
    measures = pd.DataFrame({"name": cohort.brain.columns, "chromosome": "", "counted_allele": ""})
    table = pd.concat([snps.astype({"position": "Int64"}), measures], ignore_index=True)
    table["position"] = table["position"].mask(table["position"] == 0)
    return table.astype({"name": "str", "chromosome": "str", "counted_allele": "str"})


def _has_few_levels(values: Floats) -> Mask:
    counts = [np.unique(column[~np.isnan(column)]).size for column in values.T]
    return np.array(counts, dtype=int) <= _MOST_LEVELS


def _ordinal_measures(brain: pd.DataFrame, named: str | Sequence[str] | None) -> Mask:
    names = [name.strip() for name in named.split(",")] if isinstance(named, str) else named or []
    if unknown := [name for name in names if name not in brain]:
        raise InputError(
            f"--ordinal names {unknown[0]!r}, which is not among the usable measures. Choose from "
            f"{first_few(brain.columns, 10)}."
        )
    return _has_few_levels(brain.to_numpy(dtype=float)) | brain.columns.isin(names)
