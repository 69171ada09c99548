"""Progress of long steps. The library reports it; only the command line draws it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

type Advance = Callable[[], None]
type Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def report_progress_to(display: Display) -> Iterator[None]:
    """Open ``display(label, total)`` for each labelled step, and advance it once per block."""
    with _display.set(display):
        yield


def track(label: str | None, total: int) -> AbstractContextManager[Advance]:
    """Announce a step of ``total`` blocks. An unlabelled step is not shown."""
    display = _display.get()
    if display is None or label is None:
        return nullcontext(lambda: None)
    return display(label, total)
