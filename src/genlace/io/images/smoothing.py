"""Gaussian smoothing that computes only the voxels needed. Edges are mirrored, as in nilearn."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from genlace.io.images.volumes import Grid
from genlace.numerics.types import Floats, Ints, Mask

_FWHM_IN_SIGMAS = np.sqrt(8 * np.log(2))
_KERNEL_SIGMAS = 4
# Past this, sparse matrices take more memory than blurring whole volumes does.
_MOST_ENTRIES = 6_000_000


class Smoother:
    """Smooths onto ``targets`` from ``sources``, the voxels near them, one axis at a time."""

    def __init__(self, targets: Ints, grid: Grid, fwhm: float) -> None:
        sigmas = fwhm / _FWHM_IN_SIGMAS / grid.voxel_sizes
        self.sources = targets
        self._passes: list[Callable[[Floats], Floats]] = []
        if fwhm and targets.size * 2 * _KERNEL_SIGMAS * sigmas.max() > _MOST_ENTRIES:
            self.sources = np.arange(np.prod(grid.shape))
            self._passes = [lambda values: _blur_whole(values, grid, sigmas)[targets]]
        elif fwhm:
            for axis, sigma in enumerate(sigmas):
                self.sources, blur = _blur_along(self.sources, grid, axis, sigma)
                self._passes.insert(0, blur.dot)
        self._targets = np.searchsorted(self.sources, targets) if fwhm else slice(None)

    def at_targets(self, present: Mask) -> Mask:
        return present[self._targets]

    def __call__(self, values: Floats, present: Mask) -> Floats:
        """Smooth sources x volumes over the ``present`` voxels, so that edges are not diluted."""
        if not self._passes:
            return values
        values = np.column_stack([values, present])
        for blur in self._passes:
            values = blur(values)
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


def _blur_whole(values: Floats, grid: Grid, sigmas: Floats) -> Floats:
    from scipy.ndimage import gaussian_filter

    volumes = values.reshape(*grid.shape[::-1], -1)
    blurred = gaussian_filter(volumes, sigmas[::-1], truncate=_KERNEL_SIGMAS, axes=(0, 1, 2))
    return blurred.reshape(values.shape)
