"""GeoQuery's facts in a database file. They are few, so they are read whole and checked against the digest."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from smtfb.semantic.database_file import About, creating, damaged
from smtfb.semantic.geoquery.facts import Fact
from smtfb.semantic.geoquery.funql import Geobase
from smtfb.storage.outputs import digest

KIND = "geoquery"
VERSION = 1


def save(facts: Sequence[Fact], path: Path, original_faults: bool) -> None:
    rows = [(predicate, json.dumps(arguments)) for predicate, arguments in facts]
    with creating(path, About(KIND, VERSION, _digest(rows, original_faults))) as connection:
        connection.execute("CREATE TABLE settings (original_faults INTEGER)")
        connection.execute("INSERT INTO settings VALUES (?)", (original_faults,))
        connection.execute("CREATE TABLE facts (predicate TEXT, arguments TEXT)")
        connection.executemany("INSERT INTO facts VALUES (?, ?)", rows)


def load(path: Path, about: About, connection: sqlite3.Connection) -> Geobase:
    original_faults = connection.execute("SELECT original_faults FROM settings").fetchone() == (1,)
    rows = connection.execute("SELECT predicate, arguments FROM facts ORDER BY rowid").fetchall()
    if _digest(rows, original_faults) != about.digest:
        raise damaged(path, "its facts have changed since they were imported")
    facts = [(predicate, json.loads(arguments)) for predicate, arguments in rows]
    return Geobase(facts, original_faults=original_faults, digest=about.digest)


def _digest(rows: Iterable[tuple[str, str]], original_faults: bool) -> str:
    return digest([f"{KIND} {original_faults}", *(f"{predicate} {arguments}" for predicate, arguments in rows)])
