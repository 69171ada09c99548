"""What to take from each image, and how to prepare it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from genlace.errors import InputError
from genlace.wording import option_flag

type Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_OUTPUTS = (None, "means", "voxels", "timeseries")


@dataclass(frozen=True, kw_only=True, eq=False)
class Recipe:
    """The options of `read_images`, which describes them."""

    output: str | None = None
    atlas: Any = None
    labels: str | os.PathLike[str] | None = None
    radius: float = 5.0
    mask: Any = None
    min_coverage: float = 0.5
    keep_zeros: bool = False
    select: str | None = None
    trust_space: bool = False
    smooth: float = 0.0
    tr: float | None = None
    confounds: Paths = ()
    regress: str | None = None
    censor: float | None = None
    high_pass: float | None = None
    low_pass: float | None = None
    events: Paths = ()
    contrast: str | None = None
    ica: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.output not in _OUTPUTS:
            raise InputError(f"--output is {self.output!r}. Choose means, voxels or timeseries.")
        for name, most in (("radius", 30), ("smooth", 30), ("min_coverage", 1)):
            if not 0 <= (value := getattr(self, name)) <= most:
                raise InputError(f"{option_flag(name)} is {value}. Give 0 to {most}.")
        for name in ("tr", "high_pass", "low_pass", "ica"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(
                    f"{option_flag(name)} is {value}. Give more than 0, or leave it out."
                )
        if self.tr and self.tr > 30:
            raise InputError(f"--tr is {self.tr:g}. Give it in seconds, not milliseconds.")
        if self.high_pass and self.low_pass and self.high_pass >= self.low_pass:
            raise InputError(
                f"--high-pass is {self.high_pass:g} Hz and --low-pass {self.low_pass:g} Hz, which "
                "leaves no band. Swap them: --high-pass is the band's lower end."
            )

    def refuse(self, names: Sequence[str], cause: str) -> None:
        """Refuse any of these options that was set, since ``cause`` leaves it without effect."""
        for name in names:
            if getattr(self, name) not in (None, (), []):
                raise InputError(f"{option_flag(name)} has no effect, since {cause}. Leave it out.")
