"""The types that the layers pass to each other."""

from genlace.data.cohort import Cohort, Relatives, SnpNorms
from genlace.data.findings import Findings
from genlace.data.genotypes import VARIANT_COLUMNS, Genotypes, GenotypeSource

__all__ = [
    "VARIANT_COLUMNS",
    "Cohort",
    "Findings",
    "GenotypeSource",
    "Genotypes",
    "Relatives",
    "SnpNorms",
]
