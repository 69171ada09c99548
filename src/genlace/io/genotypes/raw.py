"""PLINK's .raw export: one line for each subject, read a few columns at a time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genlace.errors import InputError
from genlace.io.genotypes import plink2
from genlace.io.genotypes.fileset import Fileset, variant_table
from genlace.io.genotypes.seekable import Seekable, runs
from genlace.io.rows import BLANKS, split_rows
from genlace.io.tables.numbers import local_numbers, plain_numbers
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import spans

SUBJECT_COLUMNS = ("FID", "IID", "SID", "PAT", "MAT", "SEX", "PHENOTYPE")

_CELLS_PER_MARK = 128
_BLOCK_CELLS = 1 << 18
_COUNTED_AND_OTHER = r"^(?P<id>.*)_(?P<counted>[^_(]*)(?:\(/(?P<other>.*)\))?$"


@dataclass(frozen=True, eq=False)
class _Raw:
    file: Seekable
    marks: Ints
    """For each subject, where every 128th cell starts, and where the line ends."""
    cells: Ints
    """Each column's place in a line."""

    def read(self, rows: Ints, columns: Ints) -> Floats:
        values = np.empty((rows.size, columns.size), np.float32, order="F")
        if not values.size:
            return values
        group, within = np.divmod(self.cells[columns], _CELLS_PER_MARK)
        groups, rank = np.unique(group, return_inverse=True)
        first, last = runs(groups)
        order = np.argsort(rows)
        for span in spans(rows.size, 1 + _BLOCK_CELLS // (groups.size * _CELLS_PER_MARK)):
            subjects = rows[order[span]]
            starts, ends = self.marks[np.ix_(subjects, first)], self.marks[np.ix_(subjects, last)]
            text = b" ".join([b"", *self.file.read(starts.ravel(), ends.ravel() - 1), b""])
            values[order[span]] = self._parse(text, subjects, rank * _CELLS_PER_MARK + within)
        return values

    def _parse(self, text: bytes, subjects: Ints, places: Ints) -> Floats:
        """These places of each subject's cells, with a blank on both sides of every cell."""
        content = np.frombuffer(text, np.uint8)
        edges = np.flatnonzero(content <= ord(" "))
        wanted = (
            np.arange(subjects.size)[:, None] * (edges.size // subjects.size) + places
        ).ravel()
        starts = edges[wanted]
        values = (content[starts + 1] - ord("0")).astype(np.float32)
        longer = np.flatnonzero((values > 2) | (edges[wanted + 1] != starts + 2))
        if longer.size:
            buffers = [None, pa.py_buffer(edges), pa.py_buffer(text)]
            cells = pa.Array.from_buffers(pa.large_string(), edges.size - 1, buffers)
            cells = pc.ascii_trim_whitespace(cells.take(wanted[longer]))
            if (numbers := plain_numbers(cells)) is None:
                parsed = local_numbers(cells, 1, BLANKS)
                numbers = np.where(parsed.text, np.inf, parsed.values).ravel()
            for bad in np.flatnonzero((numbers < 0) | (numbers > 2))[:1]:
                cell = cells.cast(pa.large_binary())[bad].as_py().decode(errors="replace")
                raise InputError(
                    f"{self.file.path.name}, row {subjects[longer[bad] // places.size] + 1}: "
                    f"{cell[:60]!r} is no count from 0 to 2. Export it with plink --export A."
                )
            values[longer] = numbers
        return values.reshape(subjects.size, -1)


def open_raw(path: Path) -> Fileset:
    """Open a .raw, whose header names the allele that each column counts."""
    file = Seekable.from_path(path, "a PLINK .raw file")
    lines = file.lines()
    header = next(lines, b"")
    cells = split_rows(path.name, header.decode(errors="replace"), BLANKS).cells
    names = pd.Series(cells, dtype="str")
    leading = names[: len(SUBJECT_COLUMNS)].str.removeprefix("#").tolist()
    if "IID" not in leading:
        raise InputError(f"{path}: its header has no IID. Export it with plink --export A.")
    offset, marks, subjects = len(header), [], []
    for number, line in enumerate(lines, 2):
        if content := line.rstrip():
            blanks = np.flatnonzero(np.frombuffer(content, np.uint8) <= ord(" "))
            if blanks.size + 1 != len(names):
                raise InputError(
                    f"{path.name}, line {number}: it has {blanks.size + 1:,} cells, but the header "
                    f"has {len(names):,}. The file may be cut short: copy or export it again."
                )
            starts = blanks[_CELLS_PER_MARK - 1 :: _CELLS_PER_MARK] + 1
            marks.append(offset + np.concatenate([[0], starts, [len(content) + 1]]))
            opening = content[: blanks[: len(leading)].max(initial=0) + 1].split()
            subjects.append([cell.decode(errors="replace") for cell in opening[:2]])
        offset += len(line)
    people = pd.DataFrame(subjects, dtype="str").reindex(columns=range(2)).fillna("").astype("str")
    is_snp, variants = describe_columns(names.str.removeprefix("#"))
    source = _Raw(file, np.array(marks), np.flatnonzero(is_snp))
    ids = pd.Index(people[int(leading[0] != "IID")].array)
    families = None if leading[0] == "IID" else pd.Index(people[0].array)
    variants, note = _add_places(variants, path)
    return Fileset(source, ids, variants, families, (note,))


def sidecars(path: Path) -> list[Path]:
    """The .pvar or .bim of the same name, if there is one."""
    return [sites for sites in plink2.sidecars(path)[:1] if sites.is_file()]


def _add_places(variants: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, str]:
    """A .raw holds no positions, which loci and genes need, but the fileset it came from does."""
    for sidecar in sidecars(path):
        sites = plink2.read_pvar(sidecar)[0].drop_duplicates("id", keep=False)
        if ((rows := pd.Index(sites["id"]).get_indexer(variants["id"])) >= 0).all():
            places = sites.iloc[rows].reset_index(drop=True)[["chromosome", "position"]]
            return variants.assign(**places), f"Positions were taken from {sidecar.name}."
    return variants, f"{path.name} holds no positions. A .bim of the same name would give them."


def describe_columns(names: pd.Series) -> tuple[Mask, pd.DataFrame]:
    """Which columns are SNPs, and their IDs and alleles.

    >>> _, snps = describe_columns(pd.Series(["SEX", "rs1_G", "rs1_HET", "a_b_T(/C)"]))
    >>> snps[["id", "counted_allele", "other_allele"]].to_numpy().tolist()
    [['rs1', 'G', ''], ['a_b', 'T', 'C']]
    """
    is_snp = ~(names.isin(SUBJECT_COLUMNS) | names.str.endswith("_HET")).to_numpy()
    snps = names[is_snp].reset_index(drop=True)
    parts = pc.extract_regex(pa.array(snps), _COUNTED_AND_OTHER)
    ids, counted, other = (pd.Series(pc.struct_field(parts, k), dtype="str") for k in range(3))
    return is_snp, variant_table(ids.fillna(snps), "", 0, counted.fillna(""), other.fillna(""))
