"""Genotypes as a subjects x SNPs table of counts, dosages or letters, which is read whole."""

from pathlib import Path

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.genotypes.fileset import Fileset, variant_table
from genlace.io.genotypes.raw import describe_columns
from genlace.io.tables import read_table
from genlace.prepare.arguments import as_genotypes

_NO_CALL = r"[0N.-][/| ]?[0N.-]|N[CD]"


def open_table(path: Path) -> Fileset:
    """Open a table. Columns named as PLINK names them, such as rs1_G, give the counted allele."""
    table = read_table(path)
    names = pd.Series(table.columns, dtype="str")
    is_snp, variants = describe_columns(names)
    table = table.loc[:, is_snp]
    named_alleles = variants["counted_allele"].str.fullmatch("[ACGT]+|0").mean() > 0.9
    if not (named_alleles and names[is_snp].str.contains(r"\d.*_").all()):
        variants = variant_table(table.columns)
    for place in np.flatnonzero(table.dtypes == "str"):
        counts, alleles = _count_letters(table.iloc[:, place], path)
        table.isetitem(place, counts)
        variants.loc[place, ["counted_allele", "other_allele"]] = alleles
    genotypes = as_genotypes(table)
    if genotypes.continuous.any():
        variants = variants.assign(continuous=genotypes.continuous)
    return Fileset(
        genotypes.source, table.index, variants, notes=(*table.attrs["notes"], *genotypes.notes)
    )


def _count_letters(calls: pd.Series, path: Path) -> tuple[pd.Series, list[str]]:
    """Copies of the later letter of the alphabet, so that every cohort counts the same allele."""
    calls = calls.mask(calls.str.fullmatch(_NO_CALL))
    letters = calls.str.upper().str.replace(r"[/| ]", "", regex=True)
    for call in calls[calls.notna() & ~letters.str.fullmatch("[ABCGTDI]{2}")][:1]:
        raise InputError(
            f"{path.name}, column {calls.name!r}: {call[:60]!r} is neither a count nor a pair of "
            "alleles such as AG. Correct it, or move the column to the covariates."
        )
    alleles = sorted(set("".join(letters.dropna())), reverse=True)
    if len(alleles) > 2:
        raise InputError(
            f"{path.name}, column {calls.name!r}: it has the alleles {', '.join(alleles[::-1])}. "
            "Check the strand, or give a multi-allelic site as VCF."
        )
    counted, other, *_ = *alleles, "", ""
    return letters.str.count(counted or "-").astype(float), [counted, other]
