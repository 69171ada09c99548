"""The few large entries of a symmetric matrix that is too big to hold."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array, csr_array

from genlace.numerics.products import upper_tiles
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks

_TILE = 1024


def pairs_above(
    limit: float, tile: Callable[[slice, slice], Floats], size: int, label: str | None = None
) -> csr_array:
    """The entries above ``limit``, without the diagonal. ``tile`` gives some rows and columns."""

    def search(sides: tuple[slice, slice]) -> tuple[Floats, Ints, Ints]:
        values = tile(*sides)
        rows, columns = np.divmod(np.flatnonzero(values > limit), values.shape[1])
        above = rows + sides[0].start < columns + sides[1].start
        rows, columns = rows[above], columns[above]
        return values[rows, columns].astype(float), rows + sides[0].start, columns + sides[1].start

    found = map_blocks(search, upper_tiles(size, _TILE), label=label)
    values, rows, columns = map(np.concatenate, zip(*found, strict=True))
    upper = coo_array((values, (rows, columns)), shape=(size, size))
    return (upper + upper.T).tocsr()
