"""From names to objects and areas, in place of a geocoder (Lawrence 2018, section 4.2.1)."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import shapely

from smtfb.errors import excerpt
from smtfb.semantic.answer import QueryError
from smtfb.semantic.nlmaps.geometry import Position, Shape, reach_into
from smtfb.semantic.nlmaps.naming import SETTLEMENT, admin_level, folded, importance
from smtfb.semantic.nlmaps.query import ANY, Condition, Tag, is_name, name_among, with_name
from smtfb.semantic.nlmaps.store import RELATION, Store, type_and_id

TOWN_LEVEL = 8
_CACHED_AREAS = 64
_MOST_AREAS = 2000
_MOST_REGIONS = 3
"""After a name, as in `Planken, Oberland, Liechtenstein`."""
_MOST_SEARCH_WORDS = 20
_SUGGESTIONS = 3
_AREAS_AMONG = "SELECT number, tags, radius FROM areas CROSS JOIN objects USING (number) WHERE number IN"
_OVERLAP = "T********"  # The interiors meet.


class Area(NamedTuple):
    numbers: tuple[int, ...]
    """The objects that it was made from. Directions start from the first."""
    polygon: Shape
    radius: int = 0
    """In metres, if it is a circle that stands in for a boundary."""


class _Candidate(NamedTuple):
    """An object that has a polygon."""

    number: int
    tags: dict[str, str]
    radius: int


class Places:
    """For one thread: a prepared polygon builds its index when it is first used."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.area = lru_cache(_CACHED_AREAS)(self._area)

    def named(self, name: str) -> list[int]:
        """The objects of this name in any spelling or language, the most important first. `Name, Region` narrows."""
        if found := self._spelt(name):
            return found
        head, _, region = name.partition(",")
        if not (found := self._spelt(head)) or not region.strip() or region.count(",") >= _MOST_REGIONS:
            return []
        try:
            within = self.area(with_name(region.strip()))
        except QueryError as error:
            if error.kind != "unknown_place":
                raise
            return []
        return self._inside(within, found)

    def search(self, name: str, limit: int) -> list[int]:
        """Whole names first, then those with words that begin as each of the given words do."""
        whole = self.named(name)
        words = folded(name).split()[:_MOST_SEARCH_WORDS]
        if len(whole) >= limit or not words:
            return whole[:limit]
        holds = " AND ".join(["instr(' ' || spelling, ?)"] * len(words))
        order = "ORDER BY max(importance) DESC, min(length(spelling)), number LIMIT ?"
        statement = f"SELECT number FROM names WHERE {holds} GROUP BY number {order}"
        partial = self.store.rows(statement, *(f" {word}" for word in words), limit)
        return list(dict.fromkeys(chain(whole, (number for (number,) in partial))))[:limit]

    def town_at(self, position: Position) -> str | None:
        """Of the administrative areas and settlements at a position, the one nearest to a town in rank."""
        statement = (
            "SELECT number, tags, radius FROM boxes CROSS JOIN areas USING (number) CROSS JOIN objects USING (number)"
            " WHERE south <= ?1 AND north >= ?1 AND west <= ?2 AND east >= ?2"
        )
        nearby = _candidates(self.store.rows(statement, *position))
        towns = [candidate for candidate in nearby if _is_region(candidate) and "name" in candidate.tags]
        towns.sort(key=lambda town: abs((admin_level(town.tags) or TOWN_LEVEL) - TOWN_LEVEL))
        for town in towns:
            if shapely.intersects_xy(self.polygon(town.number), position.longitude, position.latitude):
                return town.tags["name"]
        return None

    def polygon(self, number: int) -> Shape | None:
        row = self.store.rows("SELECT polygon FROM areas WHERE number = ?", number).fetchone()
        return row and shapely.from_wkb(row[0])

    def unknown(
        self, conditions: Sequence[Condition], *, as_area: bool = False, within: str | None = None
    ) -> QueryError:
        """The error for conditions that nothing meets. For a bare name it suggests similar ones."""
        name = name_among(conditions)
        others = ", ".join(excerpt(f"{k}={v}") for tags in conditions for k, v in tags if (k, v) != ("name", name))
        message = f"Unknown place: this database has no {'area' if as_area else 'place'}"
        message += (f" named {excerpt(name)}" if name is not None else "") + (f" with {others}" if others else "")
        message += f" in {excerpt(within)}." if within else "."
        if name is None or others or within:
            return QueryError("unknown_place", message)
        if self.named(name):
            return QueryError("unknown_place", f"{message} What has that name has no whole boundary in the extract.")
        numbers = [number for number in self.search(name, 20) if not as_area or self.polygon(number)]
        similar = dict.fromkeys(tags["name"] for tags in self.store.tags(numbers) if "name" in tags)
        hint = " or ".join(map(excerpt, islice(similar, _SUGGESTIONS)))
        return QueryError("unknown_place", f"{message} Did you mean {hint}?" if hint else message)

    def _spelt(self, name: str) -> list[int]:
        """The objects with a name that is the same when folded, with or without a leading article."""
        statement = "SELECT number FROM names WHERE spelling = ? ORDER BY main DESC, importance DESC, number"
        spelling = folded(name)
        for variant in dict.fromkeys([spelling, spelling.removeprefix("the ")]):
            if found := [number for (number,) in self.store.rows(statement, variant)]:
                return found
        return []

    def _inside(self, area: Area, numbers: list[int]) -> list[int]:
        """Those of the objects that lie in the area; the area's own come last.

        An object with a polygon counts by a point inside it, so that a neighbour with a shared border does not.
        """
        shapes = shapely.from_wkb([shape for (shape,) in self.store.columns("shape", numbers)])
        for at, number in enumerate(numbers):
            if (polygon := self.polygon(number)) and not isinstance(shapes[at], shapely.Point):
                shapes[at] = shapely.point_on_surface(polygon)
        inside = [number for number, kept in zip(numbers, reach_into(area.polygon, shapes), strict=True) if kept]
        return sorted(inside, key=lambda number: number in area.numbers)

    def _area(self, conditions: tuple[Condition, ...]) -> Area:
        """A name picks one place; other tags pick every area that has them."""
        leading = min(conditions, key=lambda tags: not all(map(is_name, tags)))
        others = [tags for tags in conditions if tags is not leading]
        chosen: list[_Candidate] = []
        for tag in leading:
            candidates = self._areas_named(tag[1]) if is_name(tag) else self._areas_tagged(tag)
            found = [candidate for candidate in candidates if _meets(candidate.tags, others)]
            if is_name(tag) and not found:
                raise self.unknown([(tag,), *others], as_area=True)
            chosen += self._one_place(found) if is_name(tag) else [c for c in found if not c.radius]
        if not chosen:
            raise self.unknown(conditions, as_area=True)
        if len(chosen) > _MOST_AREAS:
            raise QueryError("too_large", f"More than {_MOST_AREAS:,} areas have these tags; name one.")
        # Relations come first, since the midpoint of the first object is where directions start.
        numbers = sorted({c.number for c in chosen}, key=lambda number: (type_and_id(number)[0] != RELATION, number))
        polygons = list(map(self.polygon, numbers))
        polygon = polygons[0] if len(polygons) == 1 else shapely.union_all(polygons)
        return Area(tuple(numbers), polygon, chosen[0].radius if len(chosen) == 1 else 0)

    def _areas_tagged(self, tag: Tag) -> list[_Candidate]:
        tagged = f"{_AREAS_AMONG} (SELECT number FROM tags WHERE key = ?1 AND (?2 = '{ANY}' OR value = ?2))"
        return _candidates(self.store.rows(tagged, *tag))

    def _areas_named(self, name: str) -> list[_Candidate]:
        """The best first: regions before parks and the like, and true boundaries before circles."""
        numbers = self.named(name)
        largest_first = f"{_AREAS_AMONG} (SELECT value FROM json_each(?)) ORDER BY square_kilometres DESC, number"
        found = _candidates(self.store.rows(largest_first, json.dumps(numbers)))
        if self._spelt(name):
            found.sort(key=lambda candidate: (candidate.tags.get("name") != name, -importance(candidate.tags)))
        else:  # The name has a region. `Luxembourg, Luxembourg` means the town, which `named` has put first.
            found.sort(key=lambda candidate: numbers.index(candidate.number))
        return sorted(found, key=lambda candidate: (not _is_region(candidate), bool(candidate.radius)))

    def _one_place(self, ranked: Sequence[_Candidate]) -> list[_Candidate]:
        """The best, and what overlaps it at its own level: a country may be mapped with and without its waters."""
        best, *rest = ranked
        level = None if best.radius else admin_level(best.tags)
        twins = [twin for twin in rest if level and not twin.radius and admin_level(twin.tags) == level]
        whole = self.polygon(best.number) if twins else None
        return [best, *(twin for twin in twins if shapely.relate_pattern(whole, self.polygon(twin.number), _OVERLAP))]


def _candidates(rows: Iterable[tuple[int, str, int]]) -> list[_Candidate]:
    return [_Candidate(number, json.loads(tags), radius) for number, tags, radius in rows]


def _is_region(candidate: _Candidate) -> bool:
    return importance(candidate.tags) >= SETTLEMENT


def _meets(tags: Mapping[str, str], conditions: Iterable[Condition]) -> bool:
    return all(any(key in tags and value in (ANY, tags[key]) for key, value in options) for options in conditions)
