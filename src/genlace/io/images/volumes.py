"""Image files: their grids, and the few voxels that are needed from them."""

import os
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import nibabel
import numpy as np
from isal import igzip, isal_zlib
from nibabel.affines import apply_affine, obliquity
from nibabel.arrayproxy import ArrayProxy
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError, SpatialImage

from genlace.data.limits import Limit
from genlace.errors import InputError
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import spans

type ImageLike = str | os.PathLike[str] | SpatialImage

VOXELS = Limit(200_000_000, "voxels in one volume", "Resample it to voxels of 0.5 mm or more.")
VOLUMES = Limit(50_000, "volumes", "Give each run as a file of its own.")

_CHUNK_VALUES = 2**20
# Finer than any mouse atlas, and coarser than a scan whose header is in metres.
_THINNEST_VOXEL_MM = 0.005
_UNREADABLE: tuple[Any, ...] = (
    ImageFileError,
    HeaderDataError,
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    isal_zlib.error,
)
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}


@dataclass(frozen=True)
class Grid:
    """Where an image's voxels are. They are numbered in file order, with x fastest."""

    shape: tuple[int, ...]
    affine: Floats = field(compare=False)
    _rounded: tuple[float, ...]

    @classmethod
    def of(cls, image: Any) -> Self:
        return cls(tuple(image.shape[:3]), image.affine, tuple(image.affine.round(3).flat))

    @property
    def voxel_sizes(self) -> Floats:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def centre(self) -> Floats:
        return self.millimetres((np.array(self.shape) - 1) / 2)

    @property
    def is_oblique(self) -> bool:
        """Whether an axis is tilted by more than a degree, as no template's is."""
        return bool(np.degrees(obliquity(self.affine)).max() > 1)

    def numbers(self, indices: Ints) -> Ints:
        """Voxel numbers for rows of (i, j, k), with -1 for those outside the grid."""
        inside = ((indices >= 0) & (indices < self.shape)).all(axis=-1)
        return np.where(inside, indices @ np.cumprod([1, *self.shape[:2]]), -1)

    def indices(self, voxels: Ints) -> Ints:
        return np.stack(np.unravel_index(voxels, self.shape, order="F"), axis=-1)

    def nearest(self, millimetres: Floats) -> Ints:
        """The (i, j, k) nearest to each row of (x, y, z), which may be outside the grid."""
        exact = apply_affine(np.linalg.inv(self.affine), millimetres)
        return np.round(exact).astype(np.intp)

    def millimetres(self, indices: Ints | Floats) -> Floats:
        return apply_affine(self.affine, indices)


