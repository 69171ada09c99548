"""Open genotype files."""

from pathlib import Path
from typing import Any

from genlace.data import Genotypes
from genlace.data.annotation import standard_chromosomes
from genlace.io.genotypes import plink1


def genotype_paths(paths: Any) -> list[Path]:
    """Every file that is read."""
    path = Path(paths[0] if isinstance(paths, list | tuple) else paths)
    path = path if path.suffix == ".bed" else Path(f"{path}.bed")
    return [path, *plink1.sidecars(path)]


def read_genotypes(paths: Any) -> Genotypes:
    """Open genotype files."""
    path = genotype_paths(paths)[0]
    found = plink1.open_fileset(path)
    variants = found.variants.assign(chromosome=standard_chromosomes(found.variants["chromosome"]))
    return Genotypes.from_source(
        found.source, path.name, found.subjects, variants, found.family_ids
    )
