"""Weights of a polygenic score: PGS Catalog, GWAS Catalog, or a plain table."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from genlace.data.annotation import standard_chromosomes
from genlace.errors import InputError
from genlace.io.catalog import choose_associations, read_catalog_cells, refuse_choices
from genlace.io.lists import CHROMOSOME_HEADERS, POSITION_HEADERS
from genlace.io.tables.sheet import Sheet, sheet_from_rows
from genlace.numerics.types import Floats

_RISK_ALLELE = "STRONGEST SNP-RISK ALLELE"
_IDS: tuple[str, ...] = ("hm_rsID", "rsID", "id", "snp", "variant_id", "MarkerName")
_EFFECT_ALLELES = ("effect_allele", "counted_allele", "A1", "allele", "risk_allele")
_WEIGHTS = ("effect_weight", "weight", "beta", "effect", "score")
_RATIOS = ("OR", "odds_ratio", "HR", "hazard_ratio")
_NOT_ADDITIVE = ("is_haplotype", "is_diplotype", "is_interaction", "is_dominant", "is_recessive")


def read_weights(
    path: str | os.PathLike[str], *, trait: str | None = None, p_value: float | None = None
) -> pd.DataFrame:
    """Read the weights of a polygenic score.

    Parameters
    ----------
    path
        A PGS Catalog scoring file, a GWAS Catalog download, or a table with each SNP's ID or
        position, effect allele and weight. Without a header, its columns are ID, allele, weight.
    trait, p_value
        Choose from a GWAS Catalog download, as in `read_snps`.

    Returns
    -------
    pandas.DataFrame
        ``id``, ``chromosome``, ``position``, ``counted_allele`` (the effect allele),
        ``other_allele`` and ``weight``. Odds ratios become their logarithms.
    """
    sheet = sheet_from_rows(*read_catalog_cells(Path(path)), header=None)
    if is_catalog := bool(sheet.find(_RISK_ALLELE)):
        table, notes = _from_catalog(*choose_associations(sheet, trait, p_value), trait)
    else:
        refuse_choices(sheet.source, trait, p_value)
        table, notes = _from_columns(sheet)
    usable = np.isfinite(table["weight"]) & (table["counted_allele"] != "")
    if not usable.any():
        raise InputError(
            f"{sheet.source}: no row has one SNP with an effect allele and an additive weight. "
            "Check the file."
        )
    if lost := int((~usable).sum()):
        notes.append(f"{lost:,} rows lack a single SNP, an effect allele or an additive weight.")
    table = table[usable].reset_index(drop=True)
    table.attrs = {"source": sheet.source, "notes": [f"{sheet.source}: {note}" for note in notes]}
    if is_catalog:
        table.attrs["clump"] = True  # Studies report one locus under many SNPs.
    return table


def _text(sheet: Sheet, *names: str) -> pd.Series:
    """The first of these columns that has a value, row by row."""
    text = pd.Series("", index=range(len(sheet)), dtype="str")
    for column in filter(None, map(sheet.find, names)):
        text = text.where(text != "", sheet.labels(column).fillna(""))
    return text


def _table(ids: pd.Series, chromosomes: pd.Series, positions: pd.Series) -> pd.DataFrame:
    numbers = pd.to_numeric(positions, errors="coerce").fillna(0).astype(np.int64)
    return pd.DataFrame(
        {"id": ids, "chromosome": standard_chromosomes(chromosomes), "position": numbers}
    )


def _logarithm(ratios: pd.Series) -> pd.Series:
    return np.log(ratios.where(ratios > 0))


def _from_columns(sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    if not sheet.has_header and len(sheet.columns) != 3:
        raise InputError(
            f"{sheet.source}: it has {len(sheet.columns)} columns and no header. Give three (SNP, "
            "effect allele, weight), or name them in a first line."
        )
    if sheet.has_header:
        ids, alleles = _IDS, sheet.require(*_EFFECT_ALLELES)
        sheet.require(*_IDS, *POSITION_HEADERS)
        column = sheet.require(*_WEIGHTS, *_RATIOS)
    else:
        ids, alleles, column = ("1",), "2", "3"
    # A harmonised file has two builds' positions, which must not be mixed.
    places = [sheet.find(*names) or "" for names in (CHROMOSOME_HEADERS, POSITION_HEADERS)]
    table = _table(_text(sheet, *ids), *(_text(sheet, name) for name in places))
    weights = pd.Series(sheet.numbers([column])[:, 0])
    if column == sheet.find(*_RATIOS):
        weights = _logarithm(weights)
    for flag in _NOT_ADDITIVE:
        weights = weights.mask(_text(sheet, flag).str.lower() == "true")
    other = _text(sheet, "other_allele", "hm_inferOtherAllele", "A2")
    return table.assign(
        counted_allele=_text(sheet, alleles),
        other_allele=other.mask(other.str.contains("/"), ""),
        weight=weights,
    ), []


def _from_catalog(
    sheet: Sheet, strength: Floats, trait: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Each SNP takes its most significant row. A unit in the interval's text marks a beta."""
    named = _text(sheet, _RISK_ALLELE).str.extract(r"^\s*([^\s;]+?)\s*-\s*([ACGT]+)\s*$").fillna("")
    effects = pd.to_numeric(sheet.text(sheet.require("OR or BETA")), errors="coerce")
    direction = _text(sheet, "95% CI (TEXT)").str.lower()
    falls, rises = direction.str.contains("decrease"), direction.str.contains("increase")
    weights = effects.mask(falls, -effects.abs()).where(falls | rises, _logarithm(effects))
    table = _table(named[0], _text(sheet, "CHR_ID"), _text(sheet, "CHR_POS"))
    table = table.assign(counted_allele=named[1], other_allele="", weight=weights)
    table = table.iloc[np.argsort(-strength, kind="stable")]
    usable = table["weight"].notna() & (table["id"] != "")
    repeats = table["id"].where(usable).duplicated() & usable
    notes = []
    if repeats.any():
        notes.append(f"{repeats.sum():,} rows repeat a SNP, whose strongest row is used.")
    traits = _text(sheet, "DISEASE/TRAIT")[usable].value_counts().index
    if len(traits) > 1 and trait is None:
        raise InputError(
            f"{sheet.source}: its weights are for {len(traits)} traits, such as "
            f"{'; '.join(traits[:3])}. Choose with --trait."
        )
    if len(traits) > 1:
        notes.append(f"the score mixes the {len(traits)} traits whose names hold {trait!r}.")
    return table[~repeats], notes
