"""Lists of SNPs and of genes."""

import os
from pathlib import Path

import pandas as pd

from genlace.data.annotation import places_in_names, standard_chromosomes
from genlace.errors import InputError
from genlace.io.catalog import choose_associations, is_catalog, read_catalog_cells, refuse_choices
from genlace.io.rows import Rows
from genlace.io.tables.cells import read_cells
from genlace.io.tables.sheet import Sheet, find_header, sheet_from_rows
from genlace.numerics.types import Floats

_SNP_HEADERS = (
    *("rsid", "rsids", "snp", "snps", "snp_id", "rs_id", "rs", "variant_id", "variant", "marker"),
    *("MarkerName", "id", "name"),
)
CHROMOSOME_HEADERS = ("hm_chr", "chr_name", "chromosome", "chr", "chrom")
POSITION_HEADERS = ("hm_pos", "chr_position", "position", "base_pair_location", "pos", "bp")
_GENE_HEADERS = ("gene", "genes", "symbol", "gene_symbol", "gene_name", "hgnc_symbol", "name")
_LIKE_A_SNP = r"(?i)rs\d+.*|\w+[:_]\d+.*"
_LIKE_A_GENE = r"[A-Za-z][\w.-]+"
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
    rows, _ = read_catalog_cells(path)
    if is_catalog(rows):
        snps = _from_catalog(*choose_associations(sheet_from_rows(rows), trait, p_value))
    else:
        refuse_choices(path.name, trait, p_value)
        snps = _read_snp_names(rows).to_frame("id")
        snps = snps.join(places_in_names(snps["id"])).fillna({"chromosome": "", "position": 0})
    snps = snps.astype({"position": "int64"}).reset_index(drop=True)
    snps.attrs["source"] = path.name
    return snps


def read_gene_list(path: str | os.PathLike[str]) -> list[str]:
    """Read gene names, one after another or in a column of a table."""
    return list(_read_names(read_cells(Path(path))[0], _GENE_HEADERS, _LIKE_A_GENE))


def _read_snp_names(rows: Rows) -> pd.Series:
    """The list's IDs, or CHR:POSITION if it has a column for each and none of IDs."""
    placed = find_header(rows, CHROMOSOME_HEADERS) and find_header(rows, POSITION_HEADERS)
    if not placed or find_header(rows, _SNP_HEADERS):
        return _read_names(rows, _SNP_HEADERS, _LIKE_A_SNP)
    sheet = sheet_from_rows(rows)
    positions = sheet.integers(sheet.require(*POSITION_HEADERS)).astype(str)
    return (sheet.text(sheet.require(*CHROMOSOME_HEADERS)) + ":" + positions).drop_duplicates()


def _read_names(rows: Rows, headers: tuple[str, ...], pattern: str) -> pd.Series:
    """The column under one of ``headers``, or else every cell like ``pattern``, or the first."""
    if header := find_header(rows, headers):
        names = rows[header[0] + 1 :].column(header[1])
        names = names[~names.str.fullmatch("(grand )?total:?", case=False)]
    else:
        names, firsts = pd.Series(rows.cells, dtype="str"), rows.column(0)
        alike = names[names.str.fullmatch(pattern)]
        if rows.widths.max(initial=0) > 1 < len(rows):
            names = alike if 2 * len(alike) >= firsts.ne("").sum() else firsts
    names = names.str.strip("\"',;")
    # A cell such as "rs429358 (APOE)" or "rs1; rs2" is no title.
    if (listing := names.str.match(r"(?i)rs\d+\W*\s")).any():
        names = names.astype(object).mask(listing, names.str.findall(r"(?i)\brs\d+"))
        names = names.explode().astype("str")
    names = names[names.ne("") & ~names.str.contains(r"^#|\s")].drop_duplicates()
    if names.empty:
        raise InputError(f"{rows.source}: it lists no names. Write one on each line.")
    return names.reset_index(drop=True)


def _from_catalog(sheet: Sheet, strength: Floats) -> pd.DataFrame:
    cells = (sheet.text(sheet.require(name)) for name in ("SNPS", "CHR_ID", "CHR_POS"))
    found = []
    for *lists, value in zip(*(cell.str.split(_SEVERAL) for cell in cells), strength, strict=True):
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
