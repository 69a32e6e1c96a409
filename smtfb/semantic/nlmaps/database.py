"""An OpenStreetMap extract that answers NLmaps parses."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import shapely

from smtfb.semantic.answer import LONGEST_PARSE, Answer, QueryError, check_length
from smtfb.semantic.database_file import About, damaged
from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.evaluation import MOST_LISTED, Evaluation
from smtfb.semantic.nlmaps.geometry import Box, Position, Shape
from smtfb.semantic.nlmaps.outcome import Entry, Finding, Outcome
from smtfb.semantic.nlmaps.overpass import overpass_query
from smtfb.semantic.nlmaps.paging import page
from smtfb.semantic.nlmaps.plan import Context, Planner
from smtfb.semantic.nlmaps.query import Distance, Query, interpret, with_name
from smtfb.semantic.nlmaps.selection import Selector
from smtfb.semantic.nlmaps.store import Store, label_of, number_from, too_slow
from smtfb.semantic.trees import ParseError
from smtfb.spares import Spares

Result = TypeVar("Result")
Location = tuple[float, float]

PAGE, LARGEST_PAGE = 200, 1000


class OsmDatabase:
    """A `Database` that threads may share. No parse or name makes a method raise; an `Answer` says what was wrong."""

    def __init__(self, path: Path, about: About, connection: sqlite3.Connection) -> None:
        self.path, self.digest = path.resolve(), about.digest
        self.language = Language.load("nlmaps")
        extent = connection.execute("SELECT west, south, east, north, area FROM extent").fetchone()
        if extent is None or not all(isinstance(edge, float) for edge in extent[:4]):
            raise damaged(path, "it has no extent")
        self.bounds = Box(*extent[:4])
        """What a map should show first."""
        self.default_area: str | None = extent[4]
        """The name of the region that holds most of the extract."""
        self._selectors = Spares(self._connect, survives_errors=True)

    def execute(self, parse: str) -> str:
        """The whole answer as one line. It is empty if the parse fails, and also if nothing was found to list."""
        return self.reply(parse).text

    def reply(self, parse: str, *, area: str | None = None, location: Location | None = None) -> Answer:
        """The whole answer's text, notes and problem, without its parts and features."""
        return self._answered(parse, area, location, lambda outcome, _: Answer(outcome.text))

    def answer(
        self,
        parse: str,
        *,
        area: str | None = None,
        location: Location | None = None,
        offset: int = 0,
        limit: int | None = PAGE,
    ) -> Answer:
        """One page of the answer. `area` stands in where the parse names none; `location` is latitude and longitude.

        With no `limit`, the page takes as many objects as an answer may list.
        """
        size = MOST_LISTED if limit is None else _page_size(limit)
        return self._answered(parse, area, location, lambda outcome, store: page(outcome, store, max(offset, 0), size))

    def search(self, name: str, limit: int = 10) -> Answer:
        """The objects with this name or a longer one, the best first."""
        name = name[:LONGEST_PARSE]

        def found(selector: Selector) -> Answer:
            size = _page_size(limit)
            if not (numbers := selector.places.search(name, size)):
                raise selector.places.unknown(with_name(name))
            named = zip(numbers, selector.store.tags(numbers), strict=True)
            entries = [Entry(tags.get("name", name), (number,)) for number, tags in named]
            return page(Outcome([[Finding("search", entries)]]), selector.store, 0, size)

        return self._attempt(found, Answer.failed)

    def overpass(self, parse: str) -> str:
        """The parse in Overpass QL, on one line; empty if it is invalid or names an unknown place."""
        return self.as_overpass(parse).text

    def as_overpass(self, parse: str, *, area: str | None = None, location: Location | None = None) -> Answer:
        """The same as `overpass`, but with the user's whereabouts, and with the reason if there is no query."""

        def written(selector: Selector) -> Answer:
            return Answer(overpass_query(self._read(parse), self._planner(selector, area, location)))

        return self._attempt(written, Answer.failed)

    def area_at(self, latitude: float, longitude: float) -> str | None:
        """The name of the town at a position."""
        return self._attempt(lambda selector: selector.places.town_at(Position(latitude, longitude)), lambda _: None)

    def shapes(self, ids: Iterable[str]) -> dict[str, Shape]:
        """For ids such as `way/42`: the polygon of an area, and the points and lines of any other object."""

        def found(selector: Selector) -> dict[str, Shape]:
            rows = selector.store.columns("number, shape", map(number_from, ids)).fetchall()
            shapes = {number: shapely.from_wkb(shape) for number, shape in rows}
            lines = [number for number, shape in shapes.items() if not isinstance(shape, shapely.Point)]
            shapes |= {number: polygon for number in lines if (polygon := selector.places.polygon(number))}
            return {label_of(number): shape for number, shape in shapes.items()}

        return self._attempt(found, lambda _: {})

    @contextmanager
    def selector(self) -> Iterator[Selector]:
        """Lends a connection that no other thread is using. Whatever fails in the block raises `QueryError`."""
        try:
            with self._selectors.borrow() as selector:
                selector.store.set_deadline()
                yield selector
        except UnicodeEncodeError:
            raise QueryError("invalid", "The text is not valid Unicode.") from None
        except (sqlite3.Error, shapely.errors.ShapelyError, ValueError, TypeError, LookupError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":
                raise too_slow() from None
            raise QueryError("damaged", f"The database is damaged ({error}); import its extract again.") from None

    def _attempt(self, work: Callable[[Selector], Result], instead: Callable[[QueryError], Result]) -> Result:
        try:
            with self.selector() as selector:
                return work(selector)
        except QueryError as error:
            return instead(error)

    def _answered(
        self, parse: str, area: str | None, location: Location | None, present: Callable[[Outcome, Store], Answer]
    ) -> Answer:
        def answered(selector: Selector) -> Answer:
            planner = self._planner(selector, area, location)
            answer = present(Evaluation(planner).run(self._read(parse)), selector.store)
            return replace(answer, areas=list(map(label_of, planner.areas)), notes=list(dict.fromkeys(planner.notes)))

        return self._attempt(answered, Answer.failed)

    def _planner(self, selector: Selector, area: str | None, location: Location | None) -> Planner:
        if location and not (abs(location[0]) <= 90 and abs(location[1]) <= 180):
            raise QueryError("invalid", "A location is a latitude from -90 to 90 and a longitude from -180 to 180.")
        context = Context(area and area[:LONGEST_PARSE], Position(*location) if location else None)
        return Planner(selector, context, self.default_area)

    def _read(self, parse: str) -> list[Query] | Distance:
        check_length(parse)
        try:
            return interpret(self.language.read(parse))
        except ParseError as error:
            raise QueryError("invalid", f"This is not a valid parse: {error}.") from None

    def _connect(self) -> Selector:
        store = Store(self.path)
        if store.rows("SELECT digest FROM about").fetchone() != (self.digest,):
            raise QueryError("damaged", "The database was replaced while it was open; open it again.")
        return Selector(store)


def _page_size(limit: int) -> int:
    return min(max(limit, 1), LARGEST_PAGE)
