"""Label images: where their regions are, and which of them lies at a place."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.io.atlas import read_atlas
from genlace.io.images.volumes import Grid, name_of, open_image, read_on_grid
from genlace.io.subject_files import stem
from genlace.numerics.types import Floats, Ints
from genlace.prepare.atlas import complete_atlas

FETCHED = ("aal", "harvard-oxford")

_NEAREST_MM = 8
_NAME_TABLES = (".tsv", ".csv", ".txt", ".nii.txt", "_labels.tsv")


def read_centres(path: Path) -> pd.DataFrame:
    """The `label_centres` of a file, as an atlas that remembers it."""
    atlas = label_centres(open_image(path))
    atlas.attrs = {"source": path.name, "image": str(path), "named": False}
    return atlas


def label_centres(image: Any) -> pd.DataFrame:
    """An atlas with the centre of mass of each label, named ``region_001``, ..."""
    places, labels = _labelled_places(image)
    table = pd.DataFrame(places, columns=["x", "y", "z"]).groupby(labels).mean().round(2)
    table = table.reset_index(names="label")
    table["region"] = table["label"].map("region_{:03}".format)
    return complete_atlas(table)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The labelled voxels of an anatomical atlas, in millimetres, and their names."""

    places: Floats
    names: pd.Categorical

    def name_at(self, centres: Floats) -> list[str]:
        """The name of the labelled voxel nearest to each centre, or "" if none is near."""
        from scipy.spatial import KDTree

        tree = KDTree(self.places, balanced_tree=False)
        distances, voxels = tree.query(centres, distance_upper_bound=_NEAREST_MM)
        found = zip(np.isfinite(distances), voxels, strict=True)
        return [str(self.names[voxel]) if near else "" for near, voxel in found]


def read_anatomy(source: str, names: Path | None = None) -> Anatomy:
    """Read a label image with its table of names, or have nilearn fetch one of `FETCHED`."""
    if source.casefold() in FETCHED:
        image, named = _fetch(source.casefold())
    else:
        image, table = open_image(source), read_atlas(labels=names or _names_beside(Path(source)))
        assert table is not None
        named = table.set_index("label")["anatomy" if table["anatomy"].any() else "region"]
    places, labels = _labelled_places(image)
    codes = named.index.get_indexer(labels)
    if (codes < 0).all():
        raise InputError(
            f"{source}: none of its labels ({', '.join(map(str, np.unique(labels)[:3]))}) is among "
            f"those with names ({', '.join(map(str, named.index[:3]))}). Check --anatomy-labels."
        )
    return Anatomy(places[codes >= 0], pd.Categorical(named)[codes[codes >= 0]])


def _names_beside(image: Path) -> Path:
    for ending in _NAME_TABLES:
        if (path := image.with_name(stem(image.name) + ending)).is_file():
            return path
    raise InputError(
        f"{image}: its labels have no names. Give a table of them as --anatomy-labels."
    )


def _fetch(name: str) -> tuple[Any, pd.Series]:
    from nilearn import datasets

    try:
        if name == "aal":
            atlas = datasets.fetch_atlas_aal(verbose=0)
        else:
            atlas = datasets.fetch_atlas_harvard_oxford(
                "cort-maxprob-thr25-2mm", symmetric_split=True, verbose=0
            )
    except OSError as error:
        raise InputError(
            f"nilearn could not fetch the {name} atlas ({type(error).__name__}). Connect to the "
            "internet, or give --anatomy a label image."
        ) from None
    return open_image(atlas.maps), atlas.lut.set_index("index")["name"]


def _labelled_places(image: Any) -> tuple[Floats, Ints]:
    grid = Grid.of(image)
    values = read_on_grid(image, grid)
    voxels = np.flatnonzero(values)
    labels = np.rint(values[voxels])
    if not voxels.size or np.abs(values[voxels] - labels).max() > 0.01 or labels.min() < 0:
        raise InputError(
            f"{name_of(image)}: it is not a label image. Give one whose voxels hold the whole "
            "number of their region, and 0 elsewhere."
        )
    return grid.millimetres(grid.indices(voxels)), labels.astype(np.int64)
