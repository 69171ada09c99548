"""Regions with coordinates, as BrainNet Viewer files and NIfTI maps."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from genlace.data import Findings
from genlace.interpret.features import region_values
from genlace.prepare.atlas import COORDINATES

_MNI_SHAPE = (91, 109, 91)
_MNI_AFFINE = np.array([[-2.0, 0, 0, 90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1]])
_RADIUS_MM = 5
_MOST_BRAINNET_NODES = 5_000


def write_brainnet(findings: Findings, folder: Path) -> None:
    """Write ``regions.node`` and, for a graph, its brain-brain edges as ``regions.edge``."""
    regions, values = _placed_values(findings)
    if not 0 < len(regions) <= _MOST_BRAINNET_NODES:
        return
    colours = regions["network"].factorize(sort=True)[0] + 1
    sizes = values.abs().max(axis=1).fillna(0)
    # The viewer splits at white space, and takes # for the start of a comment.
    labels = [re.sub(r"[\s#]", "_", name) or "-" for name in regions.index]
    rows = zip(regions["x"], regions["y"], regions["z"], colours, sizes, labels, strict=True)
    lines = ("\t".join([*(f"{number:.6g}" for number in row[:-1]), row[-1]]) + "\n" for row in rows)
    (folder / "regions.node").write_text("".join(lines), encoding="utf-8")
    if findings.kind == "graph":
        edges = findings.tables["edges"].query("kind == 'brain-brain'")
        ends = np.array([regions.index.get_indexer(edges[end]) for end in ("source", "target")])
        placed, matrix = (ends >= 0).all(axis=0), np.zeros((len(regions),) * 2)
        matrix[*ends[:, placed]] = edges["partial_correlation"][placed]
        matrix += matrix.T
        np.savetxt(folder / "regions.edge", matrix, fmt="%.6g", delimiter="\t")


def write_maps(findings: Findings, folder: Path) -> None:
    """Paint each region's degree, or its weight in each component, as a sphere in MNI space."""
    regions, values = _placed_values(findings)
    if regions.empty or values.columns.empty:
        return
    import nibabel

    from genlace.io.images.regions import Regions
    from genlace.io.images.volumes import Grid

    # Measures of one place, such as its thickness and its area, share a sphere.
    places = values.groupby([regions[axis] for axis in COORDINATES]).sum()
    image = nibabel.Nifti1Image(np.zeros(_MNI_SHAPE, np.float32), _MNI_AFFINE)
    spheres = Regions.from_spheres(places.index.to_frame().to_numpy(), _RADIUS_MM, Grid.of(image))
    for name, column in places.items():
        volume = np.zeros(np.prod(_MNI_SHAPE), np.float32)
        volume[spheres.voxels] = column.to_numpy()[spheres.owner]
        image = nibabel.Nifti1Image(volume.reshape(_MNI_SHAPE, order="F"), _MNI_AFFINE)
        image.set_sform(_MNI_AFFINE, "mni")
        image.header.set_xyzt_units("mm")
        image.to_filename(folder / f"{name}.nii.gz")


def _placed_values(findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    regions, values = region_values(findings)
    placed = regions[COORDINATES].notna().all(axis=1)
    return regions[placed], values[placed]
