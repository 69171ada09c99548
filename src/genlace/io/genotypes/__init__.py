"""Genotype files of every format, read lazily."""

from genlace.io.genotypes.plink1 import write_plink
from genlace.io.genotypes.reader import genotype_paths, read_genotypes

__all__ = ["genotype_paths", "read_genotypes", "write_plink"]
