"""Autocorrelated time series of five brain networks, with known connections."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.numerics.types import Floats

NETWORKS = ("SM", "VIS", "CCN", "AUD", "DMN")

_YOUNGEST, _OLDEST = 8, 23
_LOADING = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedSeries:
    """Inputs for `genlace.connectivity`, and what it should find in them."""

    timeseries: dict[str, pd.DataFrame]
    networks: pd.Series
    """The network of each region."""
    covariates: pd.DataFrame
    truth: pd.DataFrame
    """``network_a, network_b, kind, effect``."""


def network_timeseries(
    n_subjects: int = 120,
    *,
    effect: float = 0.6,
    regions_per_network: int = 4,
    lengths: tuple[int, int] = (120, 160),
    autocorrelation: tuple[float, float] = (0.4, 0.8),
    seed: int = 0,
) -> SimulatedSeries:
    """Draw a developmental cohort, aged 8 to 22.

    SM follows VIS linearly. DMN follows the size of CCN's signal but not its sign, which linear
    CCA cannot see. AUD follows VIS, and so SM, more closely with age. Other pairs are independent.

    Parameters
    ----------
    n_subjects
        Subjects, each with a scale of their own.
    effect
        Correlation of one network's signal with what it follows. 0 makes all independent.
    regions_per_network
        Regions that share each network's signal.
    lengths, autocorrelation
        The ranges of the subjects' time points, and of their correlations at lag 1.
    seed
        Seed for all that is drawn.
    """
    if not 0 <= effect < 1:
        raise InputError(f"--effect is {effect:g}. It is a correlation, so give from 0 to under 1.")
    rng = np.random.default_rng(seed)
    regions = [f"{name}_{n + 1}" for name in NETWORKS for n in range(regions_per_network)]
    subjects = [f"sub-{number + 1:03}" for number in range(n_subjects)]
    ages = rng.uniform(_YOUNGEST, _OLDEST - 0.1, n_subjects).round(1)
    timeseries = {}
    for subject, age in zip(subjects, ages, strict=True):
        shape = int(rng.integers(*lengths, endpoint=True)), len(NETWORKS) + len(regions)
        noise = autoregressive(shape, rng.uniform(*autocorrelation), rng)
        sm, vis, ccn, aud, dmn = noise[:, : len(NETWORKS)].T
        maturity = (age - _YOUNGEST) / (_OLDEST - _YOUNGEST)
        size = (np.abs(ccn) - np.sqrt(2 / np.pi)) / np.sqrt(1 - 2 / np.pi)
        signals = [
            _mix(vis, sm, effect),
            vis,
            ccn,
            _mix(vis, aud, effect * maturity),
            _mix(size, dmn, effect),
        ]
        shared = np.repeat(np.transpose(signals), regions_per_network, axis=1)
        values = _mix(shared, noise[:, len(NETWORKS) :], _LOADING) * rng.lognormal()
        timeseries[subject] = pd.DataFrame(values, columns=regions)
    covariates = {
        "age": ages,
        "sex": rng.choice(["F", "M"], n_subjects),
        "mean_motion": (rng.lognormal(0, 0.3, n_subjects) * 2 / ages).round(3),
    }
    planted = [
        ("SM", "VIS", "linear", effect),
        ("CCN", "DMN", "nonlinear", effect),
        ("VIS", "AUD", "grows with age", effect),
        ("SM", "AUD", "grows with age", effect**2),
    ]
    return SimulatedSeries(
        timeseries,
        pd.Series(np.repeat(NETWORKS, regions_per_network), regions, name="network"),
        pd.DataFrame(covariates, pd.Index(subjects, name="subject")),
        pd.DataFrame(
            planted if effect else [], columns=["network_a", "network_b", "kind", "effect"]
        ),
    )


def autoregressive(shape: tuple[int, int], correlation: float, rng: np.random.Generator) -> Floats:
    """Independent, stationary columns with unit variance and this correlation at lag 1."""
    values = rng.standard_normal(shape)
    values[1:] *= np.sqrt(1 - correlation**2)
    for time in range(1, len(values)):
        values[time] += correlation * values[time - 1]
    return values


def _mix(followed: Floats, own: Floats, correlation: float) -> Floats:
    return correlation * followed + np.sqrt(1 - correlation**2) * own
