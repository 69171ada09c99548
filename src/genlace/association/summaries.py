"""Small summaries of many tests, for figures."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import chdtri

from genlace.numerics.types import Floats, Ints

FEWEST_IN_GROUP = 5
"""A smaller group's mean says too much about its members."""
_QQ_POINTS = 500
_MEAN_COLUMNS = {
    "snp": "str",
    "measure": "str",
    "genotype": int,
    "n": int,
    "mean": float,
    "standard_error": float,
}


def qq_ranks(count: int) -> Ints:
    """The ranks, from 1, that a QQ plot of ``count`` tests shows: all of the first, then fewer."""
    return np.unique(np.geomspace(1, max(count, 1), _QQ_POINTS).round().astype(np.int64))[:count]


def qq_table(observed: Floats, count: int) -> pd.DataFrame:
    """A QQ plot's points, from the -log10 p at each of ``qq_ranks(count)``."""
    ranks = qq_ranks(count)
    expected = -np.log10(ranks / (count + 1))
    return pd.DataFrame({"rank": ranks, "expected": expected, "observed": observed})


def qq_points(neg_log10_p: Floats) -> pd.DataFrame:
    """At most 500 points of a QQ plot: ``rank``, ``expected`` and ``observed`` -log10 p."""
    ordered = np.sort(neg_log10_p[~np.isnan(neg_log10_p)])[::-1]
    return qq_table(ordered[qq_ranks(ordered.size) - 1], ordered.size)


def inflation_factor(neg_log10_p: Floats) -> float:
    """The median chi-square over what chance gives: 1 for calibrated tests of true nulls.

    >>> round(inflation_factor(-np.log10([0.1, 0.5, 0.9])), 6)
    1.0
    """
    tested = neg_log10_p[~np.isnan(neg_log10_p)]
    if not tested.size:
        return float("nan")
    return float(chdtri(1, 10.0 ** -min(float(np.median(tested)), 300)) / chdtri(1, 0.5))


def genotype_means(pairs: Iterable[tuple[str, str, Floats, Floats]]) -> pd.DataFrame:
    """A measure's mean for each genotype, from (SNP, measure, calls, values) for each pair.

    Dosages count as their nearest call. Groups of fewer than five subjects are left out.
    """
    rows = []
    for snp, measure, calls, values in pairs:
        for genotype in range(3):
            group = values[(np.rint(calls) == genotype) & ~np.isnan(values)]
            if group.size >= FEWEST_IN_GROUP:
                error = group.std(ddof=1) / np.sqrt(group.size)
                rows.append((snp, measure, genotype, group.size, group.mean(), error))
    return pd.DataFrame(rows, columns=list(_MEAN_COLUMNS)).astype(_MEAN_COLUMNS)
