"""Measure a cohort's images one subject at a time."""

import logging
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.images import space
from genlace.io.images.plan import Survey, make_plan
from genlace.io.images.recipe import Recipe
from genlace.io.images.sampling import Parts, Sampler
from genlace.io.images.sources import Scan
from genlace.io.images.temporal import Timeline
from genlace.io.images.volumes import open_image
from genlace.numerics.types import Floats, Mask
from genlace.parallel import map_blocks
from genlace.wording import first_few

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Measured:
    """What one subject's images gave. A region that they cover too little is NaN."""

    subject: Hashable
    motion: float
    coverage: Floats
    means: Floats
    voxels: Floats
    runs: list[Floats]
    """Volumes x regions, with censored volumes as NaN."""


@dataclass(eq=False)
class _Run:
    scan: Scan
    fault: str
    kept: int
    motion: float
    percent: bool = False
    coverage: Floats = field(init=False)
    head: Mask = field(init=False)
    regions: Floats = field(init=False)
    voxels: Floats = field(default_factory=lambda: np.empty(0))


class Extraction:
    """Iterate for each kept subject's `Measured`. The tables are ready after that."""

    def __init__(self, survey: Survey, recipe: Recipe) -> None:
        self.recipe = recipe
        self.plan = make_plan(survey, recipe)
        self.notes = list(self.plan.notes)
        self._readers: dict[Any, tuple[Parts, Sampler]] = {}
        for scan in self.plan.scans:
            if scan.grid not in self._readers:
                parts = self.plan.parts[scan.grid]
                sampler = Sampler.build(parts.voxels, scan, recipe, self.plan.landmarks)
                self._readers[scan.grid] = parts, sampler
        self._rows: list[dict[str, Any]] = []
        self._coverage, self._covered = np.zeros((2, len(self.plan.atlas)))

    def __iter__(self) -> Iterator[Measured]:
        heads, units = space.Heads(), {}
        results = map_blocks(self._measure, self.plan.scans, label="Reading images")
        for subject, own in groupby(results, key=lambda run: run.scan.subject):
            runs = list(own)
            usable = [run for run in runs if not run.fault]
            for run in usable:
                heads.add(run.scan, run.head)
                units[run.percent] = run.scan
            if len(units) > 1:
                raise InputError(
                    f"{units[False]} is centred on zero and {units[True]} is not, so their "
                    "contrasts would be in different units. Preprocess all runs alike."
                )
            self._rows.append(_describe(subject, runs, usable))
            if usable:
                yield self._combine(subject, self._rows[-1]["mean_motion"], usable)
        if not (self.recipe.trust_space or self.recipe.keep_zeros):
            heads.check()
        self._conclude(percent=True in units)

    def subjects(self) -> pd.DataFrame:
        """Every subject, kept or not."""
        return pd.DataFrame(self._rows)

    def atlas(self) -> pd.DataFrame:
        """The regions, with how well the cohort covers them."""
        kept = sum(row["kept"] for row in self._rows)
        return self.plan.atlas.assign(coverage=self._coverage / kept, n=self._covered.astype(int))

    def _measure(self, scan: Scan) -> _Run:
        image, (parts, sampler) = open_image(scan.source), self._readers[scan.grid]
        timeline = Timeline.of(scan, image, self.recipe)
        run = _Run(scan, timeline.fault, int(timeline.kept.sum()), timeline.motion)
        if run.fault:
            return run
        sample = sampler(scan, image)
        present = sample.present
        run.coverage, run.head = parts.coverage(present), sample.read.head
        if not self.recipe.trust_space:
            space.check_image(scan, image, run.coverage)
        averager = parts.averager(present)
        if self.plan.output == "timeseries":
            run.regions = np.full((scan.volumes, run.coverage.size), np.nan)
            run.regions[timeline.kept] = timeline.clean(sample.volumes(averager))
        else:
            values = sample.weighted(timeline.contrast()) if scan.events else sample.volumes().T
            run.percent = bool(scan.events) and sample.is_raw()
            run.regions = _in_units(averager(values), run.percent)
            if self.plan.output == "voxels":
                run.voxels = np.where(present, _in_units(values, run.percent), np.nan)
        run.regions[..., ~self._is_covered(run.coverage)] = np.nan
        return run

    def _is_covered(self, coverage: Floats) -> Mask:
        return (coverage > 0) & (coverage >= self.recipe.min_coverage - 1e-9)

    def _combine(self, subject: Hashable, motion: float, runs: list[_Run]) -> Measured:
        weights = np.array([run.kept for run in runs], dtype=float)
        coverage = _mean([run.coverage for run in runs], weights)
        self._coverage += coverage
        self._covered += np.any([self._is_covered(run.coverage) for run in runs], axis=0)
        if self.plan.output == "timeseries":
            nothing = np.empty(0)
            return Measured(
                subject, motion, coverage, nothing, nothing, [run.regions for run in runs]
            )
        means = _mean([run.regions for run in runs], weights)
        return Measured(
            subject, motion, coverage, means, _mean([run.voxels for run in runs], weights), []
        )

    def _conclude(self, *, percent: bool) -> None:
        table = self.subjects()
        reasons = table["reason"][~table["kept"]].value_counts()
        if not table["kept"].any():
            raise InputError(
                f"{self.plan.scans[0]}: no subject has a usable run ({reasons.index[0]}). "
                "Raise --censor, or regress out less."
            )
        notes = [f"{count} subjects were dropped: {reason}." for reason, count in reasons.items()]
        if lost := len(self.plan.scans) - table["runs"].sum():
            notes.append(
                f"{lost} of {len(self.plan.scans)} runs were too short or too shaky to use."
            )
        if self.plan.scans[0].events:
            units = "percent signal change" if percent else "the units of the centred images"
            notes.append(f"The contrast is in {units}.")
        if (names := self.plan.atlas["region"][self._covered < table["kept"].sum()]).size:
            notes.append(
                f"{names.size} regions are missing for some subjects, since under "
                f"{self.recipe.min_coverage:.0%} of their voxels hold signal: "
                f"{first_few(names, 8)}."
            )
        for note in notes:
            logger.info(note)
        self.notes += notes


def _describe(subject: Hashable, runs: list[_Run], usable: list[_Run]) -> dict[str, Any]:
    counted = usable or runs
    volumes = np.array([run.scan.volumes for run in counted])
    return {
        "subject": subject,
        "kept": bool(usable),
        "reason": "" if usable else runs[0].fault,
        "runs": len(usable),
        "volumes": sum(run.kept for run in usable),
        "censored": sum(run.scan.volumes - run.kept for run in counted),
        "mean_motion": np.average([run.motion for run in counted], weights=volumes),
        "coverage": np.mean([run.coverage for run in usable]) if usable else np.nan,
    }


def _in_units(values: Floats, percent: bool) -> Floats:
    """The first column, as a percentage of the second if asked."""
    if not percent:
        return values[:, 0]
    return 100 * values[:, 0] / np.where(values[:, 1] > 0, values[:, 1], np.nan)


def _mean(rows: list[Floats], weights: Floats) -> Floats:
    """Each column's weighted mean over the runs that have it."""
    if len(rows) == 1:
        return rows[0]
    total = weights @ ~np.isnan(rows)
    return weights @ np.nan_to_num(rows) / np.where(total > 0, total, np.nan)
