"""Genotypes as a lazy, picklable source of blocks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pandas as pd

from genlace.numerics.types import Floats, Ints, Mask

VARIANT_COLUMNS = ("id", "chromosome", "position", "counted_allele", "other_allele")


class GenotypeSource(Protocol):
    """What a file format provides. It pickles, and several threads may read it at once."""

    def read(self, rows: Ints, columns: Ints) -> Floats:
        """A new float32, column-major array of counted alleles, in the order asked for.

        Missing is NaN. Dosages stay fractional.
        """
        ...


@dataclass(frozen=True, eq=False)
class _InMemory:
    values: Floats

    def read(self, rows: Ints, columns: Ints) -> Floats:
        return self.values.T[columns].take(rows, axis=1).T


@dataclass(frozen=True, eq=False, repr=False)
class Genotypes:
    """Subjects x SNPs, read only when asked for.

    A selection remembers the file that it came from, so that ancestry and kinship see all of it.
    """

    source: GenotypeSource
    name: str
    """The file's name, for messages."""
    file_subjects: pd.Index
    file_variants: pd.DataFrame
    """`VARIANT_COLUMNS`. IDs are unique; unknown text is "" and an unknown position is 0.

    A further column, ``continuous``, may mark what is not an allele count, such as a score.
    """
    rows: Ints
    columns: Ints
    file_family_ids: pd.Index | None = None
    """PLINK's FID, used only to recognise IDs of the form FID_IID."""
    notes: tuple[str, ...] = ()
    """What reading and selecting decided, as sentences for the report."""

    @classmethod
    def from_source(
        cls,
        source: GenotypeSource,
        name: str,
        subjects: pd.Index,
        variants: pd.DataFrame,
        family_ids: pd.Index | None = None,
        notes: tuple[str, ...] = (),
    ) -> Self:
        """Everything that ``source`` holds."""
        rows, columns = np.arange(len(subjects)), np.arange(len(variants))
        return cls(source, name, subjects, variants, rows, columns, family_ids, notes)

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, variants: pd.DataFrame | None = None, name: str = "genotypes"
    ) -> Self:
        """Wrap a subjects x SNPs table. ``variants`` gives any of `VARIANT_COLUMNS`, row by SNP."""
        table = pd.DataFrame({"id": frame.columns.astype(str)}).assign(
            chromosome="", position=0, counted_allele="", other_allele=""
        )
        if variants is not None:
            known = variants.columns.intersection(VARIANT_COLUMNS)
            table[known] = variants[known].reset_index(drop=True)
        values = np.asfortranarray(frame.to_numpy(dtype=np.float32, na_value=np.nan))
        return cls.from_source(_InMemory(values), name, frame.index, table)

    @cached_property
    def subjects(self) -> pd.Index:
        """Subject IDs, one for each row."""
        return self.file_subjects[self.rows]

    @cached_property
    def variants(self) -> pd.DataFrame:
        """ID, chromosome, position, counted allele and other allele, one row for each SNP."""
        return self.file_variants.iloc[self.columns].reset_index(drop=True)

    @cached_property
    def continuous(self) -> Mask:
        """Which columns are not allele counts."""
        marks = self.variants.get("continuous")
        return np.zeros(self.columns.size, bool) if marks is None else marks.eq(True).to_numpy()

    @property
    def shape(self) -> tuple[int, int]:
        """Subjects and SNPs."""
        return self.rows.size, self.columns.size

    def read(self, snps: slice | Ints | Mask = slice(None)) -> Floats:
        """Read these SNPs, by place in the selection, as a float32 subjects x SNPs array."""
        return self.source.read(self.rows, self.columns[snps])

    def select(
        self,
        *,
        subjects: slice | Ints | Mask = slice(None),
        snps: slice | Ints | Mask = slice(None),
    ) -> Self:
        """Keep these subjects and SNPs, by place, without reading anything."""
        return replace(self, rows=self.rows[subjects], columns=self.columns[snps])

    def with_all_snps(self) -> Self:
        """The same subjects with every SNP of the file."""
        return replace(self, columns=np.arange(len(self.file_variants)))

    def to_frame(self) -> pd.DataFrame:
        """Read everything that is selected."""
        return pd.DataFrame(self.read(), index=self.subjects, columns=self.variants["id"].array)

    def __repr__(self) -> str:
        return f"<Genotypes {self.name}: {self.shape[0]:,} subjects x {self.shape[1]:,} SNPs>"
