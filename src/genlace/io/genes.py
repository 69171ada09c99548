"""Gene coordinates: BED, GTF, GFF or a table."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from genlace.data.annotation import declared_build, named_build, standard_chromosomes
from genlace.errors import InputError
from genlace.io.rows import BLANKS, Rows, split_rows
from genlace.io.tables import read_sheet
from genlace.io.text import format_suffix, read_text, stream_text

_COLUMNS = ("gene", "chromosome", "start", "end", "strand")
_NAME_KEYS = ("gene_name", "Name", "gene", "gene_id", "ID")
_NOT_GENES = (
    r"#|>|(track|browser)\s|[A-Za-z*]+$|[^\t]*\t[^\t]*\t(exon|CDS|\w+_codon|\w*UTR|\w*utr)\t"
)


def read_genes(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read gene coordinates from BED, GTF, GFF, or a table with named columns.

    Parameters
    ----------
    path : path
        The file, compressed or not. Its extension gives its format.

    Returns
    -------
    DataFrame
        ``gene, chromosome, start, end, strand``. Positions count from 1 and include the end.
    """
    path = Path(path)
    reader = {".bed": _read_bed, ".gtf": _read_gff, ".gff": _read_gff, ".gff3": _read_gff}
    genes = reader.get(format_suffix(path), _read_named_columns)(path)
    genes["chromosome"] = standard_chromosomes(genes["chromosome"])
    genes = genes[genes["gene"].ne("") & genes["gene"].ne(".")].drop_duplicates(ignore_index=True)
    if genes.empty:
        raise InputError(f"{path.name}: it holds no named gene. Give BED, GTF or GFF with genes.")
    genes.attrs["source"] = path.name
    if build := genes.attrs.get("build") or named_build(path.name):
        genes.attrs["build"] = build
    return genes


def write_genes(genes: pd.DataFrame, path: Path) -> None:
    """Write what `read_genes` returns as a BED file."""
    bed = genes.assign(start=genes["start"] - 1, score=0)
    columns = ["chromosome", "start", "end", "gene", "score", "strand"]
    bed.to_csv(path, sep="\t", columns=columns, header=False, index=False, lineterminator="\n")


def _read_bed(path: Path) -> pd.DataFrame:
    if path.with_suffix(".bim").exists() and path.with_suffix(".fam").exists():
        raise InputError(f"{path}: it holds PLINK genotypes. Give a BED file of gene coordinates.")
    text = read_text(path)
    skipped = r"#|(track|browser)\s|(?i:chr\w*\s+\w*start\s)"
    rows = split_rows(path.name, text, "\t" if "\t" in text else BLANKS, comment=skipped)
    rows.require_width(4, "a BED file with gene names")
    start, end = rows.integers(1, "start") + 1, rows.integers(2, "end")
    return _gene_table(rows, rows.column(3), rows.column(0), start, end, rows.column(5))


def _read_gff(path: Path) -> pd.DataFrame:
    genes, transcripts, build = [], [], None
    for first_line, text in stream_text(path):
        build = declared_build(text) if first_line == 1 else build
        rows = split_rows(path.name, text, "\t", comment=_NOT_GENES, first_line=first_line)
        rows.require_width(9, "a GTF or GFF file")
        kinds = rows.column(2)
        genes.append(_gff_genes(rows[kinds.str.endswith("gene").to_numpy()]))
        # UCSC's files have no gene rows, and there transcripts stand for their genes.
        if not any(map(len, genes)):
            transcripts.append(_gff_genes(rows[kinds.isin(["transcript", "mRNA"]).to_numpy()]))
    found = pd.concat(
        genes if any(map(len, genes)) else transcripts or [pd.DataFrame(columns=_COLUMNS)]
    )
    found.attrs = {"build": build} if build else {}
    return found


def _gff_genes(rows: Rows) -> pd.DataFrame:
    attributes, names = rows.column(8), pd.Series(np.nan, range(len(rows)), dtype="str")
    for key in _NAME_KEYS:
        unnamed = attributes[names.isna()]
        names = names.fillna(unnamed.str.extract(rf'(?:^|;)\s*{key}[ =]"?([^";]+)', expand=False))
    start, end = rows.integers(3, "start"), rows.integers(4, "end")
    return _gene_table(rows, names.fillna(""), rows.column(0), start, end, rows.column(6))


def _read_named_columns(path: Path) -> pd.DataFrame:
    sheet = read_sheet(path)
    name = sheet.require("gene", "symbol", "gene name", "gene symbol", "hgnc symbol", "name")
    chromosome = sheet.require("chromosome", "chr", "chrom", "chromosome/scaffold name")
    start = sheet.integers(sheet.require("start", "gene start (bp)", "start position"))
    end = sheet.integers(sheet.require("end", "stop", "gene end (bp)", "end position"))
    strand = (
        sheet.text(column) if (column := sheet.find("strand")) else pd.Series("", range(len(sheet)))
    )
    strand = strand.replace({"1": "+", "-1": "-"})
    return _gene_table(sheet.rows, sheet.text(name), sheet.text(chromosome), start, end, strand)


def _gene_table(rows: Rows, *columns: object) -> pd.DataFrame:
    genes = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
    for row in np.flatnonzero(genes["end"] < genes["start"] - 1)[:1]:
        raise InputError(f"{rows.place(row)}: the gene ends before it starts. Swap the two.")
    return genes.assign(strand=genes["strand"].where(genes["strand"].isin(["+", "-"]), "."))
