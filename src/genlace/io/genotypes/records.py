"""Random access to formats whose libraries read only from start to end.

Opening a file notes where each record starts. A block is then read by giving the library a small
file of the header and those records, so a selection costs what it holds and no index is needed.
"""

import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from genlace.errors import InputError
from genlace.io.genotypes.fileset import subject_index
from genlace.io.genotypes.seekable import Seekable, runs
from genlace.numerics.types import Floats, Ints

_EXCERPT_BYTES = 1 << 22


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
    parse: Callable[[Path], Generator[Any]]
    """Gives the library's records of a file."""
    count: Callable[[Any, int], Floats]
    """Gives everyone's dosage of one allele of such a record."""

    def read(self, rows: Ints, columns: Ints) -> Floats:
        """See `GenotypeSource.read`."""
        values = np.empty((columns.size, rows.size), np.float32)
        subjects = subject_index(rows, self.subjects)
        order = np.argsort(columns, kind="stable")
        sites = self.sites[columns[order]]
        excerpt_of = (self.edges[sites + 1] - self.edges[sites]).cumsum() // _EXCERPT_BYTES
        for places in filter(len, np.split(order, np.flatnonzero(np.diff(excerpt_of)) + 1)):
            with self._excerpt(np.unique(self.sites[columns[places]])) as records:
                for place, dosages in zip(
                    places, self._decode(records, columns[places]), strict=True
                ):
                    values[place] = dosages[subjects]
        return values.T

    @contextmanager
    def _excerpt(self, sites: Ints) -> Iterator[Iterator[Any]]:
        """The library's records for these ascending sites."""
        starts, ends = runs(sites)
        with tempfile.TemporaryDirectory(prefix="genlace-") as folder:
            path = Path(folder, "excerpt")
            with path.open("wb") as file:
                file.write(self.header)
                file.writelines(self.file.read(self.edges[starts], self.edges[ends]))
            with closing(self.parse(path)) as records:
                yield records

    def _decode(self, records: Iterator[Any], columns: Ints) -> Iterator[Floats]:
        current = -1
        for site, allele in zip(
            self.sites[columns].tolist(), self.alleles[columns].tolist(), strict=True
        ):
            try:
                if site != current:
                    current, record = site, next(records)
                yield self.count(record, allele)
            except MemoryError:
                raise
            except Exception as error:  # cyvcf2 raises the base class.
                cause = str(error).partition(";")[0].strip(". ")
                raise InputError(
                    f"{self.file.path.name}, record {site + 1}: its calls cannot be read "
                    f"({cause}). Correct that record, or export the file again."
                ) from None
