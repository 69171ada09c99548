"""Logs and progress bars, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from genlace.parallel import report_progress_to


class _ConsoleHandler(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        self.console.out(prefix + record.getMessage(), highlight=False)


@contextmanager
def display(*, quiet: bool) -> Iterator[None]:
    """Show the library's log, and a bar with the time left for each long step."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    bars = Progress(*columns, console=console, transient=True, disable=quiet)

    @contextmanager
    def step(label: str, total: int) -> Iterator[Callable[[], None]]:
        task = bars.add_task(label, total=total)
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)

    logger, handler = logging.getLogger("genlace"), _ConsoleHandler(console)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        with bars, report_progress_to(step):
            yield
    finally:
        logger.removeHandler(handler)
