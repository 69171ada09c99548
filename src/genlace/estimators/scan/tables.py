"""From the arrays that blocks return to tables with names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genlace.association.summaries import qq_ranks, qq_table
from genlace.data import VARIANT_COLUMNS, Cohort
from genlace.estimators.scan.blocks import BIN_WIDTH, BINS, PAIR_COLUMNS, Arrays
from genlace.estimators.scan.statistics import Linear
from genlace.numerics.tails import p_of_neg_log10
from genlace.numerics.types import Floats, Ints
from genlace.prepare.loci import genome_order

_MANHATTAN_POINTS = 20_000


def pairs_of(blocks: Sequence[Arrays], name: str) -> pd.DataFrame:
    """One set of pairs from several blocks. ``snp`` and ``measure`` are still places."""
    keys = {column: f"{name}_{column}" for column in PAIR_COLUMNS}
    return pd.DataFrame(
        {column: np.concatenate([block[key] for block in blocks]) for column, key in keys.items()}
    )


def with_names(pairs: pd.DataFrame, cohort: Cohort, frequencies: Floats) -> pd.DataFrame:
    """Pairs with the columns of ``hits.tsv``, under the index of each one's SNP.

    ``frequencies`` has one value for each pair.
    """
    variants = cohort.genotypes.variants[list(VARIANT_COLUMNS)].iloc[pairs["snp"]]
    numbers = {name: pairs[name].to_numpy() for name in PAIR_COLUMNS[2:-1]}
    strength = pairs["neg_log10_p"].to_numpy()
    return variants.rename(columns={"id": "snp"}).assign(
        allele_frequency=frequencies,
        measure=cohort.brain.columns.astype("str").array.take(pairs["measure"].to_numpy()),
        **numbers,
        p_value=p_of_neg_log10(strength),
        neg_log10_p=strength,
    )


def all_pairs(block: Arrays, snps: Ints, cohort: Cohort) -> pd.DataFrame:
    """Every tested pair of a block that holds these SNPs."""
    pairs = pairs_of([block], "all")
    return with_names(pairs, cohort, block["allele_frequency"][np.searchsorted(snps, pairs["snp"])])


def quantiles(histogram: Ints, ranks: Ints, statistic: Linear) -> Floats:
    """The -log10 p of the pairs at these ranks from the top, to within a bin."""
    counts = np.r_[0, np.cumsum(histogram[::-1])]
    edges = np.arange(BINS, -1, -1) * BIN_WIDTH
    return statistic.neg_log10_p(np.interp(ranks - 0.5, counts, edges))


def qq_of(histogram: Ints, strongest: Floats, statistic: Linear) -> pd.DataFrame:
    """QQ points: exact among ``strongest``, the descending -log10 p of the top pairs."""
    count = int(histogram.sum())
    ranks = qq_ranks(count)
    observed, known = quantiles(histogram, ranks, statistic), ranks <= strongest.size
    observed[known] = strongest[ranks[known] - 1]
    return qq_table(np.minimum.accumulate(observed), count)


def manhattan_of(best: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Half the points are the strongest SNPs, and half are spread evenly over the rest."""
    points = best[["snp", "chromosome", "position", "measure", "neg_log10_p"]]
    if len(points) > _MANHATTAN_POINTS:
        half = _MANHATTAN_POINTS // 2
        order = np.argsort(-points["neg_log10_p"].to_numpy(), kind="stable")
        rest = np.sort(order[half:])
        points = points.iloc[np.r_[order[:half], rest[np.arange(half) * rest.size // half]]]
    points = points.iloc[genome_order(points.rename(columns={"snp": "id"}))]
    return points.assign(hit=points["neg_log10_p"] >= threshold)
