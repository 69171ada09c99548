"""BGEN, with its .sample file. Each allele after the first is a column."""

import itertools
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import limits
from genlace.errors import InputError
from genlace.io.genotypes.fileset import (
    Fileset,
    import_extra,
    join_variants,
    split_alleles,
    variant_table,
)
from genlace.io.genotypes.records import Records
from genlace.io.genotypes.seekable import Seekable
from genlace.io.rows import read_rows
from genlace.numerics.types import Floats

_BATCH = 50_000


def sidecars(path: Path) -> list[Path]:
    """The .sample of the same name, or else the longest-named one that its name starts with."""
    named = [
        sample
        for sample in path.parent.glob("*.sample")
        if path.name.startswith((f"{sample.stem}.", f"{sample.stem}_"))
    ]
    return sorted(named, key=lambda sample: len(sample.name))[-1:]


def open_bgen(path: Path) -> Fileset:
    """Open a BGEN, with one pass that reads the sites and no probabilities."""
    bgen = import_extra("bgen", "bgen", path)
    file, tables, ends = Seekable.from_path(path, "a BGEN file"), [], []
    with file.reading(ValueError, RuntimeError, IndexError), bgen.BgenReader(file.path) as reader:
        about = reader.header
        limits.SUBJECTS.check(about.nsamples, path.name)
        limits.VARIANTS.check(about.nvariants, path.name)
        own_ids = pd.Index(reader.samples, dtype="str") if about.has_sample_ids else None
        for batch in itertools.batched(map(_describe, reader), _BATCH, strict=False):
            *columns, batch_ends = map(list, zip(*batch, strict=True))
            tables.append(variant_table(*columns))
            ends.append(np.array(batch_ends))
        edges = np.concatenate([[about.offset + 4], *ends])
        if edges[-1] > path.stat().st_size:
            raise EOFError("its last record is incomplete")
    subjects, families = _subjects(path, own_ids, about.nsamples)
    (header,) = file.read(np.array([0]), edges[:1])
    variants, site, allele = split_alleles(join_variants(tables))
    source = Records(file, header, edges, site, allele, len(subjects), _parse, _count)
    return Fileset(source, subjects, variants, families)


def _describe(site: Any) -> tuple[str, str, int, str, str, int]:
    first, *others = site.alleles
    name = site.rsid if site.rsid not in ("", ".") else site.varid
    return name, site.chrom, site.pos, ",".join(others), first, site.next_variant_offset


def _subjects(path: Path, own_ids: pd.Index | None, count: int) -> tuple[pd.Index, pd.Index | None]:
    """IDs and family IDs. The library would take a .sample's first column, which is the family."""
    if not (samples := sidecars(path)):
        if own_ids is None:
            raise InputError(
                f"{path}: it does not name its subjects. Put its .sample file beside it, as "
                f"{path.with_suffix('.sample').name}."
            )
        return own_ids, None
    rows = read_rows(samples[0])
    # The second line gives each column's type.
    if len(rows) != count + 2:
        raise InputError(
            f"{samples[0]}: it lists {max(len(rows) - 2, 0):,} subjects below two header lines, "
            f"but {path.name} holds {count:,}. Give the .sample that was written with it."
        )
    paired = [name.upper() for name in rows.row(0)[1:2]] in (["ID_2"], ["IID"])
    families, ids = (pd.Index(rows[2:].column(place)) for place in (0, int(paired)))
    for spelled in (ids, families + "_" + ids):
        if own_ids is not None and own_ids.isin(spelled).all() and not own_ids.equals(spelled):
            raise InputError(
                f"{samples[0]}: it lists the subjects of {path.name} in another order. "
                "Remove it, or give the .sample that was written with the BGEN."
            )
    return ids, families if paired else None


def _parse(path: Path) -> Generator[Any]:
    with import_extra("bgen", "bgen", path).BgenReader(path) as reader:
        yield from reader


def _count(site: Any, allele: int) -> Floats:
    """As in PLINK, a haploid carrier counts 2 and a polyploid call is missing."""
    alleles, ploidy = len(site.alleles), site.ploidy
    if alleles == 2 and ploidy.tobytes() == b"\2" * ploidy.size:
        return site.alt_dosage
    is_counted = (np.arange(alleles) == allele).astype(np.float32)
    # Unphased genotypes come in the order AA, AB, BB, AC, BC, CC.
    pairs = np.add.outer(is_counted, is_counted)[np.tril_indices(alleles)]
    diploid = np.tile(is_counted, 2) if site.is_phased else pairs
    probabilities, dosages = site.probabilities, np.full(ploidy.size, np.nan, np.float32)
    for who, weights in ((ploidy == 1, 2 * is_counted), (ploidy == 2, diploid)):
        if who.any():
            dosages[who] = probabilities[who, : weights.size] @ weights
    return dosages
