"""The ordered map on a Dask cluster.

Items travel in tasks of a few dozen. Dask places a task whose items have no home yet, and repeats it if its worker
dies. A task that goes to its items' home is tied to that worker, or Dask would move it away from its data whenever
another is idle. If that worker is lost, or Dask pauses it for lack of memory, its items are sent again from here.
So are those of any other task that waits on a paused worker, where Dask may leave it for good.
"""

import logging
import math
import os
import shutil
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.utils import silence_logging_cmgr

from smtfb.errors import InputError, ResumableError, excerpt
from smtfb.parallel import remote
from smtfb.parallel.coordinator import Coordinator
from smtfb.parallel.threads import batches_on_arrival, ordered_map
from smtfb.parallel.workers import ClusterAddress, Item, Result, Workers
from smtfb.progress import log

TASK_SIZE = 32
"""The most items in a task. Dask spends milliseconds on each, as much as a sentence takes."""
ATTEMPTS = 3
CONNECT_SECONDS, WATCH_SECONDS = 15, 0.5
_LEAST_THREADS = 16
"""Input is read ahead for at least so many, since workers may still be starting."""
_LOST = "the connection to the Dask scheduler was lost; start it again, and repeat the command"


@dataclass(eq=False)
class _Parcel:
    """An item on its way."""

    item: Any
    home: Hashable | None
    task: "_Task" = field(init=False)
    failures: int = 0


@dataclass(eq=False)
class _Task:
    function: bytes
    parcels: Sequence[_Parcel]
    worker: str | None
    """The one that it is tied to."""
    future: Future
    outcome: remote.Outcome | None = None


@contextmanager
def connected(address: ClusterAddress, jobs: int | None) -> Iterator["Cluster"]:
    cluster = Cluster(_client(address), jobs)
    try:
        workers = cluster.living_workers()
        log.info("cluster: %d workers with %d threads", len(workers), sum(workers.values()))
        yield cluster
    finally:
        cluster.close()


