"""Imports and opens the databases that parses are executed against."""

from collections import Counter
from pathlib import Path

from smtfb.errors import InputError, excerpt
from smtfb.progress import log
from smtfb.semantic.database import Database
from smtfb.semantic.database_file import is_database_file, reading
from smtfb.semantic.geoquery import store as geoquery
from smtfb.semantic.geoquery.facts import read_facts
from smtfb.storage.outputs import whole_output
from smtfb.text.lines import StrPath, TextFile

_KINDS = {geoquery.KIND: (geoquery.VERSION, geoquery.load)}


def import_database(
    file: StrPath, output: StrPath, *, force: bool = False, encoding: str = "utf-8", original_faults: bool = False
) -> Database:
    """Turn facts in the format of GeoQuery's geobase.pl into a database file, and open it.

    With `original_faults` the database repeats the mistakes that are in GeoQuery's published answers.
    """
    if Path(output).is_dir():
        raise InputError(f"{output} is a folder, but a database is one file; choose another --output")
    with whole_output(output, force=force, inputs=[file], is_ours=is_database_file) as work:
        text = TextFile(file, encoding)
        facts = read_facts(text, text.name)
        geoquery.save(facts, work.result, original_faults)
    counts = Counter(predicate for predicate, _ in facts)
    log.info("imported %d facts: %s", len(facts), ", ".join(f"{count} {name}" for name, count in counts.items()))
    if not original_faults and any(predicate == "country" and values[0] == "usa" for predicate, values in facts):
        log.info("GeoQuery's published answers hold mistakes; to score or tune against them, add --original-faults")
    return open_database(output)


def open_database(path: StrPath) -> Database:
    with reading(Path(path)) as (about, connection):
        if about.kind not in _KINDS or about.version > _KINDS[about.kind][0]:
            raise InputError(
                f"{path} has a newer format (kind {excerpt(about.kind)}, version {about.version}); "
                "upgrade smtfb, or import its source again"
            )
        _, load = _KINDS[about.kind]
        return load(Path(path), about, connection)
