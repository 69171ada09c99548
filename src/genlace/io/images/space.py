"""Catch images that plainly are not in one common space."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from genlace.errors import InputError
from genlace.io.images.sources import Scan
from genlace.io.images.volumes import Grid
from genlace.numerics.types import Floats, Mask

_NATIVE_SPACES = frozenset({"t1w", "t2w", "anat", "orig", "func", "boldref", "scanner", "fsnative"})
_MOST_GRIDS = 4
_FURTHEST_CENTRE_MM = 25
_LEAST_REGIONS_SEEN = 0.4
_MOST_DISPLACED = 0.15
_LANDMARKS_PER_AXIS = 16


def _refusal(scan: Scan, cause: str) -> InputError:
    return InputError(
        f"{scan}: {cause}, so it does not seem to be in a common space with the atlas and the "
        "other images. Normalise it with fMRIPrep or SPM, or add --trust-space if it is."
    )


def check_grids(scans: Sequence[Scan], atlas_grid: Grid | None) -> None:
    """Judge the images by their names and headers, before any is read."""
    grids = Counter(scan.grid for scan in scans)
    usual = grids.most_common(1)[0][0]
    spaces = Counter(_template(scan) for scan in scans if "space" in scan.entities)
    if len(grids) > _MOST_GRIDS:
        odd = next(scan for scan in scans if scan.grid != usual)
        raise _refusal(odd, f"the images lie on {len(grids)} different grids")
    for scan in scans:
        grid, space = scan.grid, _template(scan)
        if space in _NATIVE_SPACES:
            raise _refusal(scan, f"its name says space-{scan.entities['space']}")
        if space and space != spaces.most_common(1)[0][0]:
            raise _refusal(scan, f"its name says space-{scan.entities['space']}, and most do not")
        if grid != atlas_grid and grid.is_oblique:
            raise _refusal(scan, "its axes are tilted, as a scanner's are")
        if grid == usual:
            continue
        # One template comes in several boxes, but one box does not move.
        same_box = grid.shape == usual.shape and np.allclose(grid.voxel_sizes, usual.voxel_sizes)
        shift = np.linalg.norm(grid.centre - usual.centre)
        if shift > (grid.voxel_sizes.max() if same_box else _FURTHEST_CENTRE_MM):
            raise _refusal(scan, f"it lies {shift:.0f} mm from most of the images")


def _template(scan: Scan) -> str:
    """The versions of MNI space differ by less than a voxel or two."""
    space = scan.entities.get("space", "").casefold()
    return "mni" if space.startswith("mni") else space


def check_image(scan: Scan, image: Any, coverage: Floats) -> None:
    """Judge one image by where its signal is."""
    if (
        hasattr(image, "get_sform")
        and image.header["sform_code"] == image.header["qform_code"] == 0
    ):
        raise _refusal(scan, "its header gives no orientation")
    if (seen := np.count_nonzero(coverage)) < _LEAST_REGIONS_SEEN * coverage.size:
        raise _refusal(scan, f"only {seen} of the {coverage.size} regions hold any signal")


def place_landmarks(grid: Grid) -> Floats:
    """A lattice of points, in millimetres, at which the heads are compared."""
    shares = (np.indices((_LANDMARKS_PER_AXIS,) * 3).reshape(3, -1).T + 0.5) / _LANDMARKS_PER_AXIS
    return grid.millimetres(np.floor(shares * grid.shape))


class Heads:
    """Where each image has a head, to find one that lies apart from the rest."""

    def __init__(self) -> None:
        self._packed: list[tuple[Scan, np.ndarray]] = []
        self._votes = np.zeros(_LANDMARKS_PER_AXIS**3)

    def add(self, scan: Scan, head: Mask) -> None:
        self._packed.append((scan, np.packbits(head)))
        self._votes += head

    def check(self) -> None:
        """A head that only lacks a part has lost signal. One that also juts out has moved."""
        usual = np.packbits(2 * self._votes > len(self._packed))
        size = np.bitwise_count(usual).sum()
        for scan, head in self._packed:
            moved = min(np.bitwise_count(part).sum() for part in (head & ~usual, usual & ~head))
            if size and moved > _MOST_DISPLACED * size:
                raise _refusal(scan, f"{moved / size:.0%} of its brain lies outside the others'")
