"""Read one image through an atlas: smoothed voxels in, regions out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from genlace.io.images.companions import brain_mask
from genlace.io.images.recipe import Recipe
from genlace.io.images.regions import Averager
from genlace.io.images.smoothing import Smoother
from genlace.io.images.sources import Scan
from genlace.io.images.volumes import Voxels, open_image, read_on_grid, read_voxels
from genlace.numerics.types import Floats, Ints, Mask


class Parts(Protocol):
    """Regions or components: what turns some voxels into a few signals."""

    @property
    def voxels(self) -> Ints: ...

    def coverage(self, present: Mask) -> Floats: ...

    def averager(self, present: Mask) -> Averager: ...


@dataclass(frozen=True, eq=False)
class Sample:
    """The voxels that one image has for an atlas."""

    read: Voxels
    smoother: Smoother

    @property
    def present(self) -> Mask:
        return self.smoother.at_targets(self.read.present)

    def volumes(self, averager: Averager | None = None, dtype: type = np.float64) -> Floats:
        """Volumes x voxels, or volumes x what ``averager`` makes of them."""
        return np.concatenate([block.T.astype(dtype) for block in self._smoothed(averager)])

    def weighted(self, weights: Floats) -> Floats:
        """Voxels x rows of ``weights``: sums over time, which need smoothing only once."""
        sums = sum(values @ weights[:, span].T for span, values in self.read.chunks())
        return self.smoother(np.asarray(sums), self.read.present)

    def is_raw(self) -> bool:
        """Whether a run holds intensities, which stay far from zero, and not changes in them."""
        values = self.read.stored[:, np.flatnonzero(self.read.present)[::7]].astype(float)
        means = values.mean(axis=0) * self.read.slope + self.read.intercept
        far = means > 2 * values.std(axis=0) * self.read.slope
        return bool(2 * far.sum() >= far.size)

    def _smoothed(self, averager: Averager | None) -> Iterator[Floats]:
        for _, values in self.read.chunks():
            smoothed = self.smoother(values, self.read.present)
            yield smoothed if averager is None else averager(smoothed)


@dataclass(frozen=True, eq=False)
class Sampler:
    """All that is the same for the images on one grid."""

    smoother: Smoother
    allowed: Mask | None
    landmarks: Ints
    keep_zeros: bool

    @classmethod
    def build(cls, voxels: Ints, scan: Scan, recipe: Recipe, landmarks: Floats) -> Self:
        smoother, allowed = Smoother(voxels, scan.grid, recipe.smooth), None
        if recipe.mask is not None:
            allowed = read_on_grid(open_image(recipe.mask), scan.grid)[smoother.sources] > 0
        places = scan.grid.numbers(scan.grid.nearest(landmarks))
        return cls(smoother, allowed, places, recipe.keep_zeros)

    def __call__(self, scan: Scan, image: Any) -> Sample:
        sources, allowed = self.smoother.sources, self.allowed
        read = read_voxels(image, sources, self.landmarks, keep_zeros=self.keep_zeros)
        if allowed is None and (own := brain_mask(scan)):
            allowed = read_on_grid(open_image(own), scan.grid)[sources] > 0
        if allowed is not None:
            read.present[~allowed] = False
        return Sample(read, self.smoother)
