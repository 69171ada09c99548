"""Run a block function on dask.distributed. This process is a client, and listens on nothing."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Sequence
from importlib.metadata import version
from typing import Any

from genlace.errors import InputError

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_QUEUED_PER_THREAD = 4


def map_on_cluster[Block, Answer](
    function: Callable[[Block], Answer], blocks: Sequence[Block], address: str
) -> Generator[Answer]:
    """Yield ``function(block)`` for each block, in order, with few answers held at once.

    The function travels once, as a task of its own, so that the scheduler can send it again to a
    worker that replaces a lost one.
    """
    with _connect(address) as client:
        import cloudpickle
        import dask

        if not (threads := _threads(client)):
            logger.info("Waiting for a worker to join %s.", address)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
            shared = client.submit(
                _unpack, cloudpickle.dumps(function), version("genlace"), pure=False
            )
        pending: deque[Any] = deque()
        for number, block in enumerate(blocks):
            pending.append(
                client.submit(_call, shared, _Boxed(block), pure=False, priority=-number)
            )
            if len(pending) > _QUEUED_PER_THREAD * max(threads, 1):
                yield pending.popleft().result()
                threads = _threads(client)  # Queued jobs join as the run goes on.
        while pending:
            yield pending.popleft().result()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install it with: pip install 'genlace[cluster]'"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answered ({error}). Give the address that "
            "`dask scheduler` printed, such as tcp://127.0.0.1:8786."
        ) from None


def _threads(client: Any) -> int:
    return sum(client.nthreads().values())


def _unpack(payload: bytes, wanted: str) -> Any:
    import cloudpickle

    if (found := version("genlace")) != wanted:
        raise InputError(f"A worker has genlace {found}, not {wanted}. Install one version on all.")
    return cloudpickle.loads(payload)


class _Boxed:
    """Hides a block from Dask, which would read a tuple or a dataclass as part of its graph."""

    def __init__(self, block: Any) -> None:
        self.block = block


def _call(function: Callable[[Any], Any], boxed: _Boxed) -> Any:
    return function(boxed.block)
