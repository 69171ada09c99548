"""How much memory a scan needs, from the shapes of its inputs."""

import re
from typing import NamedTuple

from genlace.association.recent import KEPT_BYTES
from genlace.association.streaming import block_size
from genlace.data import Cohort
from genlace.errors import InputError

_UNITS = {"m": 1e6, "g": 1e9, "t": 1e12}
_PROGRAM = 550e6
_PANEL_SNPS = 15_000


class Need(NamedTuple):
    """Upper estimates, in bytes."""

    fixed: float
    per_thread: float

    def threads_within(self, budget: float, wanted: int) -> int:
        """As many of the ``wanted`` threads as the budget holds."""
        if budget < (least := self.fixed + self.per_thread):
            raise InputError(
                f"--memory is {budget / 1e9:.3g} GB, and this scan needs "
                f"{least / 1e9 + 0.05:.1f} GB. Give it that, or scan fewer measures at a time."
            )
        return min(wanted, int((budget - self.fixed) // self.per_thread))


def parse_size(text: str) -> float:
    """Bytes, from a size as users write it. A bare number is in GB.

    >>> parse_size("8"), parse_size("800MB"), parse_size("1.5 GiB")
    (8000000000.0, 800000000.0, 1500000000.0)
    """
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([mgt])(?:i?b)?)?", text.strip().lower())):
        raise InputError(f"--memory is {text!r}. Give a size such as 8GB or 800MB.")
    return float(size[1]) * _UNITS[size[2] or "g"]


def need_of_shapes(
    subjects: int, snps: int, measures: int, *, statistic: str, keep_all: bool
) -> Need:
    """The need of unrelated subjects. Ancestry and the null model do not overlap in time."""
    panel, cells = min(snps, _PANEL_SNPS), subjects * measures
    ancestry = subjects * (3 * panel + 4 * min(panel, 5_000)) + 6_000 * panel + 32 * cells
    model = (96 if statistic == "distance" else 64) * cells
    block = min(block_size(subjects, measures), snps)
    per_thread = 30e6 + block * (40 * subjects + (600 if keep_all else 150) * measures)
    return Need(_PROGRAM + 200e6 * keep_all + 700 * snps + max(ancestry, model), per_thread)


def need_of_cohort(need: Need, cohort: Cohort) -> Need:
    """Add the design's matrices and the mixed model's, once preparation has shown their sizes."""
    (subjects, measures), terms = cohort.brain.shape, cohort.design.shape[1] + 1
    patterns = 1 + int(cohort.brain.isna().any().sum())
    need = need._replace(fixed=need.fixed + 32 * terms * (subjects + patterns * terms))
    if not cohort.relatives:
        return need
    square = 4 * subjects**2 if cohort.relatives.markers else 0
    chromosome = 2 * square + 16 * subjects * measures
    kept = max(2 * chromosome, min(KEPT_BYTES, 25 * chromosome)) if square else chromosome
    solving = 2 * chromosome + 60 * subjects * max(256, 2**20 // subjects)
    return Need(need.fixed + square + kept, need.per_thread + solving)
