"""Allow for a measure that varies most in the ancestries or sites where a SNP does."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genlace.association.adjustment import are_graded
from genlace.association.covariance import standardise
from genlace.association.null_model import NullModel
from genlace.association.projection import Projection
from genlace.numerics.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class UnequalSpread:
    """Some measures' variance in each subject, as far as the design predicts it."""

    projection: Projection
    measures: Ints
    variances: Floats
    """Measures x subjects, with a mean of 1 over those observed, and 0 for the others."""

    @classmethod
    def of(cls, model: NullModel, brain: Floats) -> Self:
        """For the measures of ``brain`` that are adjusted only in mean, such as diagnoses."""
        measures = np.flatnonzero(~are_graded(brain))
        squares, projection = model.plain.residuals[measures] ** 2, model.projection
        fitted = np.maximum(squares - projection.residuals(squares, measures), 0)
        fitted /= np.maximum(fitted.sum(axis=1) / projection.counts[measures], 1e-300)[:, None]
        return cls(projection, measures, fitted.astype(np.float32))

    def shrink(self, z: Floats, calls: Floats) -> None:
        """Divide SNPs x measures ``z``, in place, by the factor by which each is too large."""
        if not self.measures.size:
            return
        squares = standardise(calls.T, self.projection) ** 2
        observed = self.projection.observed[self.projection.pattern[self.measures]]
        ratio = squares @ self.variances.T / np.maximum(squares @ observed.T, 1e-30)
        z[:, self.measures] /= np.sqrt(np.maximum(ratio, 1))
