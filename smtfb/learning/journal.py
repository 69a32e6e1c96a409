"""A cache of costly results that outlives an interrupted run."""

import hashlib
import json
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

Value = TypeVar("Value", bound=str | float | None)


class Journal(Generic[Value]):
    """Remembers `function(*texts)`. Threads may share one. A call that raises is not remembered."""

    def __init__(self, function: Callable[..., Value]) -> None:
        self._function = function
        self._values: dict[str, Value] = {}
        self._path: Path | None = None
        self._lock = threading.Lock()

    def keep_in(self, path: Path | None) -> None:
        """Take in what `path` holds, and append each new result to it."""
        self._path = path
        if path is not None and path.exists():
            with path.open("r+b") as stream:
                for line in stream:
                    if line.endswith(b"\n"):
                        self._remember(*json.loads(line))
                    else:  # A run was killed as it wrote this.
                        stream.truncate(stream.tell() - len(line))

    def __call__(self, *texts: str) -> Value:
        key = hashlib.blake2b(repr(texts).encode(), digest_size=12).hexdigest()
        if key not in self._values:
            value = self._function(*texts)
            self._remember(key, value)
            if self._path is not None:
                with self._lock, self._path.open("ab") as stream:
                    stream.write(json.dumps([key, value]).encode() + b"\n")
        return self._values[key]

    def _remember(self, key: str, value: Any) -> None:
        self._values[key] = sys.intern(value) if isinstance(value, str) else value  # type: ignore[assignment]
