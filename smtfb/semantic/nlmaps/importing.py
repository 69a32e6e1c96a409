"""Streams an OpenStreetMap file into a database."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from smtfb.errors import InputError
from smtfb.progress import track
from smtfb.semantic.database_file import About, creating
from smtfb.semantic.nlmaps.geometry import Box, Position, Shape, circle, enclosed_by, square_kilometres
from smtfb.semantic.nlmaps.naming import SETTLEMENT, SETTLEMENT_RADII, folded, importance, names_of
from smtfb.semantic.nlmaps.osm_file import Element, OsmFile
from smtfb.semantic.nlmaps.store import KIND, NODE, RELATION, SCHEMA, TYPES, VERSION, read_columns, type_and_id

_AREA_KEYS = frozenset({
    "aeroway", "amenity", "area", "boundary", "building", "historic", "landuse", "leisure", "man_made", "natural",
    "place", "shop", "sport", "tourism",
})  # fmt: skip
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_BATCH = 256
_SAMPLED_POSITIONS = 2000
_MAIN_AREA_SHARE = 0.6


def import_extract(file: Path, file_format: str, path: Path, scratch: Path) -> Counter[str]:
    """Returns how many there were of each type of object, of areas, and of what had to be left out."""
    with creating(path, About(KIND, VERSION, "")) as connection, TemporaryDirectory(dir=scratch) as folder:
        # The file is renamed only when it is whole, so it needs no journal.
        connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {SCHEMA}")
        source, tables = OsmFile(file, file_format, Path(folder)), _Tables(connection)
        passes = [source.nodes(), source.ways(), source.relations(tables.shapes)]
        for type_, elements in zip(TYPES, passes, strict=True):
            for batch in track(_batches(elements), f"Reading {type_}s"):
                tables.add(batch)
        if not any(tables.counts[type_] for type_ in TYPES):
            raise InputError(f"{file} holds no tagged object with a position; import a whole OpenStreetMap extract")
        tables.finish()
    return tables.counts


def _batches(elements: Iterator[Element]) -> Iterator[list[Element]]:
    return iter(lambda: list(islice(elements, _BATCH)), [])


class _Tables:
    """Fills the tables. Untagged ways stay in `objects` until `finish`, since relations are made of them."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.counts: Counter[str] = Counter()

    def add(self, batch: Sequence[Element]) -> None:
        """An object that comes again, as in merged extracts, replaces itself."""
        self.counts["without a position"] += sum(bool(element.tags) and not element.shape for element in batch)
        placed = [element for element in batch if element.shape]
        shapes = shapely.from_wkb(np.array([element.shape for element in placed], object))
        objects, boxes = [], []
        for element, shape, corners in zip(placed, shapes, shapely.bounds(shapes).tolist(), strict=True):
            number, tags, box = element.number, element.tags, Box(*corners)
            objects.append((number, *box.midpoint, _JSON.encode(tags), element.shape))
            if tags:
                boxes.append((number, box.west, box.east, box.south, box.north))
                self.counts[TYPES[type_and_id(number)[0]]] += 1
                self._add_names(element)
                self._add_area(element, shape)
        self.connection.executemany("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?)", objects)
        self.connection.executemany("INSERT OR REPLACE INTO boxes VALUES (?, ?, ?, ?, ?)", boxes)

    def shapes(self, numbers: list[int]) -> list[bytes]:
        return [shape for (shape,) in read_columns(self.connection, "shape", numbers)]

    def finish(self) -> None:
        execute = self.connection.execute
        execute("DELETE FROM objects WHERE tags = '{}'")
        execute(
            "INSERT INTO tags SELECT tag.key, tag.value, number FROM objects, json_each(objects.tags) AS tag"
            " ORDER BY 1, 2, 3"
        )
        box, main_area = _extent(self.connection, sum(self.counts[type_] for type_ in TYPES))
        execute("INSERT INTO extent VALUES (?, ?, ?, ?, ?)", (*box, main_area))
        hashed = hashlib.sha256(f"{KIND} {VERSION}".encode())
        for number, tags, shape in execute("SELECT number, tags, shape FROM objects ORDER BY number"):
            hashed.update(f"{number}{tags}".encode() + shape)
        execute("UPDATE about SET digest = ?", (hashed.hexdigest(),))

    def _add_names(self, element: Element) -> None:
        spellings: dict[str, bool] = {}
        for key, name in names_of(element.tags):
            if spelling := folded(name):
                spellings[spelling] = spellings.get(spelling, False) or key == "name"
        if spellings:
            weight = importance(element.tags)
            rows = [(spelling, element.number, main, weight) for spelling, main in spellings.items()]
            self.connection.executemany("INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?)", rows)

    def _add_area(self, element: Element, shape: Shape) -> None:
        type_, tags, radius, polygon = type_and_id(element.number)[0], element.tags, 0, None
        if type_ == NODE:
            if "name" in tags and (radius := SETTLEMENT_RADII.get(tags.get("place", ""), 0)):
                polygon = circle(Position(shape.y, shape.x), radius)
        elif _is_area(type_, tags):
            lines = [part for part in shapely.get_parts(shape) if isinstance(part, shapely.LineString)]
            polygon = enclosed_by(lines) if element.whole else None
            if polygon:
                self.counts["area"] += 1
            elif type_ == RELATION:  # An open way is no fault: it may be a cliff or a pier.
                self.counts["cut off"] += 1
        if polygon:
            row = element.number, square_kilometres(polygon), radius, polygon.wkb
            self.connection.execute("INSERT OR REPLACE INTO areas VALUES (?, ?, ?, ?)", row)


def _extent(connection: sqlite3.Connection, objects: int) -> tuple[Box, str | None]:
    """The box and the name of the main area, which is the smallest region that holds most objects.

    The box of the whole extract will not do: it reaches to strays, such as the far end of a ferry route.
    """
    positions = connection.execute("SELECT longitude, latitude FROM objects")
    points = np.array(list(islice(positions, 0, None, max(1, objects // _SAMPLED_POSITIONS))))
    regions = connection.execute(
        "SELECT tags, polygon FROM areas JOIN objects USING (number) WHERE radius = 0"
        " AND number IN (SELECT number FROM names WHERE main AND importance >= ?)"
        " ORDER BY square_kilometres, number",
        (SETTLEMENT,),
    )
    for tags, stored in regions:
        polygon = shapely.from_wkb(stored)
        if shapely.contains_xy(polygon, points).mean() >= _MAIN_AREA_SHARE:
            return Box.of(polygon), json.loads(tags)["name"]
    return Box(*np.quantile(points, [0.02, 0.98], axis=0).ravel().tolist()), None


def _is_area(type_: int, tags: dict[str, str]) -> bool:
    if type_ == RELATION:
        is_bounded = tags.get("type") in ("multipolygon", "boundary") or "admin_level" in tags
        return ("name" in tags and is_bounded) or "postal_code" in tags or tags.get("boundary") == "postal_code"
    return "name" in tags and tags.get("area") != "no" and not _AREA_KEYS.isdisjoint(tags)
