"""Which voxels of a grid make up each region, as operators built once for all its images."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from genlace.io.images.volumes import Grid, read_on_grid
from genlace.numerics.types import Floats, Ints, Mask

_FWHM_IN_SIGMAS = np.sqrt(8 * np.log(2))
_KERNEL_SIGMAS = 4


@dataclass(frozen=True, eq=False)
class Regions:
    """Disjoint sets of voxels."""

    voxels: Ints
    """Sorted by region."""
    owner: Ints
    """The region of each voxel."""
    sizes: Floats
    """How many voxels each region would have, were the grid to reach all of it."""

    @classmethod
    def from_spheres(cls, centres: Floats, radius: float, grid: Grid) -> Self:
        """The voxels within ``radius`` of each centre, and always the nearest one.

        A voxel in two spheres goes to the closer centre, since sharing it would link them.
        """
        steps = np.linalg.norm(np.linalg.inv(grid.affine[:3, :3]), axis=1)
        reach = np.ceil(radius * steps + 0.5).astype(np.intp)
        offsets = np.indices(2 * reach + 1).reshape(3, -1).T - reach
        indices = grid.nearest(centres)[:, None] + offsets
        distances = np.linalg.norm(grid.millimetres(indices) - centres[:, None], axis=-1)
        within = (distances <= radius + 1e-9) | ~offsets.any(axis=1)
        owner, voxels = np.nonzero(within)[0], grid.numbers(indices[within])
        closest_first = np.argsort(distances[within], kind="stable")
        owner, voxels = owner[closest_first], voxels[closest_first]
        first = np.unique_all(voxels).indices
        first = first[voxels[first] >= 0]
        sizes = np.bincount(np.r_[owner[first], owner[voxels < 0]], minlength=len(centres))
        return cls._sorted(voxels[first], owner[first], sizes.astype(float))

    @classmethod
    def from_labels(cls, atlas: Any, labels: Ints, grid: Grid) -> Self:
        """The voxels that carry each label, once the atlas is moved to the grid."""

        def labelled(target: Grid) -> tuple[Ints, Ints]:
            values = np.rint(read_on_grid(atlas, target))
            voxels = np.flatnonzero(np.isin(values, labels))
            order = np.argsort(labels)
            return voxels, order[np.searchsorted(labels, values[voxels], sorter=order)]

        own_grid = Grid.of(atlas)
        own_voxels, own_owner = labelled(own_grid)
        in_view = (
            grid.numbers(grid.nearest(own_grid.millimetres(own_grid.indices(own_voxels)))) >= 0
        )
        seen, whole = (np.bincount(own_owner, weights, len(labels)) for weights in (in_view, None))
        voxels, owner = labelled(grid)
        sizes = np.bincount(owner, minlength=len(labels)) * whole / np.maximum(seen, 1)
        return cls._sorted(voxels, owner, sizes)

    @classmethod
    def _sorted(cls, voxels: Ints, owner: Ints, sizes: Floats) -> Self:
        order = np.argsort(owner, kind="stable")
        return cls(voxels[order], owner[order], sizes)

    def counts(self, present: Mask) -> Floats:
        return np.bincount(self.owner, present, self.sizes.size)

    def coverage(self, present: Mask) -> Floats:
        """The share of each region that holds signal."""
        return self.counts(present) / np.maximum(self.sizes, 1)

    def averager(self, present: Mask) -> csr_array:
        """Regions x voxels: the mean of the voxels that hold signal."""
        weights = present / np.maximum(self.counts(present), 1)[self.owner]
        starts = np.searchsorted(self.owner, np.arange(self.sizes.size + 1))
        shape = self.sizes.size, self.owner.size
        return csr_array((weights, np.arange(self.owner.size), starts), shape=shape)

    def voxel_names(self, names: list[str]) -> list[str]:
        """``REGION@1``, ``REGION@2``, ... for the voxels of each region."""
        places = np.arange(self.owner.size) - np.searchsorted(self.owner, self.owner) + 1
        return [
            f"{names[region]}@{place}" for region, place in zip(self.owner, places, strict=True)
        ]


class Smoother:
    """Gaussian smoothing that computes only the ``targets``, from only the voxels near them.

    It is one sparse product for each axis. Edges are mirrored, as in nilearn.
    """

    def __init__(self, targets: Ints, grid: Grid, fwhm: float) -> None:
        self.sources = targets
        self._passes: list[csr_array] = []
        if fwhm > 0:
            for axis, sigma in enumerate(fwhm / _FWHM_IN_SIGMAS / grid.voxel_sizes):
                self.sources, blur = _blur_along(self.sources, grid, axis, sigma)
                self._passes.insert(0, blur)
        self._targets = np.searchsorted(self.sources, targets) if self._passes else slice(None)

    def at_targets(self, present: Mask) -> Mask:
        return present[self._targets]

    def __call__(self, values: Floats, present: Mask) -> Floats:
        """Smooth sources x volumes over the ``present`` voxels, so that edges are not diluted."""
        if not self._passes:
            return values
        values = np.column_stack([values, present])
        for blur in self._passes:
            values = blur @ values
        return values[:, :-1] / np.where(self.at_targets(present), values[:, -1], np.inf)[:, None]


def _blur_along(targets: Ints, grid: Grid, axis: int, sigma: float) -> tuple[Ints, csr_array]:
    """The voxels that a blur along one axis reads, and its matrix from them to ``targets``."""
    radius, length = int(_KERNEL_SIGMAS * sigma + 0.5), grid.shape[axis]
    steps = np.arange(-radius, radius + 1)
    kernel = np.exp(-0.5 * (steps / sigma) ** 2)
    mirrored = np.pad(np.arange(length), radius, mode="symmetric")
    place = grid.indices(targets)[:, axis, None]
    stride = int(np.prod(grid.shape[:axis]))
    neighbours = (targets[:, None] + (mirrored[place + steps + radius] - place) * stride).ravel()
    needed = np.zeros(np.prod(grid.shape), dtype=bool)
    needed[neighbours] = True
    columns = np.cumsum(needed, dtype=np.int32)[neighbours] - 1
    starts = np.arange(0, neighbours.size + 1, steps.size)
    weights = np.tile(kernel / kernel.sum(), targets.size)
    sources = np.flatnonzero(needed)
    return sources, csr_array((weights, columns, starts), shape=(targets.size, sources.size))
