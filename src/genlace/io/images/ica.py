"""Group ICA in memory that does not grow with the cohort, and each component's network."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from scipy.linalg import eigh

from genlace.errors import InputError
from genlace.io.images.companions import brain_mask
from genlace.io.images.recipe import Recipe
from genlace.io.images.regions import Averager, Regions
from genlace.io.images.sampling import Sampler
from genlace.io.images.sources import Scan
from genlace.io.images.temporal import Timeline
from genlace.io.images.volumes import Grid, open_image, read_head, read_on_grid
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks, spans
from genlace.prepare.atlas import COORDINATES, complete_atlas

_SHARE_WITH_VOXEL = 0.9
_STARTS = 5
_LEAST_MATCH = 0.25


@dataclass(frozen=True, eq=False)
class Components:
    """Spatial maps, which stand where regions otherwise do."""

    grid: Grid
    voxels: Ints
    maps: Floats
    """Voxels x components, each standardised."""

    def coverage(self, present: Mask) -> Floats:
        return (self.maps[present] ** 2).sum(axis=0) / len(self.maps)

    def averager(self, present: Mask) -> Averager:
        """The regression of a volume on the maps and a constant."""
        design = np.column_stack([self.maps, np.ones(len(self.maps))]) * present[:, None]
        weights = np.linalg.pinv(design.T @ design, hermitian=True)[:-1] @ design.T
        return lambda values: weights @ values

    def to_image(self) -> Any:
        flat = np.zeros((np.prod(self.grid.shape), self.maps.shape[1]), np.float32)
        flat[self.voxels] = self.maps
        return nibabel.Nifti1Image(flat.reshape(*self.grid.shape, -1, order="F"), self.grid.affine)

    def describe(self, atlas: pd.DataFrame, regions: Regions) -> pd.DataFrame:
        """An atlas of the components, each in the network that its map follows most closely."""
        places = np.searchsorted(self.voxels, regions.voxels).clip(max=len(self.voxels) - 1)
        inside = self.voxels[places] == regions.voxels
        seen = regions.counts(inside) > 0
        profiles = regions.averager(inside)(self.maps[places] * inside[:, None])[seen]
        members = pd.get_dummies(atlas["network"][seen]).drop(columns="", errors="ignore")
        members[""] = False
        matches = (
            standardise(profiles).T @ standardise(members.to_numpy(float)) / (len(profiles) or 1)
        )
        best = matches.max(axis=1)
        numbers = np.arange(1, len(best) + 1)
        peaks = self.grid.millimetres(self.grid.indices(self.voxels[self.maps.argmax(axis=0)]))
        table = pd.DataFrame(peaks, columns=COORDINATES).assign(
            region=[f"ica_{number:02}" for number in numbers],
            label=numbers,
            network=np.where(best >= _LEAST_MATCH, members.columns[matches.argmax(axis=1)], ""),
        )
        return complete_atlas(table).assign(network_match=best)


def fit_components(scans: Sequence[Scan], recipe: Recipe, landmarks: Floats) -> Components:
    """Reduce each run, then the cohort, by principal components, and unmix what is left."""
    count = int(recipe.ica or 0)
    voxels = _shared_voxels(scans, recipe)
    sampler = Sampler.build(voxels, scans[0], recipe, landmarks)

    def reduce(scan: Scan) -> Floats:
        image = open_image(scan.source)
        timeline = Timeline.of(scan, image, recipe)
        if timeline.fault:
            return np.empty((0, voxels.size))
        signals = sampler(scan, image).volumes(dtype=np.float32)
        cleaned = signals[: timeline.kept.sum()]
        for span in spans(voxels.size, 4096):
            cleaned[:, span] = standardise(timeline.clean(signals[:, span].astype(float)))
        cleaned -= cleaned.mean(axis=1, keepdims=True)
        return _leading(cleaned, 2 * count).astype(float) / np.sqrt(len(cleaned))

    group: Floats = np.empty((0, voxels.size))
    for reduced in map_blocks(reduce, scans, label="Finding components"):
        group = np.concatenate([group, reduced])
        group = _leading(group, 4 * count) if len(group) > 8 * count else group
    group = _leading(group, count)
    if len(group) < count:
        raise InputError(
            f"--ica is {count}, but the runs hold only {len(group)} signals. Lower it."
        )
    return Components(scans[0].grid, voxels, _unmix(standardise(group.T), recipe.seed))


def _shared_voxels(scans: Sequence[Scan], recipe: Recipe) -> Ints:
    def head(scan: Scan) -> Mask:
        own = brain_mask(scan)
        return (
            read_on_grid(open_image(own), scan.grid) > 0
            if own
            else read_head(open_image(scan.source))
        )

    if recipe.mask is not None:
        voxels = np.flatnonzero(read_on_grid(open_image(recipe.mask), scans[0].grid) > 0)
    else:
        votes = sum(map_blocks(head, scans), start=np.int32(0))
        voxels = np.flatnonzero(votes >= _SHARE_WITH_VOXEL * len(scans))
    if voxels.size < 10 * (recipe.ica or 0):
        raise InputError(
            f"The runs share only {voxels.size} voxels of brain, too few for --ica {recipe.ica}. "
            "Check that they are in one space, or give --mask."
        )
    return voxels


def _leading(rows: Floats, count: int) -> Floats:
    """The strongest combinations of ``rows``, which keep their share of the variance."""
    if not len(rows):
        return rows
    top = [max(len(rows) - count, 0), len(rows) - 1]
    variances, vectors = eigh(rows @ rows.T, subset_by_index=top)
    return vectors[:, variances > 1e-6 * variances[-1]].T @ rows


def _unmix(whitened: Floats, seed: int) -> Floats:
    """The sparsest maps from several starts of FastICA, with peaks positive, sparsest first."""
    from sklearn.decomposition import fastica
    from sklearn.exceptions import ConvergenceWarning

    size = whitened.shape[1]
    starts = list(np.random.default_rng(seed).normal(size=(_STARTS, size, size)))
    with warnings.catch_warnings():
        # Components beyond those that the data hold are Gaussian, and never settle.
        warnings.simplefilter("ignore", ConvergenceWarning)
        fits = map_blocks(lambda start: fastica(whitened, whiten=False, w_init=start)[2], starts)
        maps = min(fits, key=lambda sources: np.abs(sources).sum())
    maps = standardise(maps) * np.where((maps**3).sum(axis=0) < 0, -1, 1)
    return maps[:, np.argsort(np.abs(maps).sum(axis=0))]
