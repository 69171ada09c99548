"""Two-sided tail probabilities, kept as logarithms so that none underflows."""

import numpy as np
from scipy import special

from genlace.numerics.types import Floats

SMALLEST_P = float(np.finfo(float).tiny)
Z_95 = 1.959964
_LOG_2 = float(np.log(2))


def log_p_of_z(z: Floats) -> Floats:
    """Natural log of the two-sided p-value of a standard normal deviate."""
    return special.log_ndtr(-np.abs(z, dtype=float)) + _LOG_2


def z_of_log_p(log_p: Floats) -> Floats:
    """The positive normal deviate with this two-sided log p-value."""
    return np.abs(special.ndtri_exp(log_p - _LOG_2))


def p_of_neg_log10(neg_log10_p: Floats) -> Floats:
    """P-values, held at the smallest normal float instead of rounding to 0.

    >>> p_of_neg_log10(np.array([2.0, 400.0]))
    array([1.00000000e-002, 2.22507386e-308])
    """
    return np.maximum(10.0 ** -np.asarray(neg_log10_p, dtype=float), SMALLEST_P)


def log_p_of_correlation(correlation: Floats, degrees: Floats) -> Floats:
    """Natural log of the p-value of Student's t for a partial correlation."""
    unexplained = np.maximum(1 - np.square(correlation, dtype=float), np.finfo(float).eps)
    half = np.broadcast_to(degrees / 2, unexplained.shape).astype(float)
    p = special.betainc(half, 0.5, unexplained)
    log_p = np.log(np.maximum(p, SMALLEST_P))
    far = p < 1e-290
    a, x = half[far], unexplained[far]
    # Two terms of the incomplete beta function's asymptotic series: the third is below 1e-5 here.
    leading = a * np.log(x) - np.log1p(-x) / 2 - np.log(a) - special.betaln(a, 0.5)
    log_p[far] = leading + np.log1p(-x / (2 * (a + 1) * (1 - x)))
    return log_p


def z_of_correlation(correlation: Floats, degrees: Floats) -> Floats:
    """The signed normal deviate with the tail of Student's t, in the precision of its input.

    It needs no special function, and is within 1e-4 for abs(z) < 3 and 10 degrees of freedom.
    """
    shifted = degrees - 0.5
    with np.errstate(divide="ignore"):
        deviance = -shifted * np.log1p(-np.square(correlation))
    return np.copysign(np.sqrt(deviance) * (1 + (deviance + 3) / (48 * shifted**2)), correlation)


def p_of_z(z: Floats) -> Floats:
    """The two-sided p-value of a standard normal deviate, never 0."""
    return np.maximum(2 * special.ndtr(-np.abs(z, dtype=float)), SMALLEST_P)


def robust_spread(values: Floats) -> float:
    """The standard deviation of a normal with these values' median absolute deviation.

    SciPy has it in ``scipy.stats``, which takes 0.4 s to import.

    >>> round(robust_spread(np.array([-1.0, 0.0, 1.0, 1.0, 900.0])), 3)
    1.483
    """
    return float(np.median(np.abs(values - np.median(values))) / special.ndtri(0.75))
