"""Downloads from the GWAS Catalog, which give both SNPs to keep and the weights of a score."""

import difflib
from decimal import Decimal, InvalidOperation
from pathlib import Path

import numpy as np

from genlace.errors import InputError
from genlace.io.rows import Rows
from genlace.io.tables.cells import read_cells
from genlace.io.tables.sheet import Sheet, find_header
from genlace.numerics.types import Floats

_CATALOG_TRAITS = ("DISEASE/TRAIT", "MAPPED_TRAIT")


def read_catalog_cells(path: Path) -> tuple[Rows, str | None]:
    """`read_cells`, for a file that may be the Catalog's, whose quotation marks do not pair."""
    return read_cells(path, unquoted_if=_CATALOG_TRAITS[0])


def is_catalog(rows: Rows) -> bool:
    """Whether these rows are the Catalog's associations."""
    return find_header(rows, _CATALOG_TRAITS[:1]) is not None


def refuse_choices(source: str, trait: str | None, p_value: float | None) -> None:
    """Refuse a trait or a p-value for a file that is not the Catalog's."""
    if trait is not None or p_value is not None:
        raise InputError(
            f"{source}: --trait and --catalog-p choose from a GWAS Catalog download, and it has "
            "no column DISEASE/TRAIT. Leave them out, or give such a download."
        )


def choose_associations(
    sheet: Sheet, trait: str | None, p_value: float | None
) -> tuple[Sheet, Floats]:
    """The rows of this trait with a p-value no larger, and the -log10 p of each."""
    kept = np.ones(len(sheet), bool) if trait is None else _with_trait(sheet, trait)
    strength = _neg_log10_p(sheet)
    if p_value is not None:
        # The Catalog rounds its logarithms.
        kept = kept & (strength >= -np.log10(p_value) - 1e-6)
        if not kept.any():
            raise InputError(
                f"{sheet.source}: no chosen association has p <= {p_value:g}. Raise --catalog-p."
            )
    return sheet.select(kept), strength[kept]


def _with_trait(sheet: Sheet, trait: str) -> np.ndarray:
    sheet.require(*_CATALOG_TRAITS)
    traits = [sheet.text(column) for name in _CATALOG_TRAITS if (column := sheet.find(name))]
    found = np.any(
        [text.str.contains(trait.strip(), case=False, regex=False) for text in traits], 0
    )
    if not found.any():
        near = difflib.get_close_matches(trait, traits[0].unique(), n=3, cutoff=0)
        raise InputError(
            f"{sheet.source}: no trait holds {trait!r}. The nearest are {'; '.join(near)}."
        )
    return np.asarray(found)


def _neg_log10_p(sheet: Sheet) -> np.ndarray:
    """The Catalog's own logarithm where it has one, since 1E-400 is 0 as a float."""

    def strength(text: str) -> float:
        try:
            return -float(Decimal(text.replace(",", ".")).log10())
        except InvalidOperation:
            return np.nan

    column = sheet.find("PVALUE_MLOG")
    values = sheet.numbers([column])[:, 0].copy() if column else np.full(len(sheet), np.nan)
    if (gaps := ~np.isfinite(values)).any():
        values[gaps] = list(map(strength, sheet.text(sheet.require("P-VALUE"))[gaps]))
    return values
