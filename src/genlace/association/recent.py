"""Keep what was built for the last few chromosomes."""

import threading
from collections.abc import Callable
from typing import Any

KEPT_BYTES = 2**28


class Recent[Item]:
    """A cache that threads may share. Its items are large, so it pickles as an empty one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[str | None, tuple[threading.Lock, list[Item]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def get(self, name: str | None, build: Callable[[], Item], size: int) -> Item:
        """Threads build different items side by side, and wait for the same one.

        Items of ``size`` bytes are kept up to `KEPT_BYTES`, and two in any case.
        """
        with self._lock:
            building, slot = self._entries.pop(name, (threading.Lock(), []))
            self._entries[name] = building, slot
            if len(self._entries) > max(2, KEPT_BYTES // size):
                del self._entries[next(iter(self._entries))]
        with building:
            if not slot:
                slot.append(build())
        return slot[0]
