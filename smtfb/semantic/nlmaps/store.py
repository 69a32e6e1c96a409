"""The tables of an OpenStreetMap database, and a reader of them for one thread.

Nodes, ways and relations share one table. An object's key there is its `number`, made from its type and its id.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from smtfb.semantic.answer import QueryError
from smtfb.semantic.database_file import connect

KIND = "osm"
VERSION = 1

SCHEMA = """
-- `tags` is a JSON object in the order of the file. `shape` is WKB in degrees: points and lines, never a polygon.
-- The position is the midpoint of the bounding box.
CREATE TABLE objects (number INTEGER PRIMARY KEY, latitude REAL, longitude REAL, tags TEXT, shape BLOB);
CREATE VIRTUAL TABLE boxes USING rtree(number, west, east, south, north);
CREATE TABLE tags (key TEXT, value TEXT, number INTEGER, PRIMARY KEY (key, value, number)) WITHOUT ROWID;
-- `radius` is in metres if the polygon is a circle around a settlement's node, and otherwise 0.
CREATE TABLE areas (number INTEGER PRIMARY KEY, square_kilometres REAL, radius INTEGER, polygon BLOB);
-- `spelling` is folded. `main` is 1 if it comes from the tag `name`.
CREATE TABLE names (
    spelling TEXT, number INTEGER, main INTEGER, importance INTEGER, PRIMARY KEY (spelling, number)
) WITHOUT ROWID;
-- One row: the box that a map should show first, and the name of the main area.
CREATE TABLE extent (west REAL, south REAL, east REAL, north REAL, area TEXT);
"""

TYPES = ("node", "way", "relation")
NODE, WAY, RELATION = range(3)
LARGEST_ID = 2**53

CPU_SECONDS = 10
CHUNK = 2048
_STEPS_BETWEEN_CHECKS = 200_000


def number_of(type_: int, id_: int) -> int:
    """Numbers sort as answers do: nodes, ways, relations, each by id. An editor's new objects have negative ids."""
    return (type_ - 1) * 2 * LARGEST_ID + id_


def type_and_id(number: int) -> tuple[int, int]:
    type_, shifted = divmod(number + 3 * LARGEST_ID, 2 * LARGEST_ID)
    return type_, shifted - LARGEST_ID


def label_of(number: int) -> str:
    """Such as `way/42`."""
    type_, id_ = type_and_id(number)
    return f"{TYPES[type_]}/{id_}"


def number_from(label: str) -> int:
    type_, id_ = label.split("/")
    return number_of(TYPES.index(type_), int(id_))


def read_columns(connection: sqlite3.Connection, names: str, numbers: Iterable[int]) -> sqlite3.Cursor:
    """The named columns of those objects that exist, in the order of `numbers`."""
    statement = f"SELECT {names} FROM json_each(?) AS wanted CROSS JOIN objects ON number = wanted.value"
    return connection.execute(statement, (json.dumps(list(numbers)),))


def too_slow() -> QueryError:
    return QueryError("too_large", f"This takes over {CPU_SECONDS} s to answer; name an area or a rarer kind of place.")


class Store:
    """Every value reaches SQLite as a parameter.

    Work stops at a deadline. That is in the thread's processor time, so a busy machine changes no answer.
    """

    def __init__(self, path: Path) -> None:
        self.connection = connect(path)
        self.connection.set_progress_handler(self._is_late, _STEPS_BETWEEN_CHECKS)
        self.set_deadline()

    def set_deadline(self, seconds: float | None = None) -> None:
        self._deadline = time.thread_time() + (CPU_SECONDS if seconds is None else seconds)

    def rows(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(statement, parameters)

    def chunks(self, statement: str, *parameters: object) -> Iterator[list[Any]]:
        cursor = self.rows(statement, *parameters)
        while chunk := cursor.fetchmany(CHUNK):
            if self._is_late():
                raise too_slow()
            yield chunk

    def columns(self, names: str, numbers: Iterable[int]) -> sqlite3.Cursor:
        return read_columns(self.connection, names, numbers)

    def tags(self, numbers: Iterable[int]) -> Iterator[dict[str, str]]:
        return (json.loads(tags) for (tags,) in self.columns("tags", numbers))

    def _is_late(self) -> bool:
        return time.thread_time() > self._deadline
