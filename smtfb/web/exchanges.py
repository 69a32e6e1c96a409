"""What the server remembers of the parses that it has shown, so that feedback can name nothing else."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from smtfb.errors import InputError
from smtfb.web.messages import Origin

MOST_EXCHANGES = 50_000


class Refusal(InputError):
    """A request that cannot be met, with its HTTP status. Any other `InputError` is a 422."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(slots=True)
class Exchange:
    """The server's side of a reading."""

    question: str
    source: str
    """What the parser was given."""
    parse: str
    """Empty if there is none."""
    origin: Origin
    confidence: float | None = None
    rejected: frozenset[str] = frozenset()
    """The claims whose rejection led here, which a further alternative must not bring back."""
    searched: bool = False
    """Whether a name search was shown in place of the parse's answer."""
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    saved: set[str] = field(default_factory=set)
    """The kinds of feedback that are in the log."""
    saving: threading.Lock = field(default_factory=threading.Lock)


class Exchanges:
    """The most recently used ones. Thread-safe."""

    def __init__(self, most: int = MOST_EXCHANGES) -> None:
        self._most, self._lock = most, threading.Lock()
        self._by_id: OrderedDict[str, Exchange] = OrderedDict()

    def add(self, exchange: Exchange) -> None:
        with self._lock:
            self._by_id[exchange.id] = exchange
            if len(self._by_id) > self._most:
                self._by_id.popitem(last=False)

    def __getitem__(self, identifier: str) -> Exchange:
        with self._lock:
            if identifier not in self._by_id:
                raise Refusal(404, "The server does not remember this answer. Please ask again.")
            self._by_id.move_to_end(identifier)
            return self._by_id[identifier]
