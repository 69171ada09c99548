"""The measures as the tests of one chromosome see them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genlace.association.projection import Projection
from genlace.numerics.saddlepoint import Atoms
from genlace.numerics.types import Floats


@dataclass(frozen=True, eq=False)
class Response:
    """Rows are measures, with 0 where a subject lacks one."""

    residuals: Floats
    """P y: the measure less the design and any random effects."""
    quick: Floats
    """The same over its length, in the precision of the quick tests."""
    length: Floats
    """The root of y'P y. NaN for a measure that cannot be tested."""
    atoms: Atoms

    @classmethod
    def of(
        cls, residuals: Floats, adjusted: Floats, projection: Projection, precision: np.dtype
    ) -> Self:
        """Summarise ``residuals``, which are P times ``adjusted``."""
        squares = np.vecdot(residuals, adjusted)
        length = np.sqrt(np.where(squares > 0, squares, np.nan))
        quick = np.empty(residuals.shape, precision)
        np.divide(residuals, np.nan_to_num(length, nan=1)[:, None], out=quick, casting="same_kind")
        atoms = Atoms.of(residuals, projection.observed[projection.pattern])
        return cls(residuals, quick, length, atoms)
