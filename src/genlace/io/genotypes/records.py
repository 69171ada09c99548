"""Random access to formats whose libraries read only from start to end.

Opening a file notes where each record starts. A block is then read by giving the library a small
file of the header and those records, so a selection costs what it holds and no index is needed.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from genlace.errors import InputError
from genlace.io.genotypes.fileset import keep_subjects
from genlace.io.genotypes.seekable import Seekable, runs
from genlace.numerics.types import Floats, Ints

_EXCERPT_BYTES = 1 << 24


@dataclass(frozen=True, eq=False)
class Records:
    """Genotypes in a file of one header and then one record for each site."""

    file: Seekable
    header: bytes
    edges: Ints
    """Where each record starts, and where the last one ends."""
    sites: Ints
    """Each column's record."""
    alleles: Ints
    """Each column's allele in that record, counting from 0."""
    subjects: int
    parse: Callable[[Path], Iterator[Any]]
    """Gives the library's records of a file."""
    count: Callable[[Any, int], Floats]
    """Gives everyone's dosage of one allele of such a record."""

    def read(self, rows: Ints, columns: Ints) -> Floats:
        """See `GenotypeSource.read`."""
        values = np.empty((columns.size, rows.size), np.float32)
        order = np.argsort(columns, kind="stable")
        sites = self.sites[columns[order]]
        # A compressed record may be far smaller than its dosages.
        sizes = np.maximum(self.edges[sites + 1] - self.edges[sites], self.subjects)
        for part in np.split(order, np.flatnonzero(np.diff(sizes.cumsum() // _EXCERPT_BYTES)) + 1):
            if part.size:
                values[part] = keep_subjects(self._read_ascending(columns[part]), rows).T
        return values.T

    def _read_ascending(self, columns: Ints) -> Floats:
        sites, first = np.unique(self.sites[columns], return_index=True)
        starts, ends = runs(sites)
        with tempfile.TemporaryDirectory(prefix="genlace-") as folder:
            excerpt = Path(folder, "excerpt")
            with excerpt.open("wb") as file:
                file.write(self.header)
                file.writelines(self.file.read(self.edges[starts], self.edges[ends]))
            values = self._decode(excerpt, columns, np.isin(np.arange(columns.size), first))
        for column in columns[(np.fmin.reduce(values, 1) < 0) | (np.fmax.reduce(values, 1) > 2.01)]:
            raise self._fault(column, "a dosage is outside 0 to 2")
        return values

    def _decode(self, excerpt: Path, columns: Ints, is_new_site: np.ndarray) -> Floats:
        values, records = np.empty((columns.size, self.subjects), np.float32), self.parse(excerpt)
        steps = zip(self.alleles[columns].tolist(), is_new_site.tolist(), strict=True)
        try:
            for place, (allele, is_new) in enumerate(steps):
                if is_new:
                    record = next(records)
                values[place] = self.count(record, allele)
        except MemoryError:
            raise
        except Exception as error:  # cyvcf2 raises the base class.
            cause = str(error).partition(";")[0].strip(". ")
            raise self._fault(columns[place], f"its calls cannot be read ({cause})") from None
        return values

    def _fault(self, column: int, cause: str) -> InputError:
        return InputError(
            f"{self.file.path.name}, record {self.sites[column] + 1}: {cause}. "
            "Correct that record, or export the file again."
        )
