"""Settles where a query searches: its areas, its centre, and the point from which its direction starts."""

from typing import NamedTuple

from smtfb.errors import excerpt
from smtfb.semantic.nlmaps.geometry import Position
from smtfb.semantic.nlmaps.places import Area
from smtfb.semantic.nlmaps.query import Condition, Objects, Query, QueryError, name_among
from smtfb.semantic.nlmaps.selection import Selection, Selector


class Context(NamedTuple):
    """What the user has said apart from the question."""

    area: str | None = None
    location: Position | None = None


class Scope(NamedTuple):
    area: Area | None = None
    centers: Selection | None = None
    """None without `around`, and if the centre is the user."""
    center_area: Area | None = None
    origin: Position | None = None
    """What directions and nearness are measured from. None if nothing is, or the centre matches nothing."""


class Planner:
    def __init__(self, selector: Selector, context: Context, main_area: str | None) -> None:
        self.selector, self.context, self.main_area = selector, context, main_area
        self.areas: dict[int, Area] = {}
        """Those that were used."""
        self.notes: list[str] = []

    def scope(self, query: Query) -> Scope:
        if query.center is not None:
            area = self.area(query.objects.area)
            if query.center.is_here:
                return Scope(area, origin=self.location())
            center_area, centers = self._centers(query.center, has_area=area is not None)
            return Scope(area, centers, center_area, centers.position() if len(centers.numbers) else None)
        # "How many Starbucks?" is about the user's area even if it has none.
        area = self.area(query.objects.area) or self._users_area(query.objects, strictly=query.only_counts)
        if query.direction and (area or not self.context.location):
            reference = area or self.area(_named(self.main_area))
            if reference is None:
                raise QueryError("needs_location", f"The {query.direction} of what? Name an area.")
            return Scope(area, origin=self.selector.listed(reference.numbers[:1]).position())
        return Scope(area, origin=None if query.objects.area else self.context.location)

    def location(self) -> Position:
        if self.context.location is None:
            raise QueryError("needs_location", "This needs your location. Give it, or name a place to start from.")
        return self.context.location

    def area(self, conditions: tuple[Condition, ...]) -> Area | None:
        if not conditions:
            return None
        area = self.selector.places.area(conditions)
        if area.radius and area.numbers[0] not in self.areas:
            name = excerpt(name_among(conditions) or "")
            self.notes.append(f"{name} has no boundary in this extract, so {area.radius:,} m around it stand for it.")
        self.areas[area.numbers[0]] = area
        return area

    def require_known(self, objects: Objects, found: Selection) -> None:
        """A place that is asked for by name has to exist. A kind of place need not."""
        if not len(found.numbers) and name_among(objects.conditions) is not None:
            raise self.selector.places.unknown(objects.conditions, within=name_among(objects.area))

    def _centers(self, center: Objects, has_area: bool) -> tuple[Area | None, Selection]:
        area = self.area(center.area) or (None if has_area else self._users_area(center))
        if area and not center.conditions:
            return area, self.selector.listed(area.numbers)
        found = self.selector.select(center.conditions, area)
        self.require_known(center, found)
        return area, found

    def _users_area(self, objects: Objects, strictly: bool = False) -> Area | None:
        """It gives way to a place that the question names elsewhere."""
        if not (conditions := _named(self.context.area)):
            return None
        may_give_way = not strictly and name_among(objects.conditions) is not None
        if may_give_way and not len(self.selector.select(objects.conditions, self.selector.places.area(conditions))[0]):
            return None
        return self.area(conditions)


def _named(area: str | None) -> tuple[Condition, ...]:
    return ((("name", area.strip()),),) if area and area.strip() else ()
