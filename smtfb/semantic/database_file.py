"""A database on disk: one SQLite file, whose `about` table gives its kind, format version and digest.

Each kind adds tables of its own.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from smtfb.errors import InputError

_APPLICATION_ID = b"smfb"
_APPLICATION_ID_BYTES = slice(68, 72)  # In SQLite's file header.


class About(NamedTuple):
    kind: str
    version: int
    """Of this kind's tables."""
    digest: str


def is_database_file(path: Path) -> bool:
    """Whether smtfb wrote the file, whole or damaged."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        header = stream.read(100)
    return header.startswith(b"SQLite format 3\0") and header[_APPLICATION_ID_BYTES] == _APPLICATION_ID


def damaged(path: Path, reason: object) -> InputError:
    return InputError(f"{path} is damaged or cut off ({reason}); make it again with `smtfb database import`")


@contextmanager
def creating(path: Path, about: About) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
            connection.execute("CREATE TABLE about (kind TEXT, version INTEGER, digest TEXT)")
            connection.execute("INSERT INTO about VALUES (?, ?, ?)", about)
            yield connection
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot write {path}: {error}") from None


def connect(path: Path) -> sqlite3.Connection:
    """Without locks or a journal, so that a read-only folder will do. Any one thread at a time may use it."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


@contextmanager
def reading(path: Path) -> Iterator[tuple[About, sqlite3.Connection]]:
    if not path.exists():
        raise InputError(f"{path} does not exist; make a database with `smtfb database import`")
    if not is_database_file(path):
        raise InputError(f"{path} is not a smtfb database; make one with `smtfb database import FILE --output DB`")
    try:
        with closing(connect(path)) as connection:
            row = connection.execute("SELECT kind, version, digest FROM about").fetchone()
            if row is None or tuple(map(type, row)) != (str, int, str):
                raise damaged(path, "it does not say what it holds")
            yield About(*row), connection
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's own message may quote damaged bytes.
        raise damaged(path, error) from None
