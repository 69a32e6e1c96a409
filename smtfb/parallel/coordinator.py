"""The side of a cluster run that started it: it pickles work, and answers the workers' requests.

Requests and replies pass through queues on the scheduler, so this process opens no port of its own.
"""

import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, Queue

from smtfb.parallel.remote import Reference, RequestError, requests_queue
from smtfb.parallel.workers import AtHome, Resident
from smtfb.progress import Stopwatch


class Coordinator:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._requests = requests_queue(client.id, client)
        self._replies: dict[str, Queue] = {}
        self.lent: dict[int, Any] = {}
        """The objects that workers refer to, by their ids. Holding them keeps the ids unique."""
        self.errors: list[BaseException] = []
        """Those that requests have raised. A `RequestError` gives a place in this list."""
        self.own_folders: set[Path] = set()

    def dumps(self, value: object) -> bytes:
        stream = io.BytesIO()
        pickler = cloudpickle.Pickler(stream)
        pickler.persistent_id = self._reference
        pickler.dump(value)
        return stream.getvalue()

    def serve(self) -> None:
        """Answer requests, one at a time, until `stop`."""
        while (request := self._requests.get()) is not None:
            asker, question = request
            try:
                reply = self.dumps(self._answer(*pickle.loads(question)))
            except BaseException as error:
                self.errors.append(error)
                reply = self.dumps(RequestError(len(self.errors) - 1))
            if asker not in self._replies:
                self._replies[asker] = Queue(asker, self._client)
            self._replies[asker].put(reply)
        for queue in (self._requests, *self._replies.values()):
            queue.close()

    def stop(self) -> None:
        self._requests.put(None)

    def _answer(self, number: int, method: str | None, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The result of a lent object's method; without a method, the makings of a copy."""
        lent = self.lent[number]
        return getattr(lent, method)(*arguments, **keywords) if method else _Copy(lent)

    def _reference(self, value: object) -> tuple[Any, ...] | None:
        if isinstance(value, AtHome | Resident | Stopwatch):
            self.lent[id(value)] = value
            kind = Reference.FUNCTION if isinstance(value, AtHome) else Reference.COPY
            return kind, id(value), getattr(value, "version", 0)
        if isinstance(value, Path):
            for folder in filter(value.is_relative_to, self.own_folders):
                name = f"smtfb-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}"
                return Reference.PATH, name, *value.relative_to(folder).parts
        return None


class _Copy:
    """Pickles as its object would, were that not sent by reference."""

    def __init__(self, original: object) -> None:
        self._original = original

    def __reduce__(self) -> Any:
        return _rebuilt, tuple(self._original.__reduce_ex__(pickle.HIGHEST_PROTOCOL)[:3])


def _rebuilt(make: Any, arguments: tuple[Any, ...], state: dict[str, Any] | None = None) -> Any:
    copy = make(*arguments)
    vars(copy).update(state or {})
    return copy
