"""Answers queries and distances."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import shapely

from smtfb.errors import excerpt
from smtfb.semantic.answer import QueryError
from smtfb.semantic.nlmaps.geometry import Position, Surroundings, angles
from smtfb.semantic.nlmaps.outcome import Entry, Finding, Outcome, distinct_entries, shown
from smtfb.semantic.nlmaps.plan import Planner, Scope
from smtfb.semantic.nlmaps.query import COUNTING, Distance, Query, Request, name_among
from smtfb.semantic.nlmaps.selection import Selection

MOST_LISTED = 100_000
_EARTH_RADII = {"km": 6371, "mi": 3959}
_WALKING_METRES = 1000


class _End(NamedTuple):
    """What one query of a distance found."""

    center: Position | None
    position: Position | None
    """Of its first object, which around a centre is the nearest."""
    numbers: list[int]
    """That object, unless there is none or it is the user."""


class Evaluation:
    """Evaluates one parse."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._selector = planner, planner.selector
        self._centers: list[int] = []

    def run(self, question: list[Query] | Distance) -> Outcome:
        if isinstance(question, Distance):
            return Outcome([[Finding("dist", self._distance(question))]], self._centers)
        return Outcome(list(map(self._findings, question)), self._centers)

    def _findings(self, query: Query) -> list[Finding]:
        scope = self._planner.scope(query)
        found = self._found(query, scope)
        if not found.size and self._asks_about_unknown_name(query):
            self._planner.require_known(query.objects, found)
        return [Finding(request.kind, self._entries(request, found, query, scope.origin)) for request in query.requests]

    def _asks_about_unknown_name(self, query: Query) -> bool:
        """Without a Burger King on the map, "Is there one?" has an answer, but "Where is it?" has none."""
        name = name_among(query.objects.conditions)
        if name is None or query.center or query.direction or query.requests[0].kind in COUNTING:
            return False
        return self._selector.respelt(("name", name)) == []

    def _found(self, query: Query, scope: Scope) -> Selection:
        if query.center:
            found = self._found_around(query, scope)
        else:
            found = self._selector.select(query.objects.conditions, scope.area)
        return _in_direction(found, query.direction, scope.origin) if query.direction and scope.origin else found

    def _found_around(self, query: Query, scope: Scope) -> Selection:
        if scope.origin is None:
            self._planner.notes.append("The extract has no such place to search around.")
            return self._selector.listed([])
        if scope.centers is None:
            shapes = shapely.points([(scope.origin.longitude, scope.origin.latitude)])
        else:
            shapes = self._selector.shapes(scope.centers)
            self._centers += scope.centers.numbers.tolist()
        found = self._selector.select(query.objects.conditions, scope.area, Surroundings(shapes, query.radius))
        if not found.size:
            self._planner.notes.append(f"The search went as far as {query.radius:,} m.")
        return found

    def _entries(self, request: Request, found: Selection, query: Query, origin: Position | None) -> list[Entry]:
        if request.kind == "count":
            return [Entry(str(found.size), found.numbers)]
        if request.kind == "least":
            return [Entry(_yes_or_no(found.size >= (request.top or 0)), found.numbers)]
        # Around a centre, `topx` cuts the objects. Elsewhere it cuts the entries, so objects without the key are
        # passed over, and it takes the nearest only if the origin is the user's position.
        top = None if query.center else request.top
        if origin and (query.nearest is not None or (top is not None and not query.direction)):
            found = _nearest_first(found, origin).only(slice(query.nearest))
        listed = _positions(found) if request.kind == "latlong" else self._values(found, request.keys)
        entries = list(islice(listed, MOST_LISTED + 1 if top is None else min(top, MOST_LISTED + 1)))
        if len(entries) > MOST_LISTED:
            problem = f"The answer lists over {MOST_LISTED:,} objects; count them, or name an area."
            raise QueryError("too_large", problem)
        if found.size and top != 0 and not entries:
            places = "the place" if found.size == 1 else f"any of the {found.size:,} places"
            self._planner.notes.append(f"The map gives no {' or '.join(map(excerpt, request.keys))} for {places}.")
        return distinct_entries(entries) if request.distinct else entries

    def _values(self, found: Selection, keys: tuple[str, ...]) -> Iterator[Entry]:
        numbers = found.numbers.tolist()
        for number, tags in zip(numbers, self._selector.store.tags(numbers), strict=True):
            if text := " and ".join([shown(value) for key, value in tags.items() if key in keys and value]):
                yield Entry(text, (number,))

    def _distance(self, distance: Distance) -> list[Entry]:
        """Between the objects of two queries. With one, from its centre, or from the user if it has none."""
        queries, ends = distance.ends, list(map(self._end, distance.ends))
        if len(ends) == 2:
            start = ends[0].position
        else:
            start = ends[0].center if queries[0].center else self._planner.location()
        if start and (goal := ends[-1].position):
            numbers = [number for end in ends for number in end.numbers]
            return [Entry(_measured(start, goal, distance.measure), numbers)]
        # A search that went as far as one can walk, and found nothing, does answer "Can I walk there?".
        is_out_of_reach = start is not None and len(ends) == 1 and queries[0].radius >= _WALKING_METRES
        return [Entry("no", ())] if distance.measure == "walk" and is_out_of_reach else []

    def _end(self, query: Query) -> _End:
        if query.objects.is_here:
            return _End(None, self._planner.location(), [])
        scope = self._planner.scope(query)
        found = self._found(query, scope)
        center = scope.origin if query.center else None
        if center:
            found = _nearest_first(found, center)
        elif not query.center:
            self._planner.require_known(query.objects, found)
        return _End(center, found.first_position(), found.numbers[:1].tolist())


def _measured(start: Position, goal: Position, measure: str) -> str:
    angle = float(angles(start, *goal))
    if measure in _EARTH_RADII:
        return repr(_EARTH_RADII[measure] * angle)
    is_walkable = _EARTH_RADII["km"] * angle <= _WALKING_METRES / 1000
    return _yes_or_no(is_walkable if measure == "walk" else not is_walkable)


def _in_direction(found: Selection, direction: str, origin: Position) -> Selection:
    north, east = found.latitudes - origin.latitude, found.longitudes - origin.longitude
    return found.only({"north": north, "south": -north, "east": east, "west": -east}[direction] > 0)


def _nearest_first(found: Selection, origin: Position) -> Selection:
    return found.only(np.argsort(angles(origin, found.latitudes, found.longitudes), kind="stable"))


def _positions(found: Selection) -> Iterator[Entry]:
    for number, latitude, longitude in zip(*(column[: MOST_LISTED + 1].tolist() for column in found), strict=True):
        yield Entry(f"{latitude:.7f} {longitude:.7f}", (number,))


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"
