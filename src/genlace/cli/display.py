"""Logs and progress bars, on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from genlace.parallel import report_progress_to

_SECONDS_BETWEEN_LINES = 60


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
        started = told = time.monotonic()
        counts = count(1)

        def advance() -> None:
            nonlocal told
            bars.advance(task)
            share, now = next(counts) / total, time.monotonic()
            # A batch job's log shows no bars, and would otherwise be silent for hours.
            if not console.is_terminal and now - told > _SECONDS_BETWEEN_LINES:
                told, left = now, timedelta(seconds=round((now - started) * (1 / share - 1)))
                logger.info("%s: %.0f%%, about %s left.", label, 100 * share, left)

        try:
            yield advance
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
