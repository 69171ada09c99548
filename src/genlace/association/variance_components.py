"""Restricted maximum likelihood for every measure at once, whatever each one lacks.

Steps use the average information, and traces come from random probes, so all that is needed of
the covariance is to solve in it. The probes add about 1 / count to the estimates' variance.
"""

import numpy as np
from scipy.optimize import nnls

from genlace.association.covariance import Covariance
from genlace.numerics.types import Floats, Ints
from genlace.parallel import run_blocks, spans

_START = 0.3
_LARGEST_SHARE = 0.95
_MAX_STEPS = 12
_SETTLED = 0.02
_MEASURES_AT_ONCE = 12


def estimate_shares(covariance: Covariance, adjusted: Floats) -> Floats:
    """Measures x terms: the share of each measure's variance that each term explains."""
    count, n = adjusted.shape
    shape = int(np.clip(30_000 // n, 4, 48)), n
    probes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), shape)
    shares = np.full((count, len(covariance.terms)), _START / len(covariance.terms))
    varying = np.flatnonzero(adjusted.any(axis=1))

    def settle(span: slice) -> None:
        measures = varying[span]
        for step in range(_MAX_STEPS):
            change = _improve(covariance, adjusted, probes, shares, measures) - shares[measures]
            # Few subjects give a flat likelihood, across which full steps may swing for ever.
            shares[measures] += change if step < 4 else change / 2
            measures = measures[np.abs(change).max(axis=1) > _SETTLED]
            if not measures.size:
                break

    run_blocks(settle, spans(varying.size, _MEASURES_AT_ONCE), label="Fitting the mixed model")
    return shares


def _improve(
    covariance: Covariance, adjusted: Floats, probes: Floats, shares: Floats, measures: Ints
) -> Floats:
    def solve(stack: Floats) -> Floats:
        rows, owners = stack.reshape(-1, stack.shape[-1]), np.repeat(measures, stack.shape[1])
        return covariance.solve(rows, owners, shares, 1e-4).reshape(stack.shape)

    def through_terms(rows: Floats) -> Floats:
        return np.stack([*(rows @ term for term in covariance.terms), rows], axis=1)

    y = adjusted[measures] / adjusted[measures].std(axis=1, keepdims=True)
    weighted = solve(y[:, None].astype(np.float32))[:, 0]
    degrees = covariance.projection.degrees[measures]
    weighted *= np.sqrt(degrees / np.vecdot(weighted, y))[:, None]  # Profiles the scale out.
    moved = through_terms(weighted)
    information = moved @ solve(moved).mT

    current = np.column_stack([shares[measures], 1 - shares[measures].sum(axis=1)])
    owners = np.repeat(measures, len(probes))
    own = covariance.projection.residuals(np.tile(probes, (measures.size, 1)), owners)
    traces = np.matvec(through_terms(own), covariance.solve(own, owners, shares, 1e-4))
    traces = traces.reshape(measures.size, len(probes), -1).sum(axis=1, dtype=float)
    traces *= (degrees / np.vecdot(traces, current))[:, None]  # tr(P V) is known exactly.
    score = np.matvec(moved, weighted) - traces

    proposed = np.array(
        list(map(_newton_step, current, score, information.astype(float), strict=True))
    )
    proposed = proposed[:, :-1] / proposed.sum(axis=1, keepdims=True)
    return proposed / np.maximum(proposed.sum(axis=1, keepdims=True) / _LARGEST_SHARE, 1)


def _newton_step(current: Floats, score: Floats, information: Floats) -> Floats:
    """The best non-negative variances by the quadratic model of the likelihood."""
    ridge = 1e-4 * np.trace(information) * np.eye(current.size)
    root = np.linalg.cholesky((information + information.T) / 2 + ridge)
    variances, _ = nnls(root.T, root.T @ current + np.linalg.solve(root, score))
    return variances if variances.any() else current
