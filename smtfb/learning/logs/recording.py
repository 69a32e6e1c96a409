"""Serves a model's outputs, best or sampled, and logs each before anyone sees it."""

import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from smtfb.decoding.results import Result
from smtfb.errors import InputError
from smtfb.learning.logs.appending import Appender
from smtfb.learning.logs.choices import random_stream
from smtfb.learning.logs.definition import POLICY, PolicyDefinition, system_of
from smtfb.learning.logs.entries import label_of
from smtfb.learning.logs.reading import Log
from smtfb.learning.logs.sampling import choices_for
from smtfb.parallel import ClusterAddress
from smtfb.text.lines import StrPath, name_of
from smtfb.training.model import Model


class Shown(NamedTuple):
    id: str | int
    source: str
    result: Result
    propensity: float | None = None

    @property
    def output(self) -> str:
        return self.result.output

    @property
    def is_logged(self) -> bool:
        """A blank or refused line shows the user nothing to rate."""
        return bool(self.source.strip()) and not self.result.refusal

    def fields(self, system: str, definition: PolicyDefinition | None) -> dict[str, Any]:
        drawn = {"propensity": self.propensity, POLICY: definition.as_object()} if definition else {}
        return {"id": self.id, "source": self.source, "output": self.output, **drawn, "system": system}


class _Request(NamedTuple):
    number: int
    source: str
    id: str | int | None


@dataclass(frozen=True)
class _Server:
    """The part of a recorder that workers get."""

    model: Model[Any]
    definition: PolicyDefinition | None
    decode: Callable[[str], Result]
    run: str
    seed: tuple[int, int]

    def __call__(self, request: _Request) -> Shown:
        number, source, given = request
        identifier = f"{self.run}-{number}" if given is None else given
        if self.definition is None:
            return Shown(identifier, source, self.decode(source))
        random = random_stream(self.seed, number, given, source)
        return Shown(identifier, source, *choices_for(self.model, self.definition, source).draw(random))


class Recorder:
    """Threads may share one. With a `definition` it samples; without a `log` it only serves.

    `decode` gives the best output of a line, in place of `model.decode`.
    """

    def __init__(
        self,
        model: Model[Any],
        log: StrPath | None,
        definition: PolicyDefinition | None = None,
        *,
        seed: int = 1,
        decode: Callable[[str], Result] | None = None,
    ) -> None:
        self.model, self.definition = model, definition
        self.run = secrets.token_hex(6)
        """An id that the caller does not supply is this, a hyphen, and the request's number from 1."""
        self._system, self._numbers = system_of(model), itertools.count(1)
        self._appender = None if log is None else Appender(log, durable=False).ready()
        # A service that restarts under one seed must not repeat its draws, or their propensities would be untrue.
        logged = 0 if log is None else _checked_size(Path(log), sampled=definition is not None)
        self._serve = _Server(model, definition, decode or model.decode, self.run, (seed, logged))

    def translate(self, line: str, id: str | int | None = None) -> Shown:
        """The output for a sentence or question, with the id under which it can be rated."""
        return self._logged(self._serve(_Request(next(self._numbers), line, id)))

    def stream(
        self, lines: Iterable[str], *, with_ids: bool = False, jobs: int | None = None, cluster: ClusterAddress = None
    ) -> Iterator[Shown]:
        """Each line in order, as it arrives. `with_ids`, a line starts with its id and a tab."""
        ids: list[str | None] = [None]
        sources = self.model.checked(_without_ids(lines, ids) if with_ids else lines)
        requests = (_Request(next(self._numbers), source, ids[0]) for source in sources)
        return map(self._logged, self.model.map(self._serve, requests, jobs, cluster))

    def _logged(self, shown: Shown) -> Shown:
        if self._appender and shown.is_logged:
            self._appender.append(shown.fields(self._system, self.definition))
        return shown


def _without_ids(lines: Iterable[str], latest: list[str | None]) -> Iterator[str]:
    """The sources. `latest[0]` is the id of the one last yielded."""
    for number, line in enumerate(lines, 1):
        identifier, tab, source = line.partition("\t")
        latest[0] = label_of(identifier)
        if line.strip() and not (tab and latest[0]):
            raise InputError.at(name_of(lines), number, "with --with-ids, a line is an id, a tab and the text")
        yield source


def _checked_size(log: Path, sampled: bool) -> int:
    """Refuses to mix sampled and best outputs, which no estimator can use together."""
    first = next(Log(log).all_entries(), None)
    if first and (first.propensity is not None) != sampled:
        kind, remedy = ("best", "leave out --sample") if sampled else ("sampled", "add --sample")
        raise InputError(f"{log} holds {kind} outputs; {remedy}, or start another --log")
    return log.stat().st_size
