"""The one home of numba's options."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import register_jitable

_REORDER = {"reassoc", "contract", "nsz"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial kernel that threads can share, cached on disk.

    The cache misses an edit to a callee in another file, so kernels that call each other share one.
    """
    return njit(nogil=True, cache=True, error_model="numpy")(function)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Like `kernel`, but sums may be reordered so that they vectorise. NaN keeps its meaning."""
    return njit(nogil=True, cache=True, error_model="numpy", fastmath=_REORDER)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """A part of a `vector_kernel` that allocates nothing, so is quick to compile and to call."""
    return register_jitable(error_model="numpy", fastmath=_REORDER, _nrt=False)(function)
