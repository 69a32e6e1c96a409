"""Answers queries and distances."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import shapely

from smtfb.semantic.nlmaps.geometry import Position, Surroundings, angles
from smtfb.semantic.nlmaps.outcome import Entry, Finding, Outcome, distinct_entries, shown
from smtfb.semantic.nlmaps.plan import Planner, Scope
from smtfb.semantic.nlmaps.query import Distance, Query, QueryError, Request, name_among
from smtfb.semantic.nlmaps.selection import Selection

MOST_LISTED = 100_000
_EARTH_RADII = {"km": 6371, "mi": 3959}
_WALKING_KILOMETRES = 1


class Evaluation:
    """Of one parse."""

    def __init__(self, planner: Planner) -> None:
        self.planner, self.selector = planner, planner.selector
        self.centers: list[int] = []

    def run(self, question: list[Query] | Distance) -> Outcome:
        if isinstance(question, Distance):
            return Outcome([[self._distance(question)]], self.centers)
        return Outcome(list(map(self._findings, question)), self.centers)

    def _findings(self, query: Query) -> list[Finding]:
        scope = self.planner.scope(query)
        found = self._found(query, scope)
        # "Is there a Burger King?" has an answer without one; "Where is it?" has none.
        asks_for_place = not query.center and not query.direction and query.requests[0].kind not in ("least", "count")
        if asks_for_place and self.selector.respelt(("name", name_among(query.objects.conditions) or "*")) == []:
            self.planner.require_known(query.objects, found)
        return [Finding(r.kind, self._entries(r, found, query, scope.origin)) for r in query.requests]

    def _found(self, query: Query, scope: Scope) -> Selection:
        around = None
        if query.center:
            if scope.origin is None:
                self.planner.notes.append("The extract has no such place to search around.")
                return self.selector.listed([])
            shapes = self.selector.shapes(scope.centers) if scope.centers else shapely.points([scope.origin[::-1]])
            around = Surroundings(shapes, query.radius)
            self.centers += scope.centers.numbers.tolist() if scope.centers else []
        found = self.selector.select(query.objects.conditions, scope.area, around)
        if around and not len(found.numbers):
            self.planner.notes.append(f"The search went as far as {query.radius:,} m.")
        if not query.direction or scope.origin is None:
            return found
        north, east = found.latitudes - scope.origin.latitude, found.longitudes - scope.origin.longitude
        return found.only({"north": north, "south": -north, "east": east, "west": -east}[query.direction] > 0)

    def _entries(self, request: Request, found: Selection, query: Query, origin: Position | None) -> list[Entry]:
        if request.kind == "count":
            return [Entry(str(len(found.numbers)), found.numbers)]
        if request.kind == "least":
            return [Entry(_yes_or_no(len(found.numbers) >= (request.top or 0)), found.numbers)]
        top = None if query.center else request.top
        if origin and (query.nearest is not None or (top is not None and not query.direction)):
            found = _nearest_first(found, origin).only(slice(query.nearest))
        listed = _positions(found) if request.kind == "latlong" else self._values(found, request.keys)
        entries = list(islice(listed, MOST_LISTED + 1 if top is None else min(top, MOST_LISTED + 1)))
        if len(entries) > MOST_LISTED:
            raise QueryError(
                "too_large", f"The answer lists over {MOST_LISTED:,} objects; count them, or name an area."
            )
        return distinct_entries(entries) if request.distinct else entries

    def _values(self, found: Selection, keys: tuple[str, ...]) -> Iterator[Entry]:
        numbers = found.numbers.tolist()
        for number, tags in zip(numbers, self.selector.store.tags(numbers), strict=True):
            if text := " and ".join([shown(value) for key, value in tags.items() if key in keys and value]):
                yield Entry(text, (number,))

    def _distance(self, distance: Distance) -> Finding:
        ends = [self._end(query) for query in distance.ends]
        start = ends[0][1] if len(ends) == 2 else ends[0][0] or self._start_without_center(distance.ends[0])
        numbers = [number for _, _, reached in ends for number in reached]
        if start is None or (goal := ends[-1][1]) is None:
            searched = len(ends) == 1 and start is not None and distance.ends[0].radius >= 1000 * _WALKING_KILOMETRES
            return Finding("dist", [Entry("no", ())] if distance.measure == "walk" and searched else [])
        length = _EARTH_RADII.get(distance.measure, _EARTH_RADII["km"]) * float(angles(start, *goal))
        if distance.measure in _EARTH_RADII:
            return Finding("dist", [Entry(repr(length), numbers)])
        return Finding(
            "dist", [Entry(_yes_or_no((length <= _WALKING_KILOMETRES) == (distance.measure == "walk")), numbers)]
        )

    def _start_without_center(self, query: Query) -> Position | None:
        return None if query.center else self.planner.location()

    def _end(self, query: Query) -> tuple[Position | None, Position | None, list[int]]:
        """The query's centre, and the position and number of its first object, which around a centre is the nearest."""
        if query.objects.is_here:
            return None, self.planner.location(), []
        scope = self.planner.scope(query)
        found = self._found(query, scope)
        if not query.center:
            self.planner.require_known(query.objects, found)
        elif scope.origin:
            found = _nearest_first(found, scope.origin)
        center = scope.origin if query.center else None
        return center, found.position() if len(found.numbers) else None, found.numbers[:1].tolist()


def _nearest_first(found: Selection, origin: Position) -> Selection:
    return found.only(np.argsort(angles(origin, found.latitudes, found.longitudes), kind="stable"))


def _positions(found: Selection) -> Iterator[Entry]:
    for number, latitude, longitude in zip(*(column[: MOST_LISTED + 1].tolist() for column in found), strict=True):
        yield Entry(f"{latitude:.7f} {longitude:.7f}", (number,))


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"
