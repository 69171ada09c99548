"""Region means from NIfTI files, beside a loop over nilearn's maskers."""

from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call, time_command
from genlace.prepare.atlas import COORDINATES, power_atlas

SHAPE = (91, 109, 91)
AFFINE = np.array([[-2.0, 0, 0, 90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1]])
IMAGES, DISTINCT = 200, 10


def write_inputs(folder, centres):
    """Gzipped maps on the 2 mm MNI grid, and an atlas that parcels their brain."""
    places = nibabel.affines.apply_affine(AFFINE, np.moveaxis(np.indices(SHAPE), 0, -1))
    distances, nearest = KDTree(centres).query(places, distance_upper_bound=16)
    brain, rng = np.isfinite(distances), np.random.default_rng(0)
    atlas = nibabel.Nifti1Image(np.where(brain, nearest + 1, 0).astype(np.int16), AFFINE)
    atlas.to_filename(folder / "atlas.nii.gz")
    paths = [folder / f"sub-{number:03}.nii.gz" for number in range(IMAGES)]
    for number, path in enumerate(paths):
        if number < DISTINCT:
            values = np.where(brain, rng.standard_normal(SHAPE, np.float32), 0)
            nibabel.Nifti1Image(values, AFFINE).to_filename(path)
        else:
            path.hardlink_to(paths[number % DISTINCT])
    return paths, nibabel.Nifti1Image(brain.astype(np.uint8), AFFINE)


def beside(work, masker, paths, share, **options):
    out = paths[0].parent / "out"
    options |= {"images": paths, "out": out, "overwrite": True, "threads": 1}
    ours = time_call(lambda: genlace.run("extract", **options), runs=1, warm=False)
    masker.fit()
    peer = time_call(
        lambda: [masker.transform(path) for path in paths[:share]],
        f"nilearn {type(masker).__name__}",
        runs=1,
        warm=False,
    )
    found = pd.read_csv(out / "regions.tsv", sep="\t", index_col=0).to_numpy()[:share]
    gap = f"Within {np.abs(found - peer.answer).max():.0e}"
    peer = peer.scaled(IMAGES / share, f"{share} of {IMAGES} images")
    return Row(f"Extract {work}, {IMAGES} maps at 2 mm", ours, peer, gap, target=3)


def rows():
    from nilearn.maskers import NiftiLabelsMasker, NiftiSpheresMasker

    centres = power_atlas()[COORDINATES].to_numpy()
    with TemporaryDirectory() as name:
        folder = Path(name)
        paths, mask = write_inputs(folder, centres)
        genlace.run("extract", images=paths[0], out=folder / "out")
        spheres = NiftiSpheresMasker(centres, radius=5, mask_img=mask, standardize=None)
        yield beside("Power spheres", spheres, paths, 2)
        atlas = folder / "atlas.nii.gz"
        labels = NiftiLabelsMasker(atlas, standardize=None)
        yield beside("264 labels", labels, paths, 20, atlas=atlas)

        command = ["genlace", "extract", "--output", "voxels", "--threads", 1, "--quiet"]
        few, many = (
            time_command([*command, "--images", folder / images, "--out", folder / out], runs=1)
            for images, out in (("sub-0[01]*", "few"), ("sub-*", "many"))
        )
        yield Row(
            f"Extract Power voxels, {IMAGES} maps, whole command",
            many,
            accuracy=f"20 maps take {few.megabytes:.0f} MB",
            most_megabytes=round(1.1 * few.megabytes),
        )
