"""Lists of SNPs and of genes, and downloads from the GWAS Catalog."""

import difflib
import os
from decimal import Decimal, InvalidOperation
from pathlib import Path

import numpy as np
import pandas as pd

from genlace.data.annotation import places_in_names, standard_chromosomes
from genlace.errors import InputError
from genlace.io.rows import Rows
from genlace.io.tables.cells import read_cells
from genlace.io.tables.sheet import Sheet, find_column, sheet_from_rows

_SNP_HEADERS = (
    *("rsid", "rsids", "snp", "snps", "snp_id", "rs_id", "rs", "variant_id", "variant", "marker"),
    *("MarkerName", "id", "name"),
)
CHROMOSOME_HEADERS = ("hm_chr", "chr_name", "chromosome", "chr", "chrom")
POSITION_HEADERS = ("hm_pos", "chr_position", "position", "base_pair_location", "pos", "bp")
_GENE_HEADERS = ("gene", "genes", "symbol", "gene_symbol", "gene_name", "hgnc_symbol", "name")
_LIKE_A_SNP = r"(?i)rs\d+.*|\w+[:_]\d+.*"
_LIKE_A_GENE = r"[A-Za-z][\w.-]+"
_OPENING_ROWS = 20
_CATALOG_TRAITS = ("DISEASE/TRAIT", "MAPPED_TRAIT")
_SEVERAL = r"\s*[;,]\s*|\s+x\s+"


def read_snps(
    path: str | os.PathLike[str], *, trait: str | None = None, p_value: float | None = None
) -> pd.DataFrame:
    """Read a list of SNPs, or choose SNPs from a GWAS Catalog download.

    Parameters
    ----------
    path : path
        IDs or ``CHR:POSITION``, one after another or in a column of a table.
    trait : str, optional
        Keep the Catalog's associations whose trait holds this text, in any letter case.
    p_value : float, optional
        Keep the Catalog's associations with a p-value no larger.

    Returns
    -------
    DataFrame
        ``id, chromosome, position``, for `select_snps`. From the Catalog also ``neg_log10_p``,
        strongest first.
    """
    path = Path(path)
    rows, _ = read_cells(path, unquoted_if=_CATALOG_TRAITS[0])
    if _header_row(rows, _CATALOG_TRAITS[:1]) is not None:
        snps = _from_catalog(sheet_from_rows(rows), trait, p_value)
    elif trait is not None or p_value is not None:
        raise InputError(
            f"{path.name}: --trait and --catalog-p choose from a GWAS Catalog download, and it has "
            "no column DISEASE/TRAIT. Leave them out, or give such a download."
        )
    else:
        snps = _read_snp_names(rows).to_frame("id")
        snps = snps.join(places_in_names(snps["id"])).fillna({"chromosome": "", "position": 0})
    snps = snps.astype({"position": "int64"}).reset_index(drop=True)
    snps.attrs["source"] = path.name
    return snps


def read_gene_list(path: str | os.PathLike[str]) -> list[str]:
    """Read gene names, one after another or in a column of a table."""
    return list(_read_names(read_cells(Path(path))[0], _GENE_HEADERS, _LIKE_A_GENE))


def _header_row(rows: Rows, names: tuple[str, ...]) -> tuple[int, int] | None:
    """The row and the place of the first of these column names."""
    for row in range(min(len(rows), _OPENING_ROWS)):
        cells = rows.row(row)[:100]
        if (name := find_column(cells, *names)) is not None:
            return row, cells.index(name)
    return None


def _read_snp_names(rows: Rows) -> pd.Series:
    """The list's IDs, or CHR:POSITION if it has a column for each and none of IDs."""
    placed = _header_row(rows, CHROMOSOME_HEADERS) and _header_row(rows, POSITION_HEADERS)
    if not placed or _header_row(rows, _SNP_HEADERS):
        return _read_names(rows, _SNP_HEADERS, _LIKE_A_SNP)
    sheet = sheet_from_rows(rows)
    positions = sheet.integers(sheet.require(*POSITION_HEADERS)).astype(str)
    return (sheet.text(sheet.require(*CHROMOSOME_HEADERS)) + ":" + positions).drop_duplicates()


def _read_names(rows: Rows, headers: tuple[str, ...], pattern: str) -> pd.Series:
    """The column under one of ``headers``, or else every cell like ``pattern``, or the first."""
    if header := _header_row(rows, headers):
        names = rows[header[0] + 1 :].column(header[1])
        names = names[~names.str.fullmatch("(grand )?total:?", case=False)]
    else:
        names, firsts = pd.Series(rows.cells, dtype="str"), rows.column(0)
        alike = names[names.str.fullmatch(pattern)]
        if rows.widths.max(initial=0) > 1 < len(rows):
            names = alike if 2 * len(alike) >= firsts.ne("").sum() else firsts
    names = names.str.strip("\"',;")
    names = names[names.ne("") & ~names.str.contains(r"^#|\s")].drop_duplicates()
    if names.empty:
        raise InputError(f"{rows.source}: it lists no names. Write one on each line.")
    return names


def _from_catalog(sheet: Sheet, trait: str | None, p_value: float | None) -> pd.DataFrame:
    kept = np.ones(len(sheet), bool) if trait is None else _with_trait(sheet, trait)
    strength = _neg_log10_p(sheet)
    if p_value is not None:
        # The Catalog rounds its logarithms.
        kept = kept & (strength >= -np.log10(p_value) - 1e-6)
        if not kept.any():
            raise InputError(
                f"{sheet.source}: no chosen association has p <= {p_value:g}. Raise --catalog-p."
            )
    cells = (sheet.select(kept).text(sheet.require(name)) for name in ("SNPS", "CHR_ID", "CHR_POS"))
    found = []
    for *lists, value in zip(
        *(cell.str.split(_SEVERAL) for cell in cells), strength[kept], strict=True
    ):
        ids, chromosomes, positions = lists
        # A row of several SNPs may list fewer positions, and then nothing pairs them.
        if not len(ids) == len(chromosomes) == len(positions):
            chromosomes = positions = [""] * len(ids)
        found += [(*snp, value) for snp in zip(ids, chromosomes, positions, strict=True)]
    snps = pd.DataFrame(found, columns=["id", "chromosome", "position", "neg_log10_p"])
    snps["chromosome"] = standard_chromosomes(snps["chromosome"])
    snps["position"] = snps["position"].where(snps["position"].str.fullmatch(r"[0-9]{1,12}"), "0")
    snps = snps[snps["id"] != ""].sort_values("neg_log10_p", ascending=False, kind="stable")
    snps = snps.drop_duplicates("id")
    snps.attrs["build"] = "GRCh38"
    return snps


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
