"""The largest inputs that genlace takes. Each is set above what studies bring."""

from dataclasses import dataclass

from genlace.errors import InputError


@dataclass(frozen=True)
class Limit:
    """A ceiling on one size, with the way forward for an input that passes it."""

    most: int
    unit: str
    advice: str

    def check(self, size: int, source: str) -> None:
        """Refuse ``source`` if ``size`` is past the limit."""
        if size > self.most:
            raise InputError(
                f"{source}: it has more than {self.most:,} {self.unit}, which is the limit. "
                f"{self.advice}"
            )


SUBJECTS = Limit(1_000_000, "subjects", "Keep only the subjects who were scanned.")
VARIANTS = Limit(100_000_000, "variants", "Remove rare variants, or run one chromosome at a time.")
COLUMNS = Limit(
    2_000_000, "columns", "Average voxels into regions, or give genotypes as PLINK or VCF files."
)
TEXT_BYTES = Limit(4_000_000_000, "bytes of text", "Keep only the columns that you need.")
LINE_BYTES = Limit(64_000_000, "bytes on one line", "Check that it is a table with line breaks.")
WORKBOOK_CELLS = Limit(50_000_000, "cells in a sheet", "Save the sheet as CSV.")
WORKBOOK_BYTES = Limit(1_000_000_000, "bytes once unpacked", "Save the sheet as CSV.")
