"""Draw many permutations, and sum over what they pair."""

import numpy as np

from genlace.numerics.jit import kernel, vector_kernel
from genlace.numerics.types import Floats, Ints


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


@kernel
def permuted_traces(table: Floats, orders: Ints) -> Floats:
    """For each order, the sum over i of ``table[i, order[i]]``."""
    sums = np.empty(orders.shape[0])
    for row in range(orders.shape[0]):
        total = 0.0
        for i in range(orders.shape[1]):
            total += table[i, orders[row, i]]
        sums[row] = total
    return sums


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
