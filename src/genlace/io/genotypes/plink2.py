"""PLINK 2 filesets: .pgen, .pvar and .psam. Each ALT allele is a column."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import limits
from genlace.data.annotation import declared_build
from genlace.errors import InputError
from genlace.io.genotypes.fileset import (
    Fileset,
    PerThread,
    import_extra,
    join_variants,
    mark_failures,
    split_alleles,
    subject_index,
    variant_table,
)
from genlace.io.genotypes.plink1 import read_bim, require_sidecars
from genlace.io.rows import BLANKS, read_rows, split_rows
from genlace.io.text import reading, stream_text
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans

_MISSING = -9
_BLOCK_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class _Pgen:
    path: Path
    subjects: int
    sites: Ints
    alleles: Ints
    _readers: PerThread = field(default_factory=PerThread)

    def open(self) -> Any:
        counts = np.bincount(self.sites) + 1
        offsets = np.r_[0, counts.cumsum()].astype(np.uintp) if counts.max() > 2 else None
        return import_extra("pgenlib", "pgen", self.path).PgenReader(
            os.fsencode(self.path), self.subjects, counts.size, allele_idx_offsets=offsets
        )

    def read(self, rows: Ints, columns: Ints) -> Floats:
        values = np.empty((columns.size, rows.size), np.float32)
        # Small blocks stay in the cache while their gaps are marked and their subjects chosen.
        step = 1 + _BLOCK_CELLS // self.subjects
        block, subjects = (
            np.empty((step, self.subjects), np.float32),
            subject_index(rows, self.subjects),
        )
        sites, alleles = self.sites[columns].astype(np.uint32), self.alleles[columns]
        with reading(self.path, "a PLINK .pgen", RuntimeError):
            reader = self._readers.get(self.open)
            for span in spans(columns.size, step):
                part = values[span] if isinstance(subjects, slice) else block[: len(sites[span])]
                reader.read_dosages_list(sites[span], part)
                for place in np.flatnonzero(alleles[span] > 1):
                    reader.read_dosages(sites[span][place], part[place], alleles[span][place])
                part[part == _MISSING] = np.nan
                if not isinstance(subjects, slice):
                    values[span] = part.take(subjects, axis=1)
        return values.T


def sidecars(path: Path) -> list[Path]:
    """The .pvar and the .psam, or the older files that PLINK 2 takes in their place."""
    choices = ((".pvar", ".pvar.zst", ".pvar.gz", ".bim"), (".psam", ".fam"))
    named = [[path.with_suffix(suffix) for suffix in suffixes] for suffixes in choices]
    return [next(filter(Path.exists, paths), paths[0]) for paths in named]


def open_pgen(path: Path) -> Fileset:
    """Open a .pgen, whose dosages are used where it has them."""
    import_extra("pgenlib", "pgen", path)
    pvar, psam = require_sidecars(path, sidecars(path))
    subjects, families = read_psam(psam)
    sites, build = read_pvar(pvar)
    variants, site, allele = split_alleles(sites)
    source = _Pgen(path.resolve(), len(subjects), site, allele)
    if len(subjects) and len(variants):
        source.read(np.array([0]), np.array([len(variants) - 1]))  # Shows a file cut short.
    return Fileset(source, subjects, variants, families, build=build)


def read_psam(path: Path) -> tuple[pd.Index, pd.Index | None]:
    """The IIDs of a .psam or a .fam, and the FIDs if it has them."""
    rows = read_rows(path, comment="#([^FI]|$)")
    first = rows.row(0)[0] if len(rows) else ""
    if first == "#IID":
        return pd.Index(rows[1:].column(0)), None
    rows = rows[int(first == "#FID") :]
    rows.require_width(2, "a .psam file")
    return pd.Index(rows.column(1)), pd.Index(rows.column(0))


def read_pvar(path: Path) -> tuple[pd.DataFrame, str | None]:
    """The sites of a .pvar or a .bim, and the genome build if it declares one."""
    tables, names, build = [], list[str](), None
    for first_line, text in stream_text(path):
        rows = split_rows(
            path.name, text, BLANKS, comment=None if names else "##", first_line=first_line
        )
        if not names and len(rows):
            build, names, rows = declared_build(text), rows.row(0), rows[1:]
            if names[0] != "#CHROM":
                return read_bim(path), None
            if absent := {"POS", "ID", "REF", "ALT"}.difference(names):
                raise InputError(f"{path}: it has no column {min(absent)}. Export it again.")
        if len(rows):
            position, name, alt, ref = places = list(map(names.index, ("POS", "ID", "ALT", "REF")))
            rows.require_width(max(places) + 1, "a .pvar file")
            located = rows.column(name), rows.column(0), rows.integers(position, "position")
            tables.append(variant_table(*located, rows.column(alt), rows.column(ref)))
            if "FILTER" in names:
                tables[-1] = mark_failures(tables[-1], rows.column(names.index("FILTER")))
            limits.VARIANTS.check(rows.lines[-1], path.name)
    return join_variants(tables), build
