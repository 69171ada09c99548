"""What is done to a run in time: censoring, filtering, nuisance regression and the contrast."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import orth

from genlace.errors import InputError
from genlace.io.images.companions import read_sidecar
from genlace.io.images.confounds import read_confounds
from genlace.io.images.events import read_task
from genlace.io.images.recipe import Recipe
from genlace.io.images.sources import Scan
from genlace.io.images.volumes import header_repetition_time
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats, Mask

DRIFT_HZ = 1 / 128
_FILTER_ORDER = 5
_LEAST_FREEDOM = 5
# How many times noisier than in an ideal design a contrast may be.
_MOST_INFLATION = 50


def resolved(recipe: Recipe, *, task: bool) -> tuple[list[str], float]:
    """The nuisance terms and the censoring threshold. Connectivity suffers more from motion."""
    terms = ["motion"] if task else ["motion", "tissue?"]
    if recipe.regress is not None:
        terms = [term.strip() for term in recipe.regress.split(",")]
    censor = (0.9 if task else 0.5) if recipe.censor is None else recipe.censor
    return [term for term in terms if term.casefold() not in ("", "none")], censor


@dataclass(frozen=True, eq=False)
class Timeline:
    """One run's volumes: when they were taken, which to keep, and what to regress out."""

    scan: Scan
    recipe: Recipe
    times: Floats | None
    """In seconds. None if the run is left as it is."""
    kept: Mask
    nuisance: Floats
    motion: float

    @classmethod
    def of(cls, scan: Scan, image: Any, recipe: Recipe) -> Self:
        kept, motion = np.ones(scan.volumes, bool), np.nan
        nuisance: Floats = np.empty((scan.volumes, 0))
        if scan.confounds:
            terms, censor = resolved(recipe, task=bool(scan.events))
            confounds = read_confounds(scan.confounds, terms, scan.volumes)
            kept = ~confounds.unsteady & ~(confounds.displacement > (censor or np.inf))
            nuisance, known = confounds.regressors, ~np.isnan(confounds.displacement)
            if known.any():
                motion = float(confounds.displacement[known].mean())
            elif censor:
                raise InputError(
                    f"{scan.confounds}: it has neither framewise_displacement nor the six motion "
                    "parameters to censor by. Add them, or give --censor 0."
                )
        timed = scan.confounds or scan.events or recipe.high_pass or recipe.low_pass
        times = _volume_times(scan, image, recipe) if timed else None
        if times is not None and (scan.events or not recipe.high_pass):
            nuisance = np.column_stack([nuisance, _drifts(times, recipe.high_pass or DRIFT_HZ)])
        return cls(scan, recipe, times, kept, nuisance, motion)

    @property
    def fault(self) -> str:
        """Why the run cannot be used, if so."""
        if self.kept.mean() < 0.5:
            return "more than half of the volumes are censored"
        if self.times is not None and self.kept.sum() < self.nuisance.shape[1] + _LEAST_FREEDOM:
            return "too few volumes for the nuisance regressors"
        return ""

    def clean(self, signals: Floats) -> Floats:
        """The kept rows of volumes x signals, filtered and free of the nuisance."""
        if self.times is None:
            return signals
        # Confounds pass the same filter, or regression would put back what it took out.
        basis = self._basis(self._filtered(self.nuisance))
        signals = self._filtered(signals)[self.kept]
        return signals - basis @ (basis.T @ signals)

    def contrast(self) -> Floats:
        """Weights over the volumes that give the contrast, and those that give the mean."""
        assert self.scan.events and self.times is not None  # noqa: PT018
        responses, weights = read_task(self.scan.events, self.recipe.contrast, self.times)
        basis, responses = self._basis(self.nuisance), responses[self.kept]
        own = responses - basis @ (basis.T @ responses)
        estimate = weights @ np.linalg.pinv(own, rtol=1e-6)
        if not np.allclose(estimate @ own, weights, atol=1e-4) or (
            np.linalg.norm(estimate) * np.linalg.norm(responses) > _MOST_INFLATION
        ):
            raise InputError(
                f"{self.scan.events}: the contrast cannot be told from the baseline and drifts. If "
                "the events leave no rest, compare two conditions with --contrast 'A - B'."
            )
        rows = np.zeros((2, self.kept.size))
        rows[0, self.kept], rows[1, self.kept] = estimate, 1 / self.kept.sum()
        return rows

    def _basis(self, nuisance: Floats) -> Floats:
        terms = standardise(nuisance[self.kept])
        return orth(np.column_stack([np.ones(len(terms)), terms]), rcond=1e-8)

    def _filtered(self, signals: Floats) -> Floats:
        """Butterworth, forwards and backwards. Censored volumes are bridged, lest spikes spread."""
        high, low = self.recipe.high_pass, self.recipe.low_pass
        if not (high or low) or self.times is None or not signals.size:
            return signals
        from scipy.interpolate import make_interp_spline
        from scipy.signal import butter, sosfiltfilt

        known = self.times[self.kept]
        if not self.kept.all():
            line = make_interp_spline(known, signals[self.kept], k=1)
            signals = line(np.clip(self.times, known[0], known[-1]))
        kind = "bandpass" if high and low else "highpass" if high else "lowpass"
        edges = [high, low] if high and low else high or low
        rate = 1 / (self.times[1] - self.times[0])
        sections = butter(_FILTER_ORDER, edges, kind, output="sos", fs=rate)
        padding = None if len(signals) > 6 * len(sections) + 3 else len(signals) - 1
        return sosfiltfilt(sections, signals, axis=0, padlen=padding)


def _volume_times(scan: Scan, image: Any, recipe: Recipe) -> Floats:
    sidecar = read_sidecar(scan)
    step = recipe.tr or sidecar.get("RepetitionTime") or header_repetition_time(image)
    if not step or not 0 < step <= 30:
        raise InputError(
            f"{scan}: neither its header nor a sidecar gives the repetition time in seconds. "
            "Give it with --tr."
        )
    if (edge := recipe.low_pass or recipe.high_pass) and edge >= 0.5 / step:
        raise InputError(
            f"{scan}: with a volume every {step:g} s it holds nothing above {0.5 / step:g} Hz, "
            f"and the filter's edge is {edge:g} Hz. Give a lower frequency, in hertz."
        )
    return sidecar.get("StartTime", 0.0) + step * np.arange(scan.volumes)


def _drifts(times: Floats, hertz: float) -> Floats:
    """The cosines that are slower than ``hertz``, as in SPM."""
    count = int(2 * times.size * (times[1] - times[0]) * hertz)
    return np.cos(
        np.pi * np.outer(np.arange(times.size) + 0.5, np.arange(1, count + 1)) / times.size
    )
