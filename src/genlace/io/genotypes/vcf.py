"""VCF and BCF. Each ALT allele is a column; DS is used where a record has it, and else GT."""

import itertools
import re
import struct
from array import array
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import limits
from genlace.data.annotation import declared_build
from genlace.errors import InputError
from genlace.io.genotypes.fileset import (
    Fileset,
    import_extra,
    join_variants,
    mark_failures,
    split_alleles,
    variant_table,
)
from genlace.io.genotypes.records import Records
from genlace.io.genotypes.seekable import Seekable
from genlace.io.rows import split_rows
from genlace.numerics.types import Floats, Ints

_BATCH = 50_000
_SITE_FIELDS = 9
_DOSAGE_OF_TYPE = np.array([0, 1, 2, np.nan], np.float32)
_NO_CALL, _NO_COPY = -1, -2
_MOST_DOSAGE = 2.01
_CONTIG = re.compile(rb"\w[\w.+*:;|=@~-]*")


def open_vcf(path: Path) -> Fileset:
    """Open a VCF, with one pass that reads the sites and no calls."""
    import_extra("cyvcf2", "vcf", path)
    file = Seekable.from_path(path, "a VCF")
    lines, opening = file.lines(), []
    for line in lines:
        opening.append(line)
        if line.strip() and not line.removeprefix(BOM_UTF8).startswith(b"##"):
            break
    header = b"".join(opening).decode(errors="replace")
    subjects = len(_subjects(path, header))
    edges, contigs = array("q", [sum(map(len, opening))]), set[bytes]()
    tables: list[pd.DataFrame] = []
    sites = _site_fields(enumerate(lines, len(opening) + 1), subjects, path, edges, contigs)
    for batch in itertools.batched(sites, _BATCH, strict=False):
        text, first_line = b"\n".join(batch), len(opening) + 1 + _BATCH * len(tables)
        rows = split_rows(path.name, text.decode(errors="replace"), "\t", first_line=first_line)
        located = rows.column(2), rows.column(0), rows.integers(1, "position")
        table = variant_table(*located, rows.column(4), rows.column(3))
        tables.append(mark_failures(table, rows.column(6)))
        limits.VARIANTS.check(len(edges) - 1, path.name)
    return _assemble(file, header, _bare_header(contigs, subjects), np.array(edges), tables)


def open_bcf(path: Path) -> Fileset:
    """Open a BCF."""
    cyvcf2 = import_extra("cyvcf2", "vcf", path)
    file = Seekable.from_path(path, "a BCF")
    header, edges = _find_bcf_records(file)
    tables = []
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with file.reading(Exception), cyvcf2.VCF(str(file.path), lazy=True, samples=[]) as reader:
        sites = (
            (v.ID or ".", v.CHROM, v.POS, ",".join(v.ALT), v.REF, v.FILTER or ".") for v in reader
        )
        for batch in itertools.batched(sites, _BATCH, strict=False):
            *columns, filters = map(list, zip(*batch, strict=True))
            tables.append(mark_failures(variant_table(*columns), filters))
    return _assemble(file, header[9:].decode(errors="replace").rstrip("\0"), header, edges, tables)


def _subjects(path: Path, header: str) -> pd.Index:
    names = header.rstrip().rpartition("\n")[2].split("\t")
    if names[0] != "#CHROM":
        raise InputError(
            f"{path}: it has no #CHROM line with tabs, as a VCF must. Export it again."
        )
    if len(names) <= _SITE_FIELDS:
        raise InputError(f"{path}: it lists sites but no subjects. Give a file with genotypes.")
    return pd.Index(names[_SITE_FIELDS:], dtype="str")


def _site_fields(
    lines: Iterator[tuple[int, bytes]],
    subjects: int,
    path: Path,
    edges: array[int],
    contigs: set[bytes],
) -> Iterator[bytes]:
    """Each line up to its INFO field. Its end is added to ``edges``, and its contig to theirs."""
    for number, line in lines:
        if line.isspace() and all(later.isspace() for _, later in lines):
            return
        fields = line.count(b"\t") + 1 - line.endswith((b"\t\n", b"\t\r\n"))
        if fields != _SITE_FIELDS + subjects:
            raise InputError(
                f"{path.name}, line {number}: it has {fields:,} fields, but the header has "
                f"{_SITE_FIELDS + subjects:,}. The file may be cut short: copy or export it again."
            )
        contig, *_, info, keys, calls = line.split(b"\t", _SITE_FIELDS)
        # A GT that is not first may be left out of the calls, on which htslib ends the process.
        if b":GT:" in keys + b":":
            raise InputError(
                f"{path.name}, line {number}: GT is not the first of its FORMAT fields, as a VCF "
                "needs. Export the file again."
            )
        if contig not in contigs:
            if not _CONTIG.fullmatch(contig):
                raise InputError(
                    f"{path.name}, line {number}: {contig[:60].decode(errors='replace')!r} is no "
                    "chromosome's name. Correct that line, or remove it."
                )
            contigs.add(contig)
        edges.append(edges[-1] + len(line))
        yield line[: -len(info) - len(keys) - len(calls) - 2]


