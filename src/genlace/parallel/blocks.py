"""Run serial kernels over blocks, on threads or on a Dask cluster.

Callers choose blocks and seeds from the data alone, results come back in order, and BLAS is held
at one thread. Sums therefore never depend on the thread count.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

from genlace.parallel.progress import track


@dataclass(frozen=True)
class _Resources:
    threads: int | None = None
    scheduler: str | None = None


_resources: ContextVar[_Resources | None] = ContextVar("resources", default=None)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


@contextmanager
def compute_on(threads: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose where genlace computes inside a ``with`` block.

    Parameters
    ----------
    threads
        Threads on this machine. The default is every core that the process may use.
    scheduler
        Address of a dask.distributed scheduler, for scans, permutations and bootstraps.
    """
    with _resources.set(_Resources(threads, scheduler)):
        yield


def thread_count() -> int:
    """How many blocks run at once on this machine."""
    return (_resources.get() or _Resources()).threads or os.process_cpu_count() or 1


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  Loads SciPy's own BLAS, so that it is found too.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS at one thread. Also a decorator, for public entry points."""
    # The limit is process-wide, so only the last of several concurrent callers may lift it.
    global _blas_holders
    with _blas_lock:
        if _blas_holders == 0:
            _blas_limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if _blas_holders == 0:
                _blas_limit.close()


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into slices of at most ``size``.

    >>> spans(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def map_blocks[Block, Answer](
    function: Callable[[Block], Answer],
    blocks: Sequence[Block],
    *,
    label: str | None = None,
    portable: bool = False,
) -> Iterator[Answer]:
    """Yield ``function(block)`` for each block, in order, with few answers held at once.

    ``label`` names the step in the progress display. A ``portable`` function pickles and returns
    all that it computes, so it may run on a cluster. Calls nested in a block run serially.
    """
    scheduler = (_resources.get() or _Resources()).scheduler
    if portable and scheduler:
        from genlace.parallel.cluster import map_on_cluster

        answers = map_on_cluster(_Alone(function), blocks, scheduler)
    else:
        answers = _map_on_threads(function, blocks, min(thread_count(), len(blocks)))
    with serial_blas(), track(label, len(blocks)) as advance, closing(answers):
        for answer in answers:
            advance()
            yield answer


def run_blocks[Block](
    function: Callable[[Block], object], blocks: Sequence[Block], *, label: str | None = None
) -> None:
    """Run a function that fills its own part of a shared array, for each block."""
    deque(map_blocks(function, blocks, label=label), maxlen=0)


@dataclass(frozen=True)
class _Alone[Block, Answer]:
    """A block function that starts no threads of its own, wherever it runs."""

    function: Callable[[Block], Answer]

    def __call__(self, block: Block) -> Answer:
        with compute_on(threads=1), serial_blas():
            return self.function(block)


def _map_on_threads[Block, Answer](
    function: Callable[[Block], Answer], blocks: Sequence[Block], threads: int
) -> Generator[Answer]:
    if threads <= 1:
        yield from map(function, blocks)
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="genlace")
    pending: deque[Future[Answer]] = deque()
    try:
        for block in blocks:
            pending.append(pool.submit(_Alone(function), block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
