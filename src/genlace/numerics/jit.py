"""The one home of numba's options."""

import logging
import time
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event
from numba.extending import register_jitable

logger = logging.getLogger(__name__)

_REORDER = {"reassoc", "contract", "nsz"}
_SECONDS_BETWEEN_NOTES = 8


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial kernel that threads can share, cached on disk.

    The cache misses an edit to a callee in another file, so kernels that call each other share one.
    """
    return _jit(function, fastmath=False)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Like `kernel`, but sums may be reordered so that they vectorise. NaN keeps its meaning."""
    return _jit(function, fastmath=_REORDER)


def subroutine(function: Callable[..., Any]) -> Any:
    """A part of a `vector_kernel` that allocates nothing, so is quick to compile and to call."""
    return register_jitable(error_model="numpy", fastmath=_REORDER, _nrt=False)(function)


def _jit(function: Callable[..., Any], fastmath: set[str] | bool) -> Any:
    dispatcher = njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        # As in a container: neither the package nor the user's cache folder can be written.
        _notes.advice = "To keep it for later runs, set NUMBA_CACHE_DIR to a writable folder."
    return dispatcher


class _CompileNotes(event.Listener):
    """Say why a first run is slow, and keep saying that it is alive."""

    advice = "Later runs skip this."
    count, due = 0, 0.0

    def on_start(self, started: Any) -> None:
        if not started.data["dispatcher"].py_func.__module__.startswith("genlace."):
            return
        if time.monotonic() >= self.due:
            if self.count:
                logger.info("Compiling: %d routines done.", self.count)
            else:
                logger.info("Compiling code for this machine. %s", self.advice)
            self.due = time.monotonic() + _SECONDS_BETWEEN_NOTES
        self.count += 1

    def on_end(self, ended: Any) -> None:
        pass


_notes = _CompileNotes()
event.register("numba:compile", _notes)
