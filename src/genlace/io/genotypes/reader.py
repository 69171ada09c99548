"""Open genotype files of any format as one set of genotypes."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from genlace.data import Genotypes, GenotypeSource, limits
from genlace.errors import InputError
from genlace.io.genotypes import bgen, plink1, plink2, raw, table, vcf
from genlace.io.genotypes.fileset import Fileset, join_variants
from genlace.io.genotypes.naming import name_subjects, name_variants
from genlace.io.subject_files import expand
from genlace.io.text import as_paths, format_suffix, require_file
from genlace.numerics.types import Floats, Ints

_OPENERS = {
    ".bed": plink1.open_bed,
    ".pgen": plink2.open_pgen,
    ".vcf": vcf.open_vcf,
    ".bcf": vcf.open_bcf,
    ".bgen": bgen.open_bgen,
    ".raw": raw.open_raw,
}
_SIDECARS = {
    ".bed": plink1.sidecars,
    ".pgen": plink2.sidecars,
    ".bgen": bgen.sidecars,
    ".raw": raw.sidecars,
}
_COMPANION = re.compile(r"\.(bim|fam|pvar(\.zst|\.gz)?|psam|sample|tbi|csi|bgi)$")
_CONVERSIONS = {".ped": "--pedmap", ".map": "--pedmap", ".tped": "--tfile", ".gen": "--data"}


@dataclass(frozen=True, eq=False)
class _SideBySide:
    sources: list[GenotypeSource]
    rows: list[Ints]
    """For each source, the row of each subject."""
    starts: Ints
    """Each source's first column."""

    def read(self, rows: Ints, columns: Ints) -> Floats:
        values = np.empty((rows.size, columns.size), np.float32, order="F")
        owners = np.searchsorted(self.starts, columns, "right") - 1
        for owner in np.unique(owners):
            own = owners == owner
            values[:, own] = self.sources[owner].read(
                self.rows[owner][rows], columns[own] - self.starts[owner]
            )
        return values


def read_genotypes(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> Genotypes:
    """Open genotype files. Calls are read only when they are needed.

    Parameters
    ----------
    paths : path, glob or list of them
        PLINK 1 or 2 (a file or the prefix), VCF, BCF, BGEN, ``.raw``, or a subjects x SNPs table.
        Several files must hold the same subjects, as files split by chromosome do.

    Returns
    -------
    Genotypes
        Each value counts copies of ``variants["counted_allele"]``, from 0 to 2, and is NaN if
        missing. A haploid carrier counts 2. A multi-allelic site has one column for each
        alternative allele.
    """
    files = {path: _open(path) for path in main_files(paths)}
    if not files:
        raise InputError("No genotype file was given. Name one.")
    first = next(iter(files))
    name = first.name if len(files) == 1 else f"{first.name} and {len(files) - 1} more"
    whole = files[first] if len(files) == 1 else _join(files)
    limits.VARIANTS.check(len(whole.variants), name)
    variants, notes = name_variants(whole.variants)
    if whole.build:
        variants.attrs["build"] = whole.build
    return Genotypes.from_source(
        whole.source, name, whole.subjects, variants, whole.family_ids, (*whole.notes, *notes)
    )


def genotype_paths(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Every file that `read_genotypes` reads for ``paths``."""
    found = []
    for path in main_files(paths):
        found += [path, *_SIDECARS.get(path.suffix.lower(), lambda _: [])(path)]
    return list(dict.fromkeys(found))


def main_files(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The file that each path, prefix, companion file or glob stands for, once each."""
    found: dict[Path, Path] = {}
    for path in as_paths(paths):
        matches = expand([path]) if re.search(r"[*?[]", str(path)) else [path.expanduser()]
        mains = list(map(_main_file, sorted(matches, key=_chromosome_order)))
        # A glob also matches the logs, checksums and statistics that lie beside genotypes.
        for main in [main for main in mains if format_suffix(main) in _OPENERS] or mains:
            found.setdefault(main.resolve(), main)
    return list(found.values())


def _main_file(path: Path) -> Path:
    prefix = _COMPANION.sub("", str(path))
    if path.is_file() and prefix == str(path):
        return path
    suffixes = {".bim": [".bed", ".pgen"], ".fam": [".bed", ".pgen"], ".sample": [".bgen"]}
    for suffix in suffixes.get(path.suffix, ["", ".pgen", ".bed", ".bgen"]):
        if (candidate := Path(prefix + suffix)).is_file():
            return candidate
    require_file(path)
    raise InputError(f"{path}: the genotype file that it belongs to is not beside it. Give that.")


def _chromosome_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), str(path))


def _open(path: Path) -> Fileset:
    suffix = format_suffix(path)
    if suffix in _CONVERSIONS:
        raise InputError(
            f"{path}: genlace does not read {suffix} files. "
            f"Convert them with plink2 {_CONVERSIONS[suffix]} PREFIX --make-pgen."
        )
    if suffix == ".traw":
        raise InputError(f"{path}: genlace does not read .traw files. Give the fileset behind it.")
    gzipped = (".gz", ".bgz") if suffix in (".vcf", ".bcf", ".raw") else ()
    if suffix in _OPENERS and path.suffix.lower() not in (suffix, *gzipped):
        raise InputError(f"{path}: a {suffix} file is read in place. Unpack it first.")
    found = _OPENERS.get(suffix, table.open_table)(path)
    if found.subjects.empty:
        raise InputError(f"{path}: it holds no subjects. Check how it was exported.")
    limits.SUBJECTS.check(len(found.subjects), path.name)
    subjects, notes = name_subjects(found.subjects, found.family_ids, path.name)
    families = None if notes else found.family_ids
    return replace(found, subjects=subjects, family_ids=families, notes=(*found.notes, *notes))


def _join(files: dict[Path, Fileset]) -> Fileset:
    """Files side by side, for the subjects that all of them hold."""
    (first_path, first), *_ = files.items()
    rows = [part.subjects.get_indexer(first.subjects) for part in files.values()]
    for path, part, found in zip(files, files.values(), rows, strict=True):
        if 2 * (common := (found >= 0).sum()) <= max(len(first.subjects), len(part.subjects)):
            raise InputError(
                f"{path}: only {common:,} of its subjects are in {first_path.name}. Several "
                "genotype files must hold the same subjects: merge batches with PLINK or bcftools."
            )
    shared = np.min(rows, axis=0) >= 0
    notes = [note for part in files.values() for note in part.notes]
    if (most := max(len(part.subjects) for part in files.values())) > shared.sum():
        notes.append(
            f"Of {most:,} subjects, the {shared.sum():,} in every genotype file were kept."
        )
    builds = {part.build: path.name for path, part in files.items() if part.build}
    if len(builds) > 1:
        declared = " and ".join(f"{name} is on {build}" for build, name in builds.items())
        raise InputError(f"{declared}. Give genotype files of one genome build.")
    tables = [part.variants for part in files.values()]
    source = _SideBySide(
        [part.source for part in files.values()],
        [found[shared] for found in rows],
        np.cumsum([0, *map(len, tables[:-1])]),
    )
    families = None if first.family_ids is None else first.family_ids[shared]
    subjects, build = first.subjects[shared], next(iter(builds), None)
    return Fileset(source, subjects, join_variants(tables), families, tuple(notes), build)
