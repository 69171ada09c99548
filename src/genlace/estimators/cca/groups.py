"""Say which columns make each feature: from labels, from genes, or in windows along the genome."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.prepare.genes import snps_in_genes
from genlace.prepare.loci import genome_order

_WIDEST_GAP = 1_000_000
_MOST_SINGLE_SNPS, _MOST_WINDOWS, _SMALLEST_WINDOW = 2_000, 10_000, 10
_GENE_COLUMNS = {"gene", "chromosome", "start", "end"}


class Grouping(NamedTuple):
    """One side's features, before quality control."""

    members: pd.DataFrame
    """``label`` as the user gave it, ``feature`` as text, and ``member``."""
    unit: str


def group_snps(genotypes: Genotypes, groups: Any, window: int | None, flank: int) -> Grouping:
    """By a table of genes, by labels, in windows, or each SNP alone."""
    variants = genotypes.variants
    if groups is not None and window is not None:
        raise InputError("SNPs cannot be grouped both in windows and by genes or labels. Give one.")
    if isinstance(groups, pd.DataFrame):
        return Grouping(_in_genes(genotypes, groups, flank), "gene")
    if flank:
        raise InputError("A flank widens genes, and no genes were given. Add --genes.")
    if groups is None and window is None:
        window = _usual_window(variants)
    if window is not None and window > 1:
        return Grouping(_in_windows(variants, window), "SNP window")
    single = "feature" if genotypes.continuous.all() else "SNP"
    members = _by_label(pd.Index(variants["id"]), groups, "x_groups")
    return Grouping(members, single if groups is None else "group")


def group_measures(columns: pd.Index, groups: Any) -> Grouping:
    """By labels, or each column alone."""
    return Grouping(
        _by_label(columns, groups, "y_groups"), "measure" if groups is None else "region"
    )


def _usual_window(variants: pd.DataFrame) -> int | None:
    """SNPs to a window: none for a candidate list or a plain table, and more as the file grows."""
    if (variants["position"] > 0).sum() <= _MOST_SINGLE_SNPS:
        return None
    return max(_SMALLEST_WINDOW, -(-len(variants) // _MOST_WINDOWS))


def _members(labels: Any, members: Any) -> pd.DataFrame:
    table = pd.DataFrame({"label": pd.Index(labels), "member": pd.Index(members, dtype="str")})
    return table.assign(feature=table["label"].astype(str)).drop_duplicates(["feature", "member"])


def _by_label(columns: pd.Index, groups: Any, option: str) -> pd.DataFrame:
    """A column with no label is a feature of its own."""
    if groups is None:
        return _members(columns, columns)
    if isinstance(groups, Mapping):
        groups = pd.Series(groups)
        if groups.map(pd.api.types.is_list_like).all():
            listed = groups.map(list).explode().dropna()
            groups = pd.Series(listed.index, index=pd.Index(listed.tolist()))
    elif not isinstance(groups, pd.Series):
        if np.ndim(groups) != 1 or len(groups) != len(columns):
            raise InputError(
                f"{option} has shape {np.shape(groups)}, but there are {len(columns)} columns. "
                "Give one label for each column, or a dictionary from each group to its columns."
            )
        groups = pd.Series(list(groups), index=columns)
    places = columns.get_indexer(groups.index.astype(str))
    if (places < 0).all() and groups.index.isin(range(len(columns))).all():
        places = groups.index.to_numpy(int)
    if (places < 0).all():
        raise InputError(
            f"{option} names none of the columns ({', '.join(columns[:3])}, ...). "
            "Index it by column name, or give a list with one label for each column."
        )
    known = (places >= 0) & groups.notna().to_numpy()
    alone = columns.delete(places[known])
    return _members([*groups[known], *alone], [*columns[places[known]], *alone])


def _in_genes(genotypes: Genotypes, genes: pd.DataFrame, flank: int) -> pd.DataFrame:
    source, variants = genes.attrs.get("source", "x_groups"), genotypes.variants
    if not set(genes) >= _GENE_COLUMNS:
        raise InputError(f"{source} needs columns gene, chromosome, start and end. Use read_genes.")
    pairs = snps_in_genes(variants, genes, flank).sort_values(["snp", "gene"])
    if pairs.empty:
        raise InputError(
            f"{source}: none of the {len(variants):,} SNPs of {genotypes.name} lies in a gene. "
            "Check that both use the same genome build, or widen the genes with --flank."
        )
    # A polygenic score lies in no gene, and is a feature of its own.
    scores, ids = variants["id"][genotypes.continuous], variants["id"].iloc[pairs["snp"]]
    return _members([*pairs["gene"], *scores], [*ids, *scores])


def _in_windows(variants: pd.DataFrame, size: int) -> pd.DataFrame:
    """Runs of neighbours that no wide gap breaks. A SNP with no position stays alone."""
    snps = variants.iloc[genome_order(variants)].reset_index(drop=True)
    chromosome, position = snps["chromosome"], snps["position"]
    if not (placed := (position > 0) & chromosome.ne("")).any():
        raise InputError(
            "--window needs SNP positions. Give genotypes as PLINK, VCF or BGEN files."
        )
    joined = placed & placed.shift(fill_value=False) & chromosome.eq(chromosome.shift())
    runs = (~joined | (position.diff() > _WIDEST_GAP)).cumsum()
    windows = position.groupby((runs.groupby(runs).cumcount() % size == 0).cumsum())
    first, last = (windows.transform(end).astype(str) for end in ("first", "last"))
    names = (chromosome + ":" + first + "-" + last).where(windows.transform("size") > 1, snps["id"])
    return _members(names, snps["id"])
