"""Large matrix products, in fixed blocks on threads."""

import numpy as np

from genlace.numerics.types import Floats
from genlace.parallel import run_blocks, spans

_TILE = 1024


def cross(left: Floats, right: Floats) -> Floats:
    """``left.T @ right``."""
    product = np.empty((left.shape[1], right.shape[1]), dtype=np.result_type(left, right))

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        np.matmul(left[:, rows].T, right[:, columns], out=product[rows, columns])

    rows, columns = (spans(size, _TILE) for size in product.shape)
    run_blocks(fill, [(row, column) for row in rows for column in columns])
    return product


def gram(values: Floats) -> Floats:
    """``values.T @ values``, exactly symmetric."""
    product = np.empty((values.shape[1],) * 2, dtype=values.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        product[rows, columns] = block = values[:, rows].T @ values[:, columns]
        product[columns, rows] = block.T

    run_blocks(fill, upper_tiles(len(product), _TILE))
    return product


def upper_tiles(size: int, tile: int) -> list[tuple[slice, slice]]:
    """The tiles of a square matrix on and above its diagonal."""
    edges = spans(size, tile)
    return [(rows, columns) for index, rows in enumerate(edges) for columns in edges[index:]]
