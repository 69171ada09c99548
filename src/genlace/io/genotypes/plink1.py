"""PLINK 1 filesets: .bed, .bim and .fam."""

import os
from dataclasses import dataclass
from pathlib import Path

import bed_reader
import numpy as np
import pandas as pd

from genlace.data import Genotypes, limits
from genlace.errors import InputError
from genlace.io.genotypes.fileset import Fileset, join_variants, variant_table
from genlace.io.rows import BLANKS, read_rows, split_rows
from genlace.io.text import reading, require_file, stream_text
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans

_MAGIC = b"\x6c\x1b\x01"
_PADDED_VARIANTS = 2000


@dataclass(frozen=True)
class _Bed:
    path: Path
    subjects: int
    variants: int

    def read(self, rows: Ints, columns: Ints) -> Floats:
        with reading(self.path, "a PLINK .bed", ValueError):
            bed = bed_reader.open_bed(
                self.path, self.subjects, self.variants, skip_format_check=True
            )
            return np.asarray(bed.read((rows, columns), num_threads=1))


def sidecars(path: Path) -> list[Path]:
    """The .bim and the .fam."""
    return [path.with_suffix(".bim"), path.with_suffix(".fam")]


def require_sidecars(path: Path, beside: list[Path]) -> list[Path]:
    """Refuse a fileset that lacks one of its parts."""
    for sidecar in beside:
        require_file(sidecar, f"PLINK writes it with {path.name}: keep them in one folder.")
    return beside


def open_bed(path: Path) -> Fileset:
    """Open a .bed, which counts the allele in the fifth column of its .bim."""
    with reading(path, "a PLINK .bed"), path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise InputError(
                f"{path}: it does not start as a PLINK .bed does. Write it with plink --make-bed."
            )
    bim, fam = require_sidecars(path, sidecars(path))
    people, variants = read_rows(fam), read_bim(bim)
    people.require_width(2, "a .fam file")
    source = _Bed(path.resolve(), len(people), len(variants))
    _check_size(source)
    return Fileset(source, pd.Index(people.column(1)), variants, pd.Index(people.column(0)))


def read_bim(path: Path) -> pd.DataFrame:
    """The variants of a .bim."""
    tables = []
    for first_line, text in stream_text(path):
        rows = split_rows(path.name, text, BLANKS, first_line=first_line)
        rows.require_width(6, "a .bim file")
        located = rows.column(1), rows.column(0), rows.integers(3, "position")
        tables.append(variant_table(*located, rows.column(4), rows.column(5)))
        limits.VARIANTS.check(first_line, path.name)
    return join_variants(tables)


def write_plink(genotypes: Genotypes, prefix: str | os.PathLike[str]) -> None:
    """Write hard calls as ``prefix.bed``, ``.bim`` and ``.fam``, a block at a time."""
    variants, subjects = genotypes.variants, genotypes.subjects.astype(str)
    families = genotypes.file_family_ids
    properties = {
        "fid": subjects if families is None else families[genotypes.rows],
        "iid": subjects,
        "sid": variants["id"],
        "chromosome": variants["chromosome"].replace("", "0"),
        "bp_position": variants["position"],
        "allele_1": variants["counted_allele"].replace("", "0"),
        "allele_2": variants["other_allele"].replace("", "0"),
    }
    columns = {name: values.tolist() for name, values in properties.items()}
    with bed_reader.create_bed(
        f"{prefix}.bed", *genotypes.shape, properties=columns, num_threads=1
    ) as bed:
        for block in spans(len(variants), 1 + 2**22 // len(subjects)):
            for calls in genotypes.read(block).T:
                bed.write(calls)


def _check_size(bed: _Bed) -> None:
    stride = -(-bed.subjects // 4)
    size, expected = bed.path.stat().st_size, len(_MAGIC) + stride * bed.variants
    if size != expected:
        raise InputError(
            f"{bed.path.name}: it has {size:,} bytes, but the {bed.subjects:,} subjects of its "
            f".fam and the {bed.variants:,} variants of its .bim need {expected:,}. One of the "
            "three is truncated or from another fileset: copy or export them again."
        )
    if not (expected > len(_MAGIC) and bed.subjects % 4):
        return
    # A .fam that lost a line can still fit the size, but calls then show in the padding bits.
    packed = np.memmap(bed.path, np.uint8, "r", len(_MAGIC), (bed.variants, stride))
    padding = packed[:_PADDED_VARIANTS, -1] >> 2 * (bed.subjects % 4)
    if np.ptp(padding):
        raise InputError(
            f"{bed.path.name}: it holds calls for more than the {bed.subjects:,} subjects of its "
            ".fam, so genotypes would go to the wrong people. Restore the .fam that was written "
            "with it, and remove subjects with plink --remove."
        )
