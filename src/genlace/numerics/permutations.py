"""Draw many permutations, and sum over what they pair."""

import numpy as np

from genlace.numerics.jit import kernel, vector_kernel
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans

_TABLE_ROWS = 128


def random_orders(count: int, size: int, rng: np.random.Generator) -> Ints:
    """``count`` permutations of ``range(size)``, one to a row."""
    orders = np.empty((count, size), np.uint32)
    _shuffle(rng.random((count, size)), orders)
    return orders


@kernel
def _shuffle(uniform: Floats, orders: Ints) -> None:
    """Fisher and Yates's shuffle, from the inside out."""
    for row in range(orders.shape[0]):
        for place in range(orders.shape[1]):
            other = np.uint64(np.int64(uniform[row, place] * (place + 1)))
            orders[row, place] = orders[row, other]
            orders[row, other] = place


def permuted_dots(left: Floats, right: Floats, orders: Ints) -> Floats:
    """For each order, the sum over i of ``left[i] @ right[order[i]]``."""
    (size, terms), sums = left.shape, np.zeros(len(orders))
    # A matrix product does about 20 terms in the time that one is fetched, and stores each at 40.
    if size * (terms + 40) > 20 * terms * len(orders):
        _add_dots(np.ascontiguousarray(left), np.ascontiguousarray(right), orders, sums)
    else:
        for rows in spans(size, _TABLE_ROWS):
            _add_looked_up(left[rows] @ right.T, rows.start, orders, sums)
    return sums


@vector_kernel
def _add_dots(left: Floats, right: Floats, orders: Ints, sums: Floats) -> None:
    for row in range(orders.shape[0]):
        total = 0.0
        for i in range(orders.shape[1]):
            moved, dot = orders[row, i], np.float32(0)
            for term in range(left.shape[1]):
                dot += left[i, term] * right[moved, term]
            total += float(dot)
        sums[row] += total


@vector_kernel
def _add_looked_up(table: Floats, first: int, orders: Ints, sums: Floats) -> None:
    for row in range(orders.shape[0]):
        total, some = 0.0, orders[row, first:]
        for i in range(table.shape[0]):
            total += table[i, some[i]]
        sums[row] += total


@vector_kernel
def permuted_products(a: Floats, b: Floats, orders: Ints) -> Floats:
    """For each order, the sum over j < i of ``a[i, j] * b[order[i], order[j]]``."""
    sums = np.zeros(orders.shape[0])
    # A row of a stays in the cache while every order visits it.
    for i in range(1, a.shape[0]):
        for row in range(orders.shape[0]):
            moved, total = orders[row, i], 0.0
            for j in range(i):
                total += a[i, j] * b[moved, orders[row, j]]
            sums[row] += total
    return sums
