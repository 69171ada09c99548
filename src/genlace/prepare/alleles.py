"""Find another study's SNPs in a genotype file, and tell which allele each side counts."""

import numpy as np
import pandas as pd

from genlace.numerics.types import Ints

_COMPLEMENTS = {"A": "T", "C": "G", "G": "C", "T": "A"}
_SIGNS = {"same": 1, "swapped": -1, "other strand": 1, "other strand, swapped": -1, "unknown": 1}
_STRAY_FLIPS = 0.02
# Positions of another genome build meet a few SNPs by chance.
_LEAST_FOUND_BY_POSITION = 0.05


def match_variants(wanted: pd.DataFrame, variants: pd.DataFrame) -> pd.DataFrame:
    """Match by ID, or else by position. Both tables have `VARIANT_COLUMNS`.

    For each wanted SNP: its ``place`` in ``variants`` or -1; the ``sign`` that turns an effect of
    the wanted allele into one of the counted allele; how the ``alleles`` relate; and the ``reason``
    for no match. Where the two disagree on strand, A/T and C/G SNPs cannot be aligned.
    """
    wanted, variants = wanted.reset_index(drop=True), variants.reset_index(drop=True)
    by_id = pd.Index(variants["id"]).get_indexer(wanted["id"])
    rows = np.flatnonzero(by_id >= 0)
    nearby, places = _by_position(wanted, variants, by_id)
    rows, places = np.r_[rows, nearby], np.r_[by_id[rows], places]
    alleles, palindromic = _relate(wanted.iloc[rows], variants.iloc[places])
    flipped = np.strings.startswith(alleles, "other")
    telling = ~palindromic & (alleles != "") & (alleles != "unknown")
    ambiguous = palindromic & (flipped.sum() > _STRAY_FLIPS * telling.sum())
    reasons = ["its alleles differ", "its strand cannot be told"]
    found = pd.DataFrame(
        {
            "row": rows,
            "place": places,
            "alleles": alleles,
            "reason": np.select([alleles == "", ambiguous], reasons, ""),
            "flipped": flipped,
        }
    )
    found = found.sort_values(["reason", "flipped"], kind="stable").drop_duplicates("row")
    found = found.set_index("row").reindex(wanted.index)
    matched = found["reason"] == ""
    return pd.DataFrame(
        {
            "place": found["place"].where(matched, -1).astype(int),
            "sign": found["alleles"].map(_SIGNS).where(matched, 0).astype(int),
            "alleles": found["alleles"].where(matched, "").astype("str"),
            "reason": found["reason"].fillna("not in the genotypes").astype("str"),
        }
    )


def _by_position(wanted: pd.DataFrame, variants: pd.DataFrame, by_id: Ints) -> tuple[Ints, Ints]:
    """Rows that no ID matched, with the places at their position, if the builds seem to agree."""
    keys = ["chromosome", "position"]
    placed = (wanted["position"] > 0) & wanted["chromosome"].isin(variants["chromosome"].unique())
    pairs = wanted.loc[placed, keys].reset_index(names="row")
    pairs = pairs.merge(variants[keys].reset_index(names="place"), on=keys)
    named = np.flatnonzero(placed & (by_id >= 0))
    if named.size:
        agree = np.isin(named, pairs["row"]).mean() > 0.5
    else:
        agree = pairs["row"].nunique() >= _LEAST_FOUND_BY_POSITION * placed.sum()
    pairs = pairs[(by_id[pairs["row"]] < 0) & agree]
    return pairs["row"].to_numpy(), pairs["place"].to_numpy()


def _relate(wanted: pd.DataFrame, found: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """How each pair's alleles relate, or "", and whether the strands of that SNP read alike."""
    effect, other, counted, uncounted = (
        table[column].str.upper().reset_index(drop=True)
        for table in (wanted, found)
        for column in ("counted_allele", "other_allele")
    )
    counted_back, uncounted_back = counted.map(_COMPLEMENTS), uncounted.map(_COMPLEMENTS)

    def fits(first: pd.Series, second: pd.Series) -> pd.Series:
        return (effect == first) & ((other == second) | (other == "") | (second == ""))

    cases = {
        "unknown": (effect == "") | (counted == ""),
        "same": fits(counted, uncounted),
        "swapped": fits(uncounted, counted),
        "other strand": fits(counted_back, uncounted_back),
        "other strand, swapped": fits(uncounted_back, counted_back),
    }
    return np.select(list(cases.values()), list(cases), ""), (counted == uncounted_back).to_numpy()
