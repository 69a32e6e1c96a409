"""One ordered map over sentences. The compiled core releases the GIL, so threads run side by side."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# How far each thread may run ahead of the slowest unfinished item.
LOOKAHEAD = 32


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None) -> Iterator[Result]:
    """`map` on `jobs` threads (default: the usable cores).

    Items are read lazily and a result is yielded as soon as all before it are, so a pipe works interactively and
    memory stays flat. An error, from the function or from reading, is raised at its item's place in the order.
    """
    jobs = jobs or usable_cores()
    if isinstance(items, list | tuple | range):
        jobs = min(jobs, len(items))
    return map(function, items) if jobs <= 1 else _threaded(function, iter(items), jobs)


def _threaded(function: Callable[[Item], Result], items: Iterator[Item], jobs: int) -> Iterator[Result]:
    pending: SimpleQueue[Future[Result] | None] = SimpleQueue()
    room = threading.Semaphore(jobs * LOOKAHEAD)
    reading = threading.Lock()
    finished = threading.Event()

    def work() -> None:
        while room.acquire():
            future: Future[Result] = Future()
            try:
                with reading:
                    if finished.is_set():
                        return
                    try:
                        item = next(items)
                    except StopIteration:
                        finished.set()
                        return
                    finally:
                        pending.put(None if finished.is_set() else future)
                future.set_result(function(item))
            except BaseException as error:
                future.set_exception(error)

    # Daemons, because a worker may be waiting on a terminal when the consumer gives up.
    for _ in range(jobs):
        threading.Thread(target=work, daemon=True).start()
    future = None
    try:
        while (future := pending.get()) is not None:
            yield future.result()
            room.release()
    finally:
        finished.set()
        room.release(jobs)
        # Let the calls under way end, so that none outlives what the caller now cleans up.
        if not sys.is_finalizing():
            wait(filter(None, [future, *(pending.get() for _ in range(pending.qsize()))]))


class Spares(Generic[Item]):
    """Objects that one thread uses at a time and that are worth reusing, such as working memory."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make = make
        self._idle: list[Item] = []

    def take(self) -> Item:
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()

    def give_back(self, item: Item) -> None:
        """One whose work ended in an error need not be given back."""
        self._idle.append(item)
