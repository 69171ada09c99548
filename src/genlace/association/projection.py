"""Take the design out of vectors, among the subjects who have a given measure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import orth

from genlace.numerics.types import Floats, Ints, Mask

RANK_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Projection:
    """Measures that the same subjects have share a *pattern*, and the work that goes with it.

    A covariate that is constant within a pattern, such as a site without the measure, drops out.
    """

    basis: Floats
    """Subjects x columns: the intercept and the design, orthonormal over all subjects."""
    pattern: Ints
    """For each measure, its row in the members below."""
    observed: Mask
    """Patterns x subjects."""
    grams: Floats
    """Patterns x columns x columns: the basis's inner products among the observed."""
    inverses: Floats
    ranks: Ints

    @classmethod
    def of(cls, design: Floats, observed: Mask) -> Self:
        """``design`` is subjects x covariates, and ``observed`` is measures x subjects."""
        columns = np.column_stack([np.ones(len(design)), design])
        basis = np.ascontiguousarray(orth(columns / np.linalg.norm(columns, axis=0)))
        codes: dict[bytes, int] = {}
        pattern = np.array([codes.setdefault(row.tobytes(), len(codes)) for row in observed], int)
        distinct = np.ascontiguousarray(observed[np.unique(pattern, return_index=True)[1]])
        grams = np.empty((len(distinct), basis.shape[1], basis.shape[1]))
        for gram, rows in zip(grams, distinct, strict=True):
            gram[:] = np.eye(len(gram)) - basis[~rows].T @ basis[~rows]
        values, vectors = np.linalg.eigh(grams)
        kept = values > RANK_TOLERANCE
        inverses = (vectors / np.where(kept, values, np.inf)[:, None]) @ vectors.mT
        return cls(basis, pattern, distinct, grams, inverses, kept.sum(axis=1))

    @cached_property
    def counts(self) -> Ints:
        """For each measure, its subjects."""
        return self.observed.sum(axis=1)[self.pattern]

    @cached_property
    def degrees(self) -> Ints:
        """For each measure, its subjects less the covariates that vary among them."""
        return self.counts - self.ranks[self.pattern]

    def residuals(self, vectors: Floats, measures: Ints) -> Floats:
        """Each row's residuals among the subjects of its measure, and 0 for the others."""
        pattern = self.pattern[measures]
        observed, basis = self.observed[pattern], self.basis.astype(vectors.dtype, copy=False)
        left = vectors * observed
        loadings = left @ basis
        for shared in np.unique(pattern):
            rows = pattern == shared
            loadings[rows] = loadings[rows] @ self.inverses[shared]
        left -= loadings @ basis.T
        left *= observed
        return left
