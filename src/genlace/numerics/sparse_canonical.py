"""Sparse canonical weights, by alternating between the sides and dropping what noise explains.

Given one side's weighted sum, each feature of the other side has a correlation with it, whose null
distribution is known. Those that pass a Benjamini-Hochberg rule get their correlation as weight.
Like other sparse CCA, this ignores correlation within a side when it weighs features, so features
that carry the same signal are all kept.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from genlace.numerics.canonical import Weights
from genlace.numerics.jit import vector_kernel
from genlace.numerics.types import Floats

_MOST_ROUNDS = 12
_STARTS = 3
# A lenient rule is for weak, spread-out signal. It admits no more noise features than about this.
_MOST_LENIENT = 100
_LENIENT_ABOVE = 0.1
_HINT = 2.0
_MAIN_SHARE = 0.3


class Profile(NamedTuple):
    """What the solver needs to know of one side's features."""

    sketch: Floats
    """Features x samples, in single precision, whose products are the features' correlations."""
    skew: Floats
    """Sum of cubes of a distance kernel's unit spectrum: 1 at rank one, and less at higher rank."""
    clustering: Floats
    """Relatives widen Pearson's null variance by 1 + the product of a pair's two values."""

    def length(self, weights: Floats) -> float:
        """The norm of a weighted sum of features."""
        return float(_length(self.sketch, np.ascontiguousarray(weights)))


class Rule(NamedTuple):
    """When a correlation stands out from noise."""

    spread: float
    """The standard deviation of the correlations under independence."""
    fdr: float
    signed: bool
    """They are Pearson's, and else squared distance correlations without pairs of relatives."""


def sparse_cca(cross: Floats, x: Profile, y: Profile, rule: Rule, n_components: int = 1) -> Weights:
    """Features x components of unit length, or of zeros once no dependence is left.

    ``cross`` holds correlations, and saves a copy if column-major.
    """
    spread, fdr, signed = rule
    weights = Weights(*(np.zeros((size, n_components)) for size in cross.shape))
    limits = [_limits(size, fdr, signed) for size in cross.shape]
    for component in range(n_components):
        u, v = np.zeros(cross.shape[0]), np.zeros(cross.shape[1])
        if not _fit(np.ascontiguousarray(cross.T), x, y, *limits, spread, signed, u, v) > 0:
            break
        weights.x[:, component], weights.y[:, component] = u, v
        if component + 1 < n_components:
            cross = _deflate(cross, u, v)
    return _peak_positive(weights)


def select_against(cross: Floats, x: Profile, y: Profile, rule: Rule, partners: Weights) -> Weights:
    """As `sparse_cca` with no search: each side is selected once, against the other's partners.

    A feature that several components select stays in the one that it follows most closely.
    """
    (spread, fdr, signed), sides = rule, []
    for links, side, other, given in [
        (cross, x, y, partners.normalised().y),
        (cross.T, y, x, partners.normalised().x),
    ]:
        limits, vectors = _limits(len(links), fdr, signed), np.ascontiguousarray(given.T)
        chosen = vectors @ links.T
        for row, partner in zip(chosen, vectors, strict=True):
            strength = _select(row, side, other, partner, limits, spread, signed)
            row[:] = row * strength if strength > 0 else 0
        sides.append(np.where(np.abs(chosen) < np.abs(chosen).max(axis=0), 0, chosen).T)
    whole = sides[0].any(axis=0) & sides[1].any(axis=0)
    return _peak_positive(Weights(*sides).only(whole).normalised())


def _peak_positive(weights: Weights) -> Weights:
    signs = np.sign(np.take_along_axis(weights.x, np.abs(weights.x).argmax(axis=0)[None], 0))
    return Weights(signs * weights.x + 0, signs * weights.y + 0)


@lru_cache(maxsize=16)
def _limits(size: int, fdr: float, signed: bool) -> Floats:
    """The normal deviate that the k-th strongest feature must reach."""
    ranks = np.arange(1, size + 1).clip(max=_MOST_LENIENT if fdr > _LENIENT_ABOVE else size)
    return -ndtri(fdr * ranks / size / (1 + signed))


def _deflate(cross: Floats, u: Floats, v: Floats) -> Floats:
    """Remove a component's main features, and its trace in the rest.

    A feature that it barely selected may be the heart of the next component, so that one stays.
    """
    column, row = cross @ v.astype(cross.dtype), u.astype(cross.dtype) @ cross
    left = cross - np.outer(row / np.float32(u @ column), column).T
    main = [np.abs(side) > _MAIN_SHARE * np.abs(side).max() for side in (u, v)]
    left[main[0]], left[:, main[1]] = 0, 0
    return left


