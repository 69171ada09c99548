"""Which voxels of a grid make up each region, as operators built once for all its images."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from genlace.data.limits import Limit
from genlace.io.images.volumes import Grid, read_on_grid
from genlace.numerics.types import Floats, Ints, Mask

SPHERE_VOXELS = Limit(
    30_000_000,
    "voxels in the boxes around its spheres",
    "Give a smaller --radius, and check that the images' units are millimetres.",
)

type Averager = Callable[[Floats], Floats]
"""From voxels x volumes to regions x volumes."""


@dataclass(frozen=True, eq=False)
class Regions:
    """Disjoint sets of voxels."""

    voxels: Ints
    """Sorted by region."""
    owner: Ints
    """The region of each voxel."""
    sizes: Floats | Ints
    """How many voxels each region would have, were the grid to reach all of it."""

    @classmethod
    def from_spheres(cls, centres: Floats, radius: float, grid: Grid) -> Self:
        """The voxels within ``radius`` of each centre, and always the nearest one.

        A voxel in two spheres goes to the closer centre, since sharing it would link them.
        """
        steps = np.linalg.norm(np.linalg.inv(grid.affine[:3, :3]), axis=1)
        reach = np.ceil(np.minimum(radius * steps, SPHERE_VOXELS.most) + 0.5).astype(np.intp)
        voxel = " x ".join(f"{size:.3g}" for size in grid.voxel_sizes)
        SPHERE_VOXELS.check(
            len(centres) * math.prod((2 * reach + 1).tolist()), f"The atlas, at {voxel} mm"
        )
        offsets = np.indices(list(2 * reach + 1)).reshape(3, -1).T - reach
        indices = grid.nearest(centres)[:, None] + offsets
        distances = np.linalg.norm(grid.millimetres(indices) - centres[:, None], axis=-1)
        within = (distances <= radius + 1e-9) | ~offsets.any(axis=1)
        owner, voxels = np.nonzero(within)[0], grid.numbers(indices[within])
        closest_first = np.argsort(distances[within], kind="stable")
        owner, voxels = owner[closest_first], voxels[closest_first]
        first = np.unique_all(voxels).indices
        first = first[voxels[first] >= 0]
        sizes = np.bincount(np.r_[owner[first], owner[voxels < 0]], minlength=len(centres))
        return cls._sorted(voxels[first], owner[first], sizes)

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
        if own_grid == grid:
            return cls._sorted(own_voxels, own_owner, np.bincount(own_owner, minlength=len(labels)))
        in_view = (
            grid.numbers(grid.nearest(own_grid.millimetres(own_grid.indices(own_voxels)))) >= 0
        )
        seen, whole = (np.bincount(own_owner, weights, len(labels)) for weights in (in_view, None))
        voxels, owner = labelled(grid)
        sizes = np.bincount(owner, minlength=len(labels)) * whole / np.maximum(seen, 1)
        return cls._sorted(voxels, owner, sizes)

    @classmethod
    def _sorted(cls, voxels: Ints, owner: Ints, sizes: Floats | Ints) -> Self:
        order = np.argsort(owner.astype(np.min_scalar_type(sizes.size)), kind="stable")
        return cls(voxels[order], owner[order], sizes)

    @cached_property
    def _summer(self) -> csr_array:
        """Regions x voxels, with a 1 for each member."""
        starts = np.searchsorted(self.owner, np.arange(self.sizes.size + 1))
        entries = np.ones(self.owner.size), np.arange(self.owner.size), starts
        return csr_array(entries, shape=(self.sizes.size, self.owner.size))

    def counts(self, present: Mask) -> Ints:
        lacking = np.bincount(self.owner[~present], minlength=self.sizes.size)
        return np.diff(self._summer.indptr) - lacking

    def coverage(self, present: Mask) -> Floats:
        """The share of each region that holds signal."""
        return self.counts(present) / np.maximum(self.sizes, 1)

    def averager(self, present: Mask) -> Averager:
        """The mean of the voxels that hold signal, given that the others hold 0."""
        counts = np.maximum(self.counts(present), 1)[:, None]
        return lambda values: self._summer @ values / counts

    def voxel_names(self, names: list[str]) -> list[str]:
        """``REGION@1``, ``REGION@2``, ... for the voxels of each region."""
        places = np.arange(self.owner.size) - np.searchsorted(self.owner, self.owner) + 1
        return [
            f"{names[region]}@{place}" for region, place in zip(self.owner, places, strict=True)
        ]
