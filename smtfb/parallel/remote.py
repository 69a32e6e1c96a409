"""The side of a cluster run that is on a worker: it unpickles tasks, and keeps the run's residents between them."""

import io
import pickle
import threading
import traceback
import uuid
from enum import Enum, auto
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Client, Queue, get_client, get_worker

from smtfb.errors import InputError, ResumableError
from smtfb.progress import Stopwatch

PATIENCE = 5
"""Seconds without a reply, after which a worker looks whether the coordinator is still there."""


class Reference(Enum):
    """What a pickle may refer to rather than hold."""

    COPY = auto()
    FUNCTION = auto()
    PATH = auto()


class RequestError(Exception):
    """Stands for an error that was raised at the coordinator, which has kept it under this number."""


class Outcome(NamedTuple):
    worker: str
    results: list[Any]
    error: BaseException | None
    """Of the item after the last result. Later items were not tried."""
    seconds: dict[int, float]
    """What the copies of stopwatches have measured, by the originals' ids."""


def requests_queue(run: str, client: Client) -> Queue:
    return Queue(f"smtfb-requests-{run}", client)


def perform(run: str, smtfb_version: str, function: bytes, items: bytes) -> Outcome:
    """One task. `run` is the id of the coordinator's Dask client."""
    guest = _guest_of(run)
    results: list[Any] = []
    error = None
    try:
        if smtfb_version != _VERSION:
            raise ResumableError(f"worker {guest.worker} has smtfb {_VERSION}; install {smtfb_version} there")
        call = guest.loads(function)
        for item in guest.loads(items):
            results.append(call(item))
    except Exception as raised:
        error = raised
        if isinstance(error, OSError | MemoryError):
            error.add_note(f"This happened on worker {guest.worker}.")
        elif not isinstance(error, InputError):
            error.add_note(f"on worker {guest.worker}:\n{traceback.format_exc()}")
    return Outcome(guest.worker, results, error, guest.seconds())


def forget(run: str) -> None:
    for key in [key for key in list(_guests) if key[0] == run]:
        if guest := _guests.pop(key, None):
            guest.close()


class _Guest:
    """One run on one worker."""

    def __init__(self, run: str) -> None:
        worker = get_worker()
        self.worker, self._folder = worker.address, Path(worker.local_directory)
        self._run, self._client = run, get_client()
        self._requests = requests_queue(run, self._client)
        self._replies: dict[int, Queue] = {}
        """One for each thread."""
        self._copies: dict[int, Any] = {}
        self._copying = threading.RLock()

    def loads(self, pickled: bytes) -> Any:
        return _Unpickler(pickled, self).load()

    def resolve(self, kind: Reference, *details: Any) -> Any:
        if kind is Reference.PATH:
            return self._folder.joinpath(*details)
        number, version = details
        if kind is Reference.FUNCTION:
            return partial(self._ask, number, "__call__")
        with self._copying:
            if number not in self._copies:
                self._copies[number] = self._ask(number, None)
            copy = self._copies[number]
            if version and copy.version < version:
                copy.catch_up(self._ask(number, "changes_since", copy.version))
            return copy

    def seconds(self) -> dict[int, float]:
        return {number: copy.take() for number, copy in list(self._copies.items()) if isinstance(copy, Stopwatch)}

    def close(self) -> None:
        for queue in (self._requests, *self._replies.values()):
            queue.close()

    def _ask(self, number: int, method: str | None, /, *arguments: Any, **keywords: Any) -> Any:
        if (replies := self._replies.get(threading.get_ident())) is None:
            replies = self._replies[threading.get_ident()] = Queue(f"smtfb-replies-{uuid.uuid4()}", self._client)
        self._requests.put([replies.name, pickle.dumps((number, method, arguments, keywords))])
        while True:
            try:
                pickled = replies.get(timeout=PATIENCE)
                break
            except TimeoutError:
                if self._run not in _living_runs():
                    forget(self._run)
                    raise
        if isinstance(reply := self.loads(pickled), RequestError):
            raise reply
        return reply


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, guest: _Guest) -> None:
        super().__init__(io.BytesIO(pickled))
        self._guest = guest

    def persistent_load(self, reference: tuple[Any, ...]) -> Any:
        return self._guest.resolve(*reference)


_VERSION = version("smtfb")
_guests: dict[tuple[str, str], _Guest] = {}
"""By run and worker; one process may hold several workers."""
_arriving = threading.Lock()


def _guest_of(run: str) -> _Guest:
    key = run, get_worker().address
    with _arriving:
        if (guest := _guests.get(key)) is None:
            for killed in {other for other, _ in list(_guests)} - _living_runs():
                forget(killed)
            guest = _guests[key] = _Guest(run)
        return guest


def _living_runs() -> set[str]:
    return set(get_client().run_on_scheduler(_clients))


def _clients(dask_scheduler: Any) -> list[str]:
    return list(dask_scheduler.clients)
