"""Map SNPs to genes by position."""

import numpy as np
import pandas as pd

from genlace.data.annotation import standard_chromosomes
from genlace.errors import InputError
from genlace.numerics.types import Ints
from genlace.prepare.builds import check_builds

_CHROMOSOME_SPAN = 1 << 40


def snps_in_genes(variants: pd.DataFrame, genes: pd.DataFrame, flank: int = 0) -> pd.DataFrame:
    """One row for each SNP in each gene: ``snp``, a row number of ``variants``, and ``gene``.

    >>> variants = pd.DataFrame({"chromosome": "1", "position": [99, 100, 200, 201]})
    >>> genes = pd.DataFrame({"gene": ["A"], "chromosome": "chr1", "start": 100, "end": 200})
    >>> snps_in_genes(variants, genes)["snp"].tolist()
    [1, 2]
    """
    places, starts, ends = _on_one_line(variants, genes)
    return _overlaps(places, starts - flank, ends + flank, genes["gene"])


def name_genes(variants: pd.DataFrame, genes: pd.DataFrame, flank: int = 0) -> pd.DataFrame:
    """For each SNP, the ``genes`` that hold it, the ``nearest_gene`` and the ``gene_distance``."""
    places, starts, ends = _on_one_line(variants, genes)
    pairs = _overlaps(places, starts - flank, ends + flank, genes["gene"])
    shared = pairs["snp"].duplicated(keep=False)
    listed = pd.concat(
        [
            pairs[~shared].set_index("snp")["gene"],
            pairs[shared].groupby("snp")["gene"].agg(",".join),
        ]
    )
    nearest, distance = _nearest(places, starts, ends)
    known = (places >= 0) & (distance < _CHROMOSOME_SPAN // 2)
    return pd.DataFrame(
        {
            "genes": listed.reindex(range(len(variants)), fill_value="").astype("str").array,
            "nearest_gene": genes["gene"].iloc[nearest].where(known, "").array,
            "gene_distance": pd.Series(distance, dtype="Int64").where(known).array,
        },
        index=variants.index,
    )


def check_genes(variants: pd.DataFrame, genes: pd.DataFrame) -> str:
    """Refuse genes that the SNPs cannot be mapped to, and otherwise say what is known of builds."""
    source = genes.attrs.get("source", "genes")
    variants, genes = (
        table.assign(chromosome=standard_chromosomes(table["chromosome"]))
        for table in (variants, genes)
    )
    placed = variants["position"].fillna(0).gt(0) & variants["chromosome"].ne("")
    ours, theirs = variants["chromosome"][placed].unique(), genes["chromosome"].unique()
    if len(variants) and not len(ours):
        raise InputError(
            f"{source}: the genotypes have no positions, so they cannot be mapped to genes. "
            "Give them as PLINK, VCF or BGEN files, or leave out --genes."
        )
    if len(variants) and not ours.isin(theirs).any():
        raise InputError(
            f"{source}: its chromosomes ({', '.join(theirs[:4])}, ...) are none of those of "
            f"the SNPs ({', '.join(ours[:4])}, ...). Spell them the same way."
        )
    return check_builds(variants[placed], genes)


def _on_one_line(variants: pd.DataFrame, genes: pd.DataFrame) -> tuple[Ints, Ints, Ints]:
    """SNPs, gene starts and gene ends with the chromosomes laid far apart. -1 is no place."""
    check_genes(variants, genes)
    ours, theirs = (standard_chromosomes(table["chromosome"]) for table in (variants, genes))
    positions = variants["position"].fillna(0).to_numpy(np.int64)
    placed = (positions > 0) & ours.ne("").to_numpy()
    chromosomes = pd.Index(theirs.unique())
    codes = chromosomes.get_indexer(ours)
    origins = (chromosomes.get_indexer(theirs) + 1) * _CHROMOSOME_SPAN
    places = np.where(placed & (codes >= 0), (codes + 1) * _CHROMOSOME_SPAN + positions, -1)
    return places, origins + genes["start"].to_numpy(), origins + genes["end"].to_numpy()


def _overlaps(places: Ints, starts: Ints, ends: Ints, names: pd.Series) -> pd.DataFrame:
    order = np.argsort(places, kind="stable")
    first = np.searchsorted(places, starts, "left", sorter=order)
    counts = np.maximum(np.searchsorted(places, ends, "right", sorter=order) - first, 0)
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    pairs = {"snp": order[np.repeat(first, counts) + within], "gene": names.array.repeat(counts)}
    return pd.DataFrame(pairs).drop_duplicates().sort_values(["snp", "gene"], ignore_index=True)


def _nearest(places: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The closer of the next gene to start and the one that reaches furthest of those begun."""
    order = np.argsort(starts, kind="stable")
    reach = np.maximum.accumulate(ends[order])
    begun = np.searchsorted(starts[order], places, "right")
    behind = order[np.searchsorted(reach, reach[np.maximum(begun - 1, 0)])]
    candidates = np.stack([behind, order[np.minimum(begun, order.size - 1)]])
    gaps = np.maximum(starts[candidates] - places, places - ends[candidates]).clip(min=0)
    return np.choose(gaps.argmin(axis=0), candidates), gaps.min(axis=0)
