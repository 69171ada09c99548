"""Where in the brain a finding lies: a glass brain, a 3D view and the atlas's networks."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from genlace.plot import brains, style
from genlace.prepare.atlas import COORDINATES, nilearn_folder, power_atlas
from genlace.prepare.freesurfer_places import place_of
from genlace.report.blocks import Block, Picture, Scene, Text
from genlace.report.panels import whole
from genlace.report.wording import sentences
from genlace.results import Result
from genlace.wording import counted

GLASS_INCHES = 3.05
LEGEND_INCHES = 0.22

# fsaverage5 begins with the points of the next coarser mesh.
_SURFACE_POINTS = 2_562
_MOST_FAINT_POINTS = 2_000


def where(result: Result, component: int = 1, *, scene: bool = True) -> list[Block]:
    """The regions that were found, if any were."""
    regions = brains.found_regions(result, component)
    found = regions["value"] != 0
    placed = regions.dropna(subset=COORDINATES)
    unplaced = found.sum() - placed["value"].ne(0).sum()
    if not found.any():
        return []
    if unplaced == found.sum():
        return [Text("To see the measures on a brain, give their MNI coordinates as --atlas.")]
    rough = any(place_of(row.anatomy) == (row.x, row.y, row.z) for row in placed.itertuples())
    dcca = result.kind == "dcca"
    glass = Picture(
        f"brain_{component}" if dcca else "brain",
        f"The regions of component {component}" if dcca else "The regions that have a link",
        sentences(
            "From the side, from behind and from above, with both hemispheres showing through.",
            f"A region's size shows its {'weight' if dcca else 'number of linked loci'}.",
            rough and "FreeSurfer's regions stand at their rough centres in a standard brain.",
            unplaced and f"Not drawn, for lack of MNI coordinates: {counted(unplaced, 'measure')}.",
        ),
        whole(lambda ax: brains.brain(result, ax, component=component), LEGEND_INCHES),
        GLASS_INCHES,
    )
    return [glass, _scene(placed, "Weight" if dcca else "Loci")] if scene else [glass]


def atlas_picture(result: Result) -> Picture | None:
    networks = brains.placed_networks(result)
    if len(networks) < 2:
        return None
    return Picture(
        "networks",
        "The brain networks",
        "The regions that were analysed, from the side and from above, with their number.",
        whole(lambda ax: brains.networks(result, ax)),
        brains.tile_grid(len(networks))[1] + 0.25,
    )


def atlas_methods(result: Result) -> str:
    features = result.tables["features"]
    built_in = features["feature"].str.fullmatch(r"power_\d{3}(@\d+)?").any()
    atlas = result.run.get("settings", {}).get("atlas")
    if atlas != "power" and (atlas or not built_in):
        return ""
    networks = set(features.get("network", ())) - {""}
    return sentences(
        "Regions were those of the Power atlas (Power et al., 2011).",
        networks <= set(power_atlas()["network"])
        and "Each took the network of the nearest region of a later atlas (Seitzman et al., 2020).",
    )


def _scene(regions: pd.DataFrame, quantity: str) -> Scene:
    found = regions["value"] != 0
    sizes = 6 + 14 * np.sqrt(regions["value"].abs() / regions["value"].abs().max())
    regions = regions.assign(size=sizes.where(found, 4).round(1))
    groups = [
        _group(name, colour, rows, quantity)
        for name, colour, rows in (
            (
                "Not found",
                style.SOFT,
                regions[~found] if (~found).sum() < _MOST_FAINT_POINTS else (),
            ),
            ("Found", style.MAIN, regions[found & ~regions["hub"]]),
            ("Hub", style.HIGHLIGHT, regions[found & regions["hub"]]),
        )
        if len(rows)
    ]
    return Scene(
        "The same regions in three dimensions",
        "Drag to rotate, and point at a region for its name. The surface is a standard cortex.",
        {"surface": _surface(), "groups": groups},
    )


def _group(name: str, colour: str, regions: pd.DataFrame, quantity: str) -> dict[str, Any]:
    labels = [
        [text for text in (row.Index, row.anatomy, row.network) if text]
        + [f"{quantity}: {row.value:.3g}"] * (row.value != 0)
        for row in regions.itertuples()
    ]
    places = regions[COORDINATES].round(1).to_dict("list")
    sizes = regions["size"].tolist()
    return {"name": name, "colour": colour, "sizes": sizes, "labels": labels, **places}


@cache
def _surface() -> dict[str, list[float]]:
    """Both hemispheres of nilearn's fsaverage5 cortex, as a coarse mesh."""
    import nibabel
    from scipy.spatial import ConvexHull

    def points(name: str) -> np.ndarray:
        image = nibabel.load(nilearn_folder() / "datasets/data/fsaverage5" / f"{name}.gii.gz")
        return np.asarray(image.agg_data("pointset")[:_SURFACE_POINTS], dtype=float)

    sphere = points("sphere_left")
    faces = ConvexHull(sphere).simplices
    inward = np.linalg.det(sphere[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    vertices = np.vstack([points("pial_left"), points("pial_right")]).round(1)
    faces = np.vstack([faces, faces + _SURFACE_POINTS])
    return dict(zip("xyzijk", [*vertices.T.tolist(), *faces.T.tolist()], strict=True))
