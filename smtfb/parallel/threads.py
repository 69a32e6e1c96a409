"""The ordered map on threads. The compiled core releases the GIL, so they run side by side."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

LOOKAHEAD = 32
"""How many items each thread may run ahead of the slowest unfinished one."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None, lookahead: int = LOOKAHEAD
) -> Iterator[Result]:
    """`map` on `jobs` threads (default: the usable cores).

    Items are read lazily and a result is yielded as soon as all before it are, so a pipe works interactively and
    memory stays flat. An error, from the function or from reading, is raised at its item's place in the order.
    """
    jobs = jobs or usable_cores()
    if isinstance(items, list | tuple | range):
        jobs = min(jobs, len(items))
    return map(function, items) if jobs <= 1 else _threaded(function, iter(items), jobs, lookahead)


def _threaded(function: Callable[[Item], Result], items: Iterator[Item], jobs: int, lookahead: int) -> Iterator[Result]:
    # Only SimpleQueues and plain locks, which are compiled: futures and semaphores are Python code, and a thread
    # that holds the GIL for them keeps the others waiting.
    pending: SimpleQueue[SimpleQueue[tuple[Any, BaseException | None]] | None] = SimpleQueue()
    room: SimpleQueue[None] = SimpleQueue()
    reading, calling = threading.Lock(), [threading.Lock() for _ in range(jobs)]
    finished = abandoned = False  # no more items are read; no more calls begin

    def work(busy: threading.Lock) -> None:
        nonlocal finished
        while True:
            room.get()
            outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
            try:
                with reading:
                    if finished:
                        return
                    try:
                        item = next(items)
                    except StopIteration:
                        finished = True
                        pending.put(None)
                        return
                    except BaseException:
                        pending.put(outcome)
                        raise
                    pending.put(outcome)
                with busy:
                    outcome.put((None if abandoned else function(item), None))
            except BaseException as error:
                outcome.put((None, error))

    for _ in range(jobs * lookahead):
        room.put(None)
    # Daemons, because a worker may be waiting on a terminal when the consumer gives up.
    for lock in calling:
        threading.Thread(target=work, args=(lock,), daemon=True).start()
    try:
        while (outcome := pending.get()) is not None:
            result, error = outcome.get()
            if error is not None:
                raise error
            yield result
            room.put(None)
    finally:
        finished = abandoned = True
        # Let the calls under way end, so that none outlives what the caller now cleans up.
        for lock in () if sys.is_finalizing() else calling:
            with lock:
                room.put(None)


def batches_on_arrival(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Up to `size` items at a time. It waits only for the first of a batch, so a pipe works interactively.

    An error from reading is raised after the items before it.
    """
    if isinstance(items, Sequence):
        yield from (list(items[start : start + size]) for start in range(0, len(items), size))
        return
    arrived: SimpleQueue[tuple[Item] | BaseException] = SimpleQueue()
    room, abandoned = threading.Semaphore(2 * size), False

    def read() -> None:
        try:
            iterator = iter(items)
            while room.acquire() and not abandoned:
                arrived.put((next(iterator),))
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            taken = [arrived.get(), *(arrived.get() for _ in range(min(arrived.qsize(), size - 1)))]
            room.release(len(taken))
            if batch := [entry[0] for entry in taken if isinstance(entry, tuple)]:
                yield batch
            if isinstance(taken[-1], StopIteration):
                return
            if isinstance(taken[-1], BaseException):
                raise taken[-1]
    finally:
        abandoned = True
        room.release()
