"""Reports on a run. They go to the `smtfb` logger, which the command line prints on stderr."""

import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")

log = logging.getLogger("smtfb")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Iterate under a progress bar, if reports are on and stderr is a terminal."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=description)


class Stopwatch:
    """Sums the processor time that threads spend inside its `with` blocks."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.local()
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._thread.started = time.thread_time()

    def __exit__(self, *_error: object) -> None:
        self.add(time.thread_time() - self._thread.started)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker's copy starts at 0, and what it measures is added to the original.
        return Stopwatch, ()

    def add(self, seconds: float) -> None:
        with self._lock:
            self.seconds += seconds

    def take(self) -> float:
        """The seconds so far, which start again from 0."""
        with self._lock:
            seconds, self.seconds = self.seconds, 0.0
        return seconds