def _client(address: ClusterAddress) -> Client:
    """Always a new one: workers take its leaving as the end of the run."""
    settings: dict[str, Any] = {"address": address}
    if isinstance(address, Client):
        settings = {"address": address.scheduler.address, "security": address.security}
    elif isinstance(address, str | os.PathLike) and ":" not in str(address):
        if not Path(address).is_file():
            raise InputError(f"--cluster takes an address such as tcp://HOST:8786, or a scheduler file, not {address}")
        settings = {"scheduler_file": os.fspath(address)}
    try:
        return Client(**settings, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ResumableError(
            f"no Dask scheduler answers at {excerpt(str(address))} ({error}); start one with `dask scheduler`"
        ) from None


class Cluster(Workers):
    def __init__(self, client: Client, jobs: int | None) -> None:
        super().__init__(jobs)
        self._client, self._coordinator = client, Coordinator(client)
        self._perform = partial(remote.perform, client.id, version("smtfb"))
        self._threads: dict[str, int] = self._running_workers()
        """Of each worker that takes tasks."""
        self._unread: weakref.WeakSet[_Task] = weakref.WeakSet()
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._helpers = [self._in_background(job) for job in (self._coordinator.serve, self._watch)]

    def living_workers(self) -> dict[str, int]:
        """With their threads. It waits until there is one."""
        if not self._threads:
            log.warning("the cluster has no worker; waiting for one")
        while not self._threads:
            if not all(helper.is_alive() for helper in self._helpers):
                raise ResumableError(_LOST)
            time.sleep(WATCH_SECONDS)
        return self._threads

    def close(self) -> None:
        """Waits for the request that is being answered, so that no call outlives the run."""
        self._closing.set()
        if self._client.status == "running":
            with suppress(OSError):
                self._coordinator.stop()
                for helper in self._helpers:
                    helper.join()
                self._client.run(remote.forget, self._client.id, on_error="ignore")
        # Dask logs a traceback for a client that is closed while it looks for a lost scheduler.
        with silence_logging_cmgr(logging.CRITICAL):
            self._client.close()

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        home: Callable[[Item], Hashable] | None = None,
        large: bool = False,
    ) -> Iterator[Result]:
        pickled = self._coordinator.dumps(function)

        def send(batch: list[Item]) -> list[_Parcel]:
            parcels = [_Parcel(item, home(item) if home else None) for item in batch]
            with self._lock:
                self._send(pickled, parcels, 1 if large else TASK_SIZE)
            return parcels

        batches = batches_on_arrival(items, TASK_SIZE * max(sum(self._threads.values()), _LEAST_THREADS))
        # Threads send while this one waits for results, so a pipe works interactively.
        for parcels in ordered_map(send, list(batches) if isinstance(items, Sequence) else batches, 2, lookahead=2):
            yield from map(self._result, parcels)

    def on_each(self, function: Callable[[], Result]) -> dict[str, Result]:
        workers = sorted(self.living_workers())
        self.homes.update(zip(workers, workers, strict=True))
        results = self.map(lambda _worker: function(), workers, home=str)
        return dict(zip(workers, results, strict=True))

    @contextmanager
    def own_copies(self, folder: Path) -> Iterator[None]:
        self._coordinator.own_folders.add(folder)
        yield
        self.on_each(partial(shutil.rmtree, folder, ignore_errors=True))

    def _send(self, function: bytes, parcels: Iterable[_Parcel], most: int) -> None:
        """In tasks of at most `most` items, but in enough of them to give every thread one."""
        by_worker: defaultdict[str | None, list[_Parcel]] = defaultdict(list)
        for parcel in parcels:
            worker = self.homes.get(parcel.home)
            by_worker[worker if worker in self._threads else None].append(parcel)
        for worker, own in by_worker.items():
            threads = self._threads[worker] if worker else sum(self._threads.values()) or 1
            size = min(most, math.ceil(len(own) / threads))
            for start in range(0, len(own), size):
                self._submit(function, own[start : start + size], worker)

    def _send_again(self, task: _Task) -> None:
        """Item by item, since each may now need its data made again."""
        self._unread.remove(task)
        self._send(task.function, task.parcels, 1)
        task.future.cancel()

    def _submit(self, function: bytes, parcels: Sequence[_Parcel], worker: str | None) -> None:
        items = self._coordinator.dumps([parcel.item for parcel in parcels])
        with self._reported():
            future = self._client.submit(self._perform, function, items, pure=False, workers=worker and [worker])
        task = _Task(function, parcels, worker, future)
        self._unread.add(task)
        for parcel in parcels:
            parcel.task = task

    def _result(self, parcel: _Parcel) -> Any:
        while (outcome := parcel.task.outcome) is None:
            self._read(parcel.task)
        if parcel.home is not None:
            self.homes[parcel.home] = outcome.worker
        place = parcel.task.parcels.index(parcel)
        del parcel.task  # Breaks the cycle, so that Dask frees the result with the task's last parcel.
        if place < len(outcome.results):
            return outcome.results[place]
        if isinstance(outcome.error, remote.RequestError):
            raise self._coordinator.errors[outcome.error.args[0]]
        raise outcome.error  # type: ignore[misc]

    def _read(self, task: _Task) -> None:
        """Wait for its outcome, unless its items are sent again meanwhile."""
        with self._reported():
            try:
                outcome: remote.Outcome = task.future.result()
            except Exception as error:
                with self._lock:
                    if task in self._unread:
                        # Dask's own bookkeeping can fail while a worker dies, so a task gets another chance.
                        task.parcels[0].failures += 1
                        if isinstance(error, KilledWorker) or task.parcels[0].failures >= ATTEMPTS:
                            raise
                        self._send_again(task)
                return
        with self._lock:
            if task in self._unread:
                self._unread.remove(task)
                task.outcome = outcome
        for number, seconds in outcome.seconds.items():
            self._coordinator.lent[number].add(seconds)

    def _running_workers(self) -> dict[str, int]:
        """Unlike `Client.nthreads`, without those that are paused."""
        return dict(self._client.sync(self._client.scheduler.ncores_running))

    def _watch(self) -> None:
        while not self._closing.wait(WATCH_SECONDS):
            assigned, threads = self._client.processing(), self._running_workers()
            stuck = {key for worker in assigned.keys() - threads.keys() for key in assigned[worker]}
            with self._lock:
                for worker in self._threads.keys() - threads.keys():
                    log.warning("cluster: worker %s died or ran out of memory; %d are left", worker, len(threads))
                self._threads = threads
                for task in list(self._unread):
                    if task.future.key in stuck or (task.worker and task.worker not in threads):
                        self._send_again(task)

    @staticmethod
    def _in_background(job: Callable[[], None]) -> threading.Thread:
        def until_the_scheduler_is_lost() -> None:
            with suppress(OSError, CancelledError, RuntimeError, ResumableError):  # The maps report that.
                job()

        thread = threading.Thread(target=until_the_scheduler_is_lost, daemon=True)
        thread.start()
        return thread

    @contextmanager
    def _reported(self) -> Iterator[None]:
        """An item's own error comes back in its outcome. Whatever Dask raises is a fault of the cluster."""
        try:
            yield
        except KilledWorker:
            raise ResumableError("several workers died on one task; give them more memory, and try again") from None
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise ResumableError(_LOST) from None
            raise ResumableError(
                f"the cluster could not run a task ({type(error).__name__}: {error}); "
                "check that the scheduler and the workers have the same smtfb installed as this machine"
            ) from error
