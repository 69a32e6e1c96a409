"""Finds the objects that have some tags, inside an area or around a centre."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from smtfb.semantic.answer import QueryError
from smtfb.semantic.nlmaps.geometry import Box, Floats, Mask, Position, Shapes, Surroundings, reach_into
from smtfb.semantic.nlmaps.places import Area, Places
from smtfb.semantic.nlmaps.query import ANY, Condition, Tag, is_name
from smtfb.semantic.nlmaps.store import Store

MOST_OBJECTS = 2_000_000
MOST_CENTERS = 50_000

_FEW = 500
"""An index that yields fewer objects is good enough, and the others are not counted."""
_MOST_COUNTED = 50_000
_IN_BOX = "west <= ? AND east >= ? AND south <= ? AND north >= ?"


class Selection(NamedTuple):
    """Objects with their positions, as three arrays of one length."""

    numbers: NDArray[np.int64]
    latitudes: Floats
    longitudes: Floats

    @property
    def size(self) -> int:
        return len(self.numbers)

    def first_position(self) -> Position | None:
        return Position(float(self.latitudes[0]), float(self.longitudes[0])) if self.size else None

    def only(self, which: Mask | NDArray[np.intp] | slice) -> "Selection":
        return Selection(self.numbers[which], self.latitudes[which], self.longitudes[which])


class _Clause(NamedTuple):
    """A piece of SQL with its parameters."""

    text: str
    parameters: tuple[object, ...]


class Selector:
    """For one thread, like its store."""

    def __init__(self, store: Store) -> None:
        self.store, self.places = store, Places(store)

    def select(
        self, conditions: Sequence[Condition], area: Area | None = None, around: Surroundings | None = None
    ) -> Selection:
        """The objects that meet all conditions, in the order of their numbers."""
        boxes = ([Box.of(area.polygon)] if area else []) + ([around.box] if around else [])
        box = boxes[0].cut_to(boxes[-1]) if boxes else None
        search = self._search(conditions, box)
        statement = f"SELECT number, latitude, longitude, {'shape' if box else 'NULL'} FROM objects WHERE {search.text}"
        found, total = [_selection([], [], [])], 0
        for chunk in self.store.chunks(statement, *search.parameters):
            *columns, stored = zip(*chunk, strict=True)
            found.append(_selection(*columns).only(_kept(stored, area, around) if box else slice(None)))
            if (total := total + found[-1].size) > MOST_OBJECTS:
                raise QueryError("too_large", f"More than {MOST_OBJECTS:,} objects match; name a smaller area.")
        whole = Selection(*map(np.concatenate, zip(*found, strict=True)))
        return whole.only(np.argsort(whole.numbers, kind="stable"))

    def listed(self, numbers: Sequence[int]) -> Selection:
        rows = self.store.columns("number, latitude, longitude", numbers).fetchall()
        return _selection(*zip(*rows, strict=True)) if rows else _selection([], [], [])

    def shapes(self, selection: Selection) -> Shapes:
        if selection.size > MOST_CENTERS:
            raise QueryError("too_large", f"More than {MOST_CENTERS:,} objects are the centre; name a smaller area.")
        return _decoded([shape for (shape,) in self.store.columns("shape", selection.numbers.tolist())])

    def shapes_in(self, box: Box, condition: Condition, limit: int) -> Shapes:
        """The shapes of up to `limit` objects whose bounding boxes meet the box."""
        search = self._search([condition], box)
        rows = self.store.rows(f"SELECT shape FROM objects WHERE {search.text} LIMIT ?", *search.parameters, limit)
        return _decoded([shape for (shape,) in rows])

    def respelt(self, tag: Tag) -> list[int] | None:
        """For a name that no object has to the letter, the objects that have it in another spelling.

        For any other tag it is None, and the tag is matched as it stands.
        """
        if not is_name(tag) or self.store.rows("SELECT 1 FROM tags WHERE key = ? AND value = ?", *tag).fetchone():
            return None
        return self.places.named(tag[1])

    def _search(self, conditions: Sequence[Condition], box: Box | None) -> _Clause:
        """A test on `objects`. The index that yields the fewest objects leads, and the rest is checked on each."""
        options = [[(tag, self.respelt(tag)) for tag in tags] for tags in conditions]
        sources = [_joined(" UNION ALL ", [_source(*option) for option in either]) for either in options]
        tests = [_joined(" OR ", [_test(*option) for option in either]) for either in options]
        if box:
            edges = box.east, box.west, box.north, box.south
            sources.append(_Clause(f"SELECT number FROM boxes WHERE {_IN_BOX}", edges))
            tests.append(_Clause(f"EXISTS (SELECT 1 FROM boxes WHERE number = objects.number AND {_IN_BOX})", edges))
        leader = self._smallest(sources)
        tests[leader] = _Clause(f"number IN ({sources[leader].text})", sources[leader].parameters)
        return _joined(" AND ", [_Clause(f"({test.text})", test.parameters) for test in tests])

    def _smallest(self, sources: Sequence[_Clause]) -> int:
        """The index of the source with the fewest rows. Each count stops once it has reached the least so far."""
        best, least = 0, _MOST_COUNTED
        for at, source in enumerate(sources):
            if len(sources) > 1 and least >= _FEW:
                counting = f"SELECT count(*) FROM ({source.text} LIMIT ?)"
                if (count := self.store.rows(counting, *source.parameters, least).fetchone()[0]) < least:
                    best, least = at, count
        return best


def _source(tag: Tag, respelt: list[int] | None) -> _Clause:
    """Lists the objects that have the tag, from an index."""
    if respelt is not None:
        return _Clause("SELECT value FROM json_each(?)", (json.dumps(respelt),))
    if tag[1] == ANY:
        return _Clause("SELECT number FROM tags WHERE key = ?", tag[:1])
    return _Clause("SELECT number FROM tags WHERE key = ? AND value = ?", tag)


def _test(tag: Tag, respelt: list[int] | None) -> _Clause:
    """Checks the tag on one object. The plus sign keeps SQLite from turning the check into an index scan."""
    if respelt is not None:
        return _Clause("+number IN (SELECT value FROM json_each(?))", (json.dumps(respelt),))
    if tag[1] == ANY:
        return _Clause("EXISTS (SELECT 1 FROM json_each(objects.tags) WHERE key = ?)", tag[:1])
    return _Clause("EXISTS (SELECT 1 FROM tags WHERE key = ? AND value = ? AND number = objects.number)", tag)


def _joined(separator: str, clauses: Sequence[_Clause]) -> _Clause:
    parameters = tuple(parameter for clause in clauses for parameter in clause.parameters)
    return _Clause(separator.join(clause.text for clause in clauses), parameters)


def _selection(numbers: Sequence[int], latitudes: Sequence[float], longitudes: Sequence[float]) -> Selection:
    return Selection(np.array(numbers, np.int64), np.array(latitudes, float), np.array(longitudes, float))


def _decoded(stored: Sequence[bytes]) -> Shapes:
    return np.asarray(shapely.from_wkb(np.array(stored, object)))


def _kept(stored: Sequence[bytes], area: Area | None, around: Surroundings | None) -> Mask:
    shapes = _decoded(stored)
    kept = reach_into(area.polygon, shapes) if area else np.ones(len(shapes), bool)
    if around:
        kept[kept] = around.reach(shapes[kept])
    return kept