@dataclass(frozen=True, eq=False)
class Voxels:
    """Some voxels of every volume, as compact as the file stores them."""

    stored: np.ndarray
    """Volumes x voxels."""
    slope: float
    intercept: float
    present: Mask
    """The voxels that hold signal."""
    head: Mask
    """Which of the landmarks lie in the head."""

    def chunks(self) -> Iterator[tuple[slice, Floats]]:
        """Voxels x a few volumes at a time, in true units, with 0 where there is no signal."""
        for span in spans(len(self.stored), max(4, _CHUNK_VALUES // max(self.present.size, 1))):
            values = self.stored[span].T.astype(np.float64, order="C")
            if (self.slope, self.intercept) != (1, 0):
                values *= self.slope
                values += self.intercept
            values[~self.present] = 0
            yield span, values


def name_of(image: Any) -> str:
    return image.get_filename() or "An image in memory"


def volume_count(image: Any) -> int:
    return int(np.prod(image.shape[3:]))


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise InputError(
            f"{name}: it cannot be read as an image ({error}). Give a whole NIfTI file."
        ) from None


def open_image(source: ImageLike) -> Any:
    """Read and check an image's header. Its voxels stay on disk."""
    with _reading(source):
        image = nibabel.load(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(image, SpatialImage):
        what = source if isinstance(source, str | os.PathLike) else f"A {type(source).__name__}"
        raise InputError(f"{what} is not a volume in space. Give NIfTI images.")
    name, shape = name_of(image), image.shape
    if len(shape) < 3 or np.prod(shape[4:]) > 1 or image.dataobj.dtype.kind not in "fiub":
        raise InputError(
            f"{name}: it holds {image.dataobj.dtype} values in the shape {shape}. "
            "Give a 3D map or a 4D run of real numbers."
        )
    if image.affine is None or not np.isfinite(image.affine).all():
        raise InputError(f"{name}: its affine places no voxel in space. Export it again.")
    if (width := np.linalg.svdvals(image.affine[:3, :3]).min()) < _THINNEST_VOXEL_MM:
        raise InputError(
            f"{name}: its header makes a voxel {width:.2g} mm wide. Export it again, and check "
            "that its units are millimetres."
        )
    if min(shape) < 1:
        raise InputError(f"{name}: its shape is {shape}, so it is empty. Export it again.")
    VOXELS.check(int(np.prod(shape[:3])), name)
    VOLUMES.check(volume_count(image), name)
    return image


def header_repetition_time(image: Any) -> float | None:
    """Seconds between volumes, unless the header holds only a placeholder."""
    if not hasattr(image.header, "get_xyzt_units"):
        return None
    step, unit = float(image.header.get_zooms()[3]), image.header.get_xyzt_units()[1]
    seconds = step * _SECONDS.get(unit, 1.0 if step != 1 else 0.0)
    return seconds if 0 < seconds < 30 else None


def read_voxels(image: Any, voxels: Ints, landmarks: Ints, *, keep_zeros: bool) -> Voxels:
    """Read these voxels of every volume, and tell which hold signal: not NaN, not background."""
    slope, intercept = _scaling(image)
    stored = np.empty((0, voxels.size), image.dataobj.dtype.newbyteorder("="))
    with _reading(name_of(image)):
        for time, volume in enumerate(_volumes(image)):
            # Grown as it is read, since a damaged header may promise more than the file holds.
            if time == len(stored):
                stored.resize((min(4 * time + 1, volume_count(image)), voxels.size), refcheck=False)
            stored[time] = volume.take(voxels)
    is_float = stored.dtype.kind == "f"
    present = np.isfinite(stored).all(axis=0) if is_float else np.ones(voxels.size, dtype=bool)
    if not keep_zeros:
        zero = -intercept / slope if is_float else round(-intercept / slope)
        blank = np.flatnonzero(stored[0] == zero)
        blank = blank[(stored[:, blank] == zero).all(axis=0)]
        if len(stored) == 1:
            blank = blank[_lie_in_a_patch(volume, voxels[blank], Grid.of(image))]
        present[blank] = False
    head = _in_head(np.where(landmarks >= 0, volume.take(landmarks), 0), image)
    return Voxels(stored, slope, intercept, present, head & (landmarks >= 0))


def read_head(image: Any) -> Mask:
    """Which voxels lie in the head, going by the first volume alone."""
    with _reading(name_of(image)), closing(_volumes(image)) as volumes:
        return _in_head(next(volumes), image)


def _scaling(image: Any) -> tuple[float, float]:
    return float(getattr(image.dataobj, "slope", 1)), float(getattr(image.dataobj, "inter", 0))


def _in_head(stored: np.ndarray, image: Any) -> Mask:
    """Bright voxels in a run of raw intensities, and otherwise all that are not background."""
    slope, intercept = _scaling(image)
    values = np.nan_to_num(stored * np.float64(slope) + intercept, posinf=0, neginf=0)
    if volume_count(image) > 1 and values.mean() > values.std() / 4:
        return values > values.mean() / 2
    return np.abs(values) > (0 if stored.dtype.kind == "f" else abs(slope) / 2)


def _lie_in_a_patch(volume: np.ndarray, voxels: Ints, grid: Grid) -> Mask:
    """Background comes in patches. A zero with fewer than two like it around is a value."""
    strides = np.cumprod([1, *grid.shape[:2]])
    around = volume.take(voxels[:, None] + np.concatenate([strides, -strides]), mode="wrap")
    return (around == volume[voxels, None]).sum(axis=1) >= 2


def _volumes(image: Any) -> Generator[np.ndarray]:
    """Each volume, flat and unscaled. One buffer may serve them all."""
    data, shape = image.dataobj, (volume_count(image), int(np.prod(image.shape[:3])))
    suffix = Path(data.file_like).suffix.lower() if _is_on_disk(data) else None
    if suffix in (".nii", ".img"):
        yield from np.memmap(data.file_like, data.dtype, "r", data.offset, shape)
    elif suffix == ".gz":
        volume = np.empty(shape[1], data.dtype)
        with igzip.open(data.file_like, "rb") as stream:
            stream.seek(data.offset)
            for _ in range(shape[0]):
                if stream.readinto(volume.view(np.uint8)) < volume.nbytes:
                    raise EOFError("it ends before its last volume")
                yield volume
            stream.read(1)  # The checksum is verified only at the end.
    else:
        whole = data.get_unscaled() if isinstance(data, ArrayProxy) else data
        yield from np.asarray(whole).reshape(shape[::-1], order="F").T


def _is_on_disk(data: Any) -> bool:
    return isinstance(data, ArrayProxy) and isinstance(data.file_like, str)


def read_on_grid(image: Any, grid: Grid) -> np.ndarray:
    """A label image or a mask on ``grid``, by nearest neighbour: flat, with 0 for NaN."""
    if volume_count(image) > 1:
        raise InputError(f"{name_of(image)}: it has several volumes. Give a 3D atlas or mask.")
    with _reading(name_of(image)):
        values = np.nan_to_num(np.asarray(image.dataobj).reshape(image.shape[:3]))
    if Grid.of(image) != grid:
        from scipy.ndimage import affine_transform

        to_source = np.linalg.solve(image.affine, grid.affine)
        values = affine_transform(
            values, to_source, output_shape=grid.shape, order=0, mode="grid-constant"
        )
    return values.ravel(order="F")
