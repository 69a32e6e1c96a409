"""Settles where a query searches: its areas, its centre, and the point from which its direction starts."""

from typing import NamedTuple

from smtfb.errors import excerpt
from smtfb.semantic.answer import QueryError
from smtfb.semantic.nlmaps.geometry import Position
from smtfb.semantic.nlmaps.places import Area
from smtfb.semantic.nlmaps.query import Condition, Objects, Query, name_among, with_name
from smtfb.semantic.nlmaps.selection import Selection, Selector


class Context(NamedTuple):
    """What the user has said apart from the question."""

    area: str | None = None
    location: Position | None = None


class Scope(NamedTuple):
    area: Area | None = None
    """What is found has to lie in it."""
    centers: Selection | None = None
    """What an `around` searches around. None without one, and if the centre is the user."""
    center_area: Area | None = None
    """The area that the centres were looked for in."""
    origin: Position | None = None
    """Where directions and nearness are measured from. None if there is no such point, or the centre is not found."""


class Planner:
    """Plans the queries of one parse. `main_area` is the extract's, which a bare direction refers to."""

    def __init__(self, selector: Selector, context: Context, main_area: str | None) -> None:
        self.selector, self._context, self._main_area = selector, context, main_area
        self.areas: dict[int, Area] = {}
        """Those that were used, by the number of their first object."""
        self.notes: list[str] = []
        """For the user: what was assumed, or why nothing was found."""

    def scope(self, query: Query) -> Scope:
        area = self._area(query.objects.area)
        if query.center is not None:
            return self._around(query.center, area)
        # "How many Starbucks?" is about the user's area even if that has none.
        area = area or self._users_area(query.objects, strictly=query.only_counts)
        if query.direction:
            return Scope(area, origin=self._start_of_direction(query.direction, area))
        return Scope(area, origin=None if query.objects.area else self._context.location)

    def location(self) -> Position:
        if self._context.location is None:
            raise QueryError("needs_location", "This needs your location. Give it, or name a place to start from.")
        return self._context.location

    def require_known(self, objects: Objects, found: Selection) -> None:
        """A place that is asked for by name has to exist. A kind of place need not."""
        if not found.size and name_among(objects.conditions) is not None:
            raise self.selector.places.unknown(objects.conditions, within=name_among(objects.area))

    def _around(self, center: Objects, area: Area | None) -> Scope:
        if center.is_here:
            return Scope(area, origin=self.location())
        center_area = self._area(center.area) or (None if area else self._users_area(center))
        if center_area and not center.conditions:
            centers = self.selector.listed(center_area.numbers)
        else:
            centers = self.selector.select(center.conditions, center_area)
            self.require_known(center, centers)
        return Scope(area, centers, center_area, centers.first_position())

    def _start_of_direction(self, direction: str, area: Area | None) -> Position | None:
        """The middle of the area; without one the user's position, or else the middle of the extract's main area."""
        if area is None and self._context.location:
            return self._context.location
        if (area := area or self._area(_area_named(self._main_area))) is None:
            raise QueryError("needs_location", f"The {direction} of what? Name an area.")
        return self.selector.listed(area.numbers[:1]).first_position()

    def _area(self, conditions: tuple[Condition, ...]) -> Area | None:
        if not conditions:
            return None
        area = self.selector.places.area(conditions)
        if area.radius:
            name = excerpt(name_among(conditions) or "")
            self.notes.append(f"{name} has no boundary in this extract, so {area.radius:,} m around it stand for it.")
        self.areas[area.numbers[0]] = area
        return area

    def _users_area(self, objects: Objects, strictly: bool = False) -> Area | None:
        """The area that the user has set. Unless `strictly`, it is dropped if it lacks a place asked for by name."""
        if not (conditions := _area_named(self._context.area)):
            return None
        may_drop = not strictly and name_among(objects.conditions) is not None
        if may_drop and not self.selector.select(objects.conditions, self.selector.places.area(conditions)).size:
            return None
        return self._area(conditions)


def _area_named(name: str | None) -> tuple[Condition, ...]:
    return with_name(name.strip()) if name and name.strip() else ()