@vector_kernel
def _length(sketch: Floats, weights: Floats) -> float:
    total, square = np.zeros(sketch.shape[1], np.float32), 0.0
    for f in range(weights.size):
        if weights[f] != 0:
            weight = np.float32(weights[f])
            for sample in range(total.size):
                total[sample] += weight * sketch[f, sample]
    for sample in range(total.size):
        square += total[sample] * total[sample]
    return np.sqrt(square)


@vector_kernel
def _select(
    links: Floats,
    side: Profile,
    other: Profile,
    partner: Floats,
    limits: Floats,
    spread: float,
    signed: bool,
) -> float:
    """Turn links with the partner's sum into unit weights. Returns how far they stand out."""
    skew = clustering = total = 0.0
    for g in range(partner.size):
        skew += partner[g] ** 2 * other.skew[g]
        clustering += partner[g] ** 2 * other.clustering[g]
    scale = 1 / (spread * _length(other.sketch, partner))
    deviates, best = np.empty(links.size), 0
    for f in range(links.size):
        z, inflation = links[f] * scale, 1 + side.clustering[f] * clustering
        if signed:
            deviates[f] = abs(z) / np.sqrt(inflation)
        elif z > 0:  # Wilson and Hilferty's deviate of the chi-square with the same skew.
            width = np.sqrt(2.0) * side.skew[f] * skew
            deviates[f] = (np.cbrt(1 + z * width / inflation) - 1) * 3 / width + width / 3
        else:
            deviates[f] = -1e9
        if deviates[f] > deviates[best]:
            best = f
    count, limit = links.size, np.inf
    while count > 0 and limits[count - 1] != limit:
        limit, count = limits[count - 1], 0
        for f in range(links.size):
            count += deviates[f] >= limit
    limit = max(min(limit, deviates[best]), -1e8)
    for f in range(links.size):
        links[f] = links[f] if deviates[f] >= limit else 0.0
        total += links[f] ** 2
    for f in range(links.size):
        links[f] /= np.sqrt(total)
    return np.sqrt(total) * scale * spread


@vector_kernel
def _fit(
    by_y: Floats,
    x: Profile,
    y: Profile,
    x_limits: Floats,
    y_limits: Floats,
    spread: float,
    signed: bool,
    best_u: Floats,
    best_v: Floats,
) -> float:
    """Start from the y features with the highest peaks and the most evidence. Keep the best fit."""
    columns, rows = by_y.shape
    promise, scale, none = np.zeros((2, columns)), np.float32(1 / (_HINT * spread)), np.float32(0)
    for g in range(columns):
        peaks = evidence = faint = none
        for f in range(rows):
            excess = (abs(by_y[g, f]) if signed else by_y[g, f]) * scale - np.float32(1)
            square = excess * excess if excess > 0 else none
            peaks, evidence = peaks + square * square * square, evidence + square
            faint += (excess + np.float32(1)) ** 2
        # The faint term breaks ties, which the order of the features must not.
        promise[0, g], promise[1, g] = peaks + 1e-12 * faint, evidence + 1e-12 * faint
    u, v, links, best = np.zeros(rows), np.zeros(columns), np.zeros(columns), 0.0
    support = np.zeros(rows, np.int64)
    for start in range(min(2 * _STARTS, columns)):
        first, value = 0, 0.0
        for g in range(columns):
            v[g] = 0.0
            if promise[start % 2, g] > promise[start % 2, first]:
                first = g
        promise[0, first] = promise[1, first] = -1
        if best_v[first] != 0:
            continue
        v[first] = 1.0
        for _ in range(_MOST_ROUNDS):
            for f in range(rows):
                u[f] = 0.0
            for g in range(columns):
                if v[g] != 0:
                    weight = v[g]
                    for f in range(rows):
                        u[f] += weight * by_y[g, f]
            if not _select(u, x, y, v, x_limits, spread, signed) > 0:
                value = 0.0
                break
            count = 0
            for f in range(rows):
                support[count] = f
                count += u[f] != 0
            for g in range(columns):
                link = 0.0
                for place in range(count):
                    link += u[support[place]] * by_y[g, support[place]]
                links[g] = link
            value, change = _select(links, y, x, u, y_limits, spread, signed), 0.0
            for g in range(columns):
                change, v[g] = change + (links[g] - v[g]) ** 2, links[g]
            if not change > 1e-3:
                break
        value /= _length(y.sketch, v)
        if value > best:
            best = value
            for f in range(rows):
                best_u[f] = u[f]
            for g in range(columns):
                best_v[g] = v[g]
    return best