def _bare_header(contigs: set[bytes], subjects: int) -> bytes:
    """A header under which htslib keeps all but GT and DS as text, which is quick and cannot fail.

    It lists every contig, since cyvcf2 overlooks a bad record on an unlisted one, and then crashes.
    """
    lines = [
        b"##fileformat=VCFv4.2",
        b'##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        b'##FORMAT=<ID=DS,Number=.,Type=Float,Description="">',
        *(b"##contig=<ID=%b>" % contig for contig in sorted(contigs)),
        b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT",
    ]
    return b"\n".join(lines) + b"".join(b"\t%d" % place for place in range(subjects)) + b"\n"


def _find_bcf_records(file: Seekable) -> tuple[bytes, Ints]:
    """The header, and the records' edges. Each starts with the sizes of its two parts."""
    with file.reading(struct.error), file.open() as stream:
        header = stream.read(9)
        if not header.startswith(b"BCF\2"):
            raise InputError(f"{file.path}: it is not BCF. Write it with bcftools view -Ob.")
        header += stream.read(struct.unpack("<I", header[5:])[0])
        edges = array("q", [len(header)])
        while sizes := stream.read(8):
            size = sum(struct.unpack("<II", sizes))
            limits.LINE_BYTES.check(size, file.path.name)
            if len(stream.read(size)) < size:
                raise EOFError("its last record is incomplete")
            edges.append(edges[-1] + 8 + size)
    return header, np.array(edges)


def _assemble(
    file: Seekable, text: str, header: bytes, edges: Ints, tables: list[pd.DataFrame]
) -> Fileset:
    subjects = _subjects(file.path, text)
    variants, site, allele = split_alleles(join_variants(tables))
    source = Records(file, header, edges, site, allele, len(subjects), _parse, _count)
    return Fileset(source, subjects, variants, build=declared_build(text))


def _parse(path: Path) -> Generator[Any]:
    cyvcf2 = import_extra("cyvcf2", "vcf", path)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with cyvcf2.VCF(str(path), gts012=True, strict_gt=True) as reader:
        yield from reader


def _count(record: Any, allele: int) -> Floats:
    fields = record.FORMAT
    dosages = record.format("DS") if "DS" in fields else None
    if dosages is None or dosages.shape[1] != max(len(record.ALT), 1):
        if "GT" not in fields:
            raise ValueError("it has neither GT nor one DS for each ALT")
        return _count_calls(record, allele)
    dosages = dosages[:, allele - 1]
    if "GT" in fields:
        # A haploid dosage runs from 0 to 1. Looking for one is slow, and autosomes hold none.
        if not (number := record.CHROM.removeprefix("chr")).isdigit() or int(number) > 22:
            haploid = (record.genotype.array()[:, :-1] != _NO_COPY).sum(axis=1) == 1
            # Some programs have doubled it already.
            if not (dosages[haploid] > _MOST_DOSAGE / 2).any():
                dosages = np.where(haploid, 2 * dosages, dosages)
        # PLINK 2 leaves out a dosage that equals the call.
        if (gaps := np.isnan(dosages)).any():
            dosages = np.where(gaps, _count_calls(record, allele), dosages)
    if np.fmin.reduce(dosages) < 0 or np.fmax.reduce(dosages) > _MOST_DOSAGE:
        raise ValueError("a dosage is outside 0 to 2")
    return dosages


def _count_calls(record: Any, allele: int) -> Floats:
    """As in PLINK, a haploid carrier counts 2, and a half call or a polyploid one is missing."""
    if len(record.ALT) <= 1 and record.ploidy == 2:
        return _DOSAGE_OF_TYPE.take(record.gt_types)
    calls = record.genotype.array()[:, :-1]
    copies = np.maximum((calls != _NO_COPY).sum(axis=1), 1)
    unknown = (calls == _NO_CALL).any(axis=1) | (copies > 2)
    return np.where(unknown, np.nan, 2 * (calls == allele).sum(axis=1) / copies)
