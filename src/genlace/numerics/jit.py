"""The one home of numba's options."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial kernel that threads can share, cached on disk.

    The cache misses an edit to a callee in another file, so kernels that call each other share one.
    """
    return njit(nogil=True, cache=True, error_model="numpy")(function)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Like `kernel`, but sums may be reordered so that they vectorise. NaN keeps its meaning."""
    options = {"reassoc", "contract", "nsz"}
    return njit(nogil=True, cache=True, error_model="numpy", fastmath=options)(function)
