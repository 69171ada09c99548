"""Give every subject and every variant a name of its own, the same in each format."""

import pandas as pd

from genlace.data.annotation import places_in_names, standard_chromosomes
from genlace.prepare.alignment import subject_ids


def name_subjects(
    ids: pd.Index, family_ids: pd.Index | None, source: str
) -> tuple[pd.Index, list[str]]:
    """The IIDs, or FID_IID where an IID is unique only within its family."""
    if family_ids is None or ids.is_unique or not (joined := family_ids + "_" + ids).is_unique:
        return subject_ids(ids, source).rename(None), []
    return joined, [f"IIDs repeat between the families of {source}, so subjects are FID_IID."]


def name_variants(variants: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Variants with one spelling of chromosomes and of unknowns, and with unique IDs.

    >>> from genlace.io.genotypes.fileset import variant_table
    >>> found = variant_table(["rs1", "rs1", "."], "chr1", [5, 5, 9], ["G", "T", "C"], "A")
    >>> name_variants(found)[0]["id"].tolist()
    ['rs1_G', 'rs1_T', '1:9:A:C']
    """
    variants, notes = variants.copy(deep=False), []
    if (
        len(variants)
        and not variants["position"].any()
        and len(places_in_names(variants["id"][:1]))
    ):
        places = places_in_names(variants["id"])
        if len(places) == len(variants):
            variants[["chromosome", "position"]] = places
    variants["chromosome"] = standard_chromosomes(variants["chromosome"])
    for column in ("counted_allele", "other_allele"):
        if (unknown := variants[column].isin([".", "0"])).any():
            variants[column] = variants[column].mask(unknown, "")
    ids = variants["id"]
    if (unnamed := ids.isin(["", "."])).any():
        parts = variants.loc[unnamed, ["chromosome", "position", "other_allele", "counted_allele"]]
        chromosome, *others = (part.astype("str") for _, part in parts.items())
        ids = ids.mask(unnamed, sum((":" + part for part in others), start=chromosome))
    if not ids.is_unique:
        repeated = ids.duplicated(keep=False)
        notes.append(
            f"{repeated.sum():,} variants share an ID, as the alleles of one site do, so their "
            "counted allele was added to it."
        )
        ids = ids.mask(repeated, ids + "_" + variants["counted_allele"])
        while not (copies := ids[ids.duplicated()]).empty:
            ids[copies.index] = copies + "#" + (copies.groupby(copies).cumcount() + 2).astype("str")
    return variants.assign(id=ids), notes
