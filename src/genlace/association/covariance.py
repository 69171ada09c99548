"""The covariance of related subjects, and linear systems in it for many measures at once."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import eigsh

from genlace.association.least_squares import centre
from genlace.association.projection import Projection
from genlace.data import Genotypes, Relatives
from genlace.errors import ConvergenceError
from genlace.numerics.products import gram
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans

_MARKERS_AT_ONCE = 2048
_SYSTEMS_AT_ONCE = 256
_MAX_ITERATIONS = 500
_LARGEST_INVERSE = 4000
"""Above this many subjects an inverse costs more than it saves."""
_TYPICAL_SHARE = 0.4
"""The share of variance due to relatives in the covariance whose inverse guides every solve."""


def standardise(calls: Floats, projection: Projection) -> Floats:
    """SNPs x subjects with unit variance and missing calls at the mean, less the design."""
    rows = np.empty(calls.shape, np.float32)
    spread = np.sqrt(centre(np.ascontiguousarray(calls), rows)[1] / rows.shape[1])
    rows /= np.where(spread > 0, spread, 1)[:, None]
    basis = projection.basis.astype(np.float32)
    rows -= rows @ basis @ basis.T
    return rows


@dataclass(frozen=True, eq=False)
class Kinship:
    """Builds the covariance terms, with any one chromosome left out."""

    relatives: Relatives
    projection: Projection
    products: Floats | None
    """The markers' summed outer products."""

    @classmethod
    def of(cls, relatives: Relatives, projection: Projection) -> Self:
        """Read the markers once."""
        markers = relatives.markers
        return cls(relatives, projection, _outer_products(markers, projection) if markers else None)

    def left_out(self, chromosome: str | None) -> str | None:
        """This chromosome if the markers lie both on it and on others, or else None."""
        if self.relatives.markers is None:
            return None
        own = self.relatives.markers.variants["chromosome"] == chromosome
        return chromosome if own.any() and not own.all() else None

    def covariance(self, chromosome: str | None) -> Covariance:
        """The genetic term, if kinship is known, then the households', if they are."""
        terms: list[Any] = []
        markers, households = self.relatives.markers, self.relatives.households
        if markers is not None and self.products is not None:
            own = markers.variants["chromosome"].to_numpy() == chromosome
            others = self.products - _outer_products(markers.select(snps=own), self.projection)
            others *= np.float32((len(others) - self.projection.basis.shape[1]) / np.trace(others))
            terms.append(others)
        elif self.relatives.close is not None:
            terms.append(_positive_semidefinite(self.relatives.close).astype(np.float32))
        if households is not None:
            subjects = np.arange(households.size)
            members = csr_array((np.ones(subjects.size, np.float32), (subjects, households)))
            terms.append(_Households(members))
        guided = markers is not None and markers.shape[0] <= _LARGEST_INVERSE
        return Covariance(self.projection, terms, _typical_inverse(terms) if guided else None)


@dataclass(frozen=True, eq=False)
class _Households:
    """The matrix with 1 for subjects of one household, which is never formed."""

    members: csr_array
    __array_ufunc__ = None  # Makes NumPy hand `array @ self` over.

    def __rmatmul__(self, rows: Floats) -> Floats:
        return (self.members @ (self.members.T @ rows.T)).T


@dataclass(frozen=True, eq=False)
class Covariance:
    """For each measure, V = the sum of share x term, plus the remaining share x the identity."""

    projection: Projection
    terms: list[Any]
    guide: Floats | None
    """The inverse of a typical V over all subjects."""

    def log_typical_shrinkage(self, genotypes: Floats) -> Floats:
        """For each row, a cheap number that log(g'P g / g'g) follows for every measure."""
        rows = genotypes.astype(np.float32, copy=False)
        squares = np.vecdot(rows, rows)
        if self.guide is not None:
            return np.log(np.vecdot(rows @ self.guide, rows) / squares)
        # Among many subjects, a dense kinship shrinks all SNPs much alike.
        sparse = [term for term in self.terms if not isinstance(term, np.ndarray)]
        return -np.log1p(sum(np.vecdot(rows @ term, rows) for term in sparse) / squares)

    def solve(self, rows: Floats, measures: Ints, shares: Floats, tolerance: float) -> Floats:
        """P x for each row x: the inverse of its measure's V, with the design projected out.

        ``shares`` is measures x terms. ``tolerance`` is the relative error in x'P x.
        """

        def solve_some(span: slice) -> Floats:
            return self._conjugate_gradients(rows[span], measures[span], shares, tolerance)

        return np.vstack([*map_blocks(solve_some, spans(len(rows), _SYSTEMS_AT_ONCE))])

    def _conjugate_gradients(
        self, rows: Floats, measures: Ints, shares: Floats, tolerance: float
    ) -> Floats:
        """Each row stops on its own, so its answer does not depend on its company."""
        project = self.projection.residuals
        left = project(rows.astype(np.float32), measures)
        answers, direction = np.zeros_like(left), np.zeros_like(left)
        active, energy, last = np.arange(len(rows)), np.zeros(len(rows)), np.float32(1)
        for _ in range(_MAX_ITERATIONS):
            guided = left if self.guide is None else project(left @ self.guide, measures)
            size = np.vecdot(left, guided)[:, None]
            direction = guided + size / last * direction
            image = project(self._times(direction, shares[measures]), measures)
            curvature = np.vecdot(direction, image)[:, None]
            step = size / np.where(curvature > 0, curvature, np.inf)
            answers[active] += step * direction
            gain = (step * size)[:, 0]
            energy[active] += gain
            going = gain > tolerance * energy[active]
            if not going.any():
                return answers
            left, direction, last = (left - step * image)[going], direction[going], size[going]
            active, measures = active[going], measures[going]
        raise ConvergenceError("The mixed model's equations did not converge.")

    def _times(self, rows: Floats, shares: Floats) -> Floats:
        shares = shares.astype(np.float32)
        product = (1 - shares.sum(axis=1, keepdims=True)) * rows
        for share, term in zip(shares.T, self.terms, strict=True):
            product += share[:, None] * (rows @ term)
        return product


def _outer_products(markers: Genotypes, projection: Projection) -> Floats:
    n, count = markers.shape
    products = np.zeros((n, n), np.float32)
    for span in spans(count, _MARKERS_AT_ONCE):
        products += gram(standardise(markers.read(span).T, projection))
    return products


def _positive_semidefinite(close: csr_array) -> csr_array:
    """Leaving out distant relatives can make the kinship indefinite. Move it towards identity."""
    start = np.random.default_rng(0).standard_normal(close.shape[0])
    identity = eye_array(start.size)
    # The shift keeps the eigenvalue away from 0, where a relative tolerance is never met.
    lowest = eigsh(close + 2 * identity, 1, which="SA", v0=start, tol=1e-3)[0][0] - 2
    return close if lowest >= 0 else (close - lowest * identity).tocsr() / (1 - lowest)


def _typical_inverse(terms: list[Any]) -> Floats:
    kinship, *households = terms
    typical = np.float32(_TYPICAL_SHARE) * kinship
    for term in households:
        typical += np.float32(0.1 * _TYPICAL_SHARE) * (term.members @ term.members.T).toarray()
    typical.flat[:: len(typical) + 1] += 1 - _TYPICAL_SHARE
    factor, _ = lapack.spotrf(typical.T, overwrite_a=True)
    half, _ = lapack.spotri(factor, overwrite_c=True)
    inverse = half + half.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse
