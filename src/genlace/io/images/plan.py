"""Settle what to read and through which regions, refusing what cannot work before it starts."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.atlas import read_atlas
from genlace.io.images import space
from genlace.io.images.companions import attach, brain_mask
from genlace.io.images.ica import Components, fit_components
from genlace.io.images.recipe import Recipe
from genlace.io.images.regions import Regions
from genlace.io.images.sampling import Parts
from genlace.io.images.sources import Scan, find_scans
from genlace.io.images.temporal import DRIFT_HZ, resolved
from genlace.io.images.volumes import Grid, open_image
from genlace.io.label_images import label_centres
from genlace.numerics.types import Floats
from genlace.prepare.atlas import COORDINATES, complete_atlas

logger = logging.getLogger(__name__)

_FOR_RUNS = ("tr", "confounds", "regress", "censor", "high_pass", "low_pass", "events", "contrast")


@dataclass(frozen=True, eq=False)
class Survey:
    """What the files' names and headers show."""

    scans: list[Scan]
    output: str
    notes: list[str]

    @property
    def files(self) -> list[Path]:
        """The images, confounds and events that are read."""
        paths = (path for scan in self.scans for path in (scan.path, scan.confounds, scan.events))
        return list(dict.fromkeys(filter(None, paths)))


@dataclass(frozen=True, eq=False)
class Plan(Survey):
    """The regions, placed on each of the images' grids."""

    atlas: pd.DataFrame
    parts: dict[Grid, Parts]
    voxel_names: list[str]
    components: Components | None
    landmarks: Floats


def survey_images(images: Any, recipe: Recipe) -> Survey:
    scans, notes = find_scans(images, recipe.select)
    return Survey(scans, _choose_output(scans, recipe), notes)


def make_plan(survey: Survey, recipe: Recipe) -> Plan:
    scans, output = survey.scans, survey.output
    atlas, label_image = _load_atlas(recipe)
    if not recipe.trust_space:
        space.check_grids(scans, label_image and Grid.of(label_image))
    first, grids = scans[0], {scan.grid for scan in scans}
    if len(grids) > 1 and (output == "voxels" or recipe.ica):
        odd = next(scan for scan in scans if scan.grid != first.grid)
        raise InputError(
            f"{odd} and {first} are on different grids, so their voxels do not correspond. "
            "Resample the images to one grid, or extract region means."
        )
    notes = survey.notes + _describe_steps(scans, recipe)
    for note in notes:
        logger.info(note)

    regions = {grid: _place(atlas, label_image, recipe.radius, grid) for grid in grids}
    parts: dict[Grid, Parts] = dict(regions)
    names = regions[first.grid].voxel_names(list(atlas["region"])) if output == "voxels" else []
    components, landmarks = None, space.place_landmarks(first.grid)
    if recipe.ica:
        parts[first.grid] = components = fit_components(scans, recipe, landmarks)
        atlas = components.describe(atlas, regions[first.grid])
    return Plan(scans, output, notes, atlas, parts, names, components, landmarks)


def _load_atlas(recipe: Recipe) -> tuple[pd.DataFrame, Any]:
    """The table of regions, and the label image if there is one."""
    given = recipe.atlas
    if isinstance(given, np.ndarray | list | tuple):
        if np.shape(given)[1:] != (3,):
            raise InputError(f"atlas has the shape {np.shape(given)}. Give rows of x, y and z.")
        given = pd.DataFrame(given, columns=COORDINATES).rename(lambda n: f"region_{n + 1:03}")
    if isinstance(given, pd.DataFrame):
        recipe.refuse(["labels"], "the atlas is not a file")
        atlas = complete_atlas(given if "region" in given else given.assign(region=given.index))
    elif hasattr(given, "affine"):
        recipe.refuse(["labels"], "the atlas is not a file")
        return label_centres(open_image(given)), given
    else:
        atlas = read_atlas(given or "power", recipe.labels)
        assert atlas is not None
    if "image" in atlas.attrs:
        return atlas, open_image(atlas.attrs["image"])
    for name in atlas["region"][atlas[COORDINATES].isna().any(axis=1)][:1]:
        raise InputError(
            f"{atlas.attrs.get('source', 'The atlas')}: the region {name!r} has no x, y and z. "
            "Give coordinates in millimetres, or a label image."
        )
    return atlas, None


def _place(atlas: pd.DataFrame, label_image: Any, radius: float, grid: Grid) -> Regions:
    if label_image is None:
        return Regions.from_spheres(atlas[COORDINATES].to_numpy(), radius, grid)
    return Regions.from_labels(label_image, atlas["label"].to_numpy(int), grid)


def _choose_output(scans: list[Scan], recipe: Recipe) -> str:
    """Maps give means. Runs give a contrast if they have events, and otherwise time series."""
    kinds = {scan.volumes > 1: scan for scan in reversed(scans)}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[False]} is a 3D map and {kinds[True]} a 4D run. Give images of one kind."
        )
    if False in kinds:
        recipe.refuse([*_FOR_RUNS, "ica"], f"{scans[0]} is a 3D map")
        if recipe.output == "timeseries":
            raise InputError(f"{scans[0]}: it is a 3D map, so it has no time series. Give 4D runs.")
        return recipe.output or "means"
    if not attach(scans, "confounds", recipe.confounds):
        recipe.refuse(["regress"], "the runs have no --confounds")
        if recipe.censor:
            recipe.refuse(["censor"], "the runs have no --confounds")
    if recipe.output == "timeseries":
        recipe.refuse(["events", "contrast"], "--output is timeseries")
    wants_task = recipe.output or recipe.events or recipe.contrast or not recipe.ica
    if attach(
        scans, "events", recipe.events if wants_task and recipe.output != "timeseries" else "none"
    ):
        recipe.refuse(["low_pass"], "a contrast is fitted to unsmoothed time courses")
        if recipe.ica and recipe.output == "voxels":
            raise InputError(
                "--ica gives components, which have no voxels. Choose another --output."
            )
        return recipe.output or "means"
    if recipe.output in ("means", "voxels") or recipe.contrast:
        raise InputError(
            f"{scans[0]}: it is a 4D run, and no events were found to make a contrast of. "
            "Give --events, or --output timeseries."
        )
    return "timeseries"


def _describe_steps(scans: list[Scan], recipe: Recipe) -> list[str]:
    first, notes = scans[0], []
    if recipe.mask is None and brain_mask(first):
        notes.append("Each run is limited to its own brain mask.")
    if first.confounds:
        terms, censor = resolved(recipe, task=bool(first.events))
        named = ", ".join(term.replace("?", " (where given)") for term in terms)
        notes.append(f"Confounds regressed out: {named or 'none'}.")
        notes += [f"Volumes that moved more than {censor:g} mm are censored."] if censor else []
    elif first.volumes > 1:
        notes.append("The runs have no confounds, so head motion is not removed.")
    if first.events:
        notes.append(f"The contrast is {recipe.contrast or 'all stimuli against rest'}.")
    if first.confounds or first.events or recipe.high_pass or recipe.low_pass:
        above = f" and above {recipe.low_pass:g} Hz" if recipe.low_pass else ""
        notes.append(f"Frequencies below {recipe.high_pass or DRIFT_HZ:.2g} Hz{above} are removed.")
    return notes
