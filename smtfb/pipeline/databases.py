"""Imports and opens the databases that parses are executed against."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, cast

from smtfb.errors import InputError, excerpt
from smtfb.extras import require
from smtfb.progress import log
from smtfb.semantic.database import Database
from smtfb.semantic.database_file import is_database_file, reading
from smtfb.semantic.geoquery import store as geoquery
from smtfb.semantic.geoquery.facts import read_facts
from smtfb.semantic.geoquery.funql import Geobase
from smtfb.semantic.nlmaps import store as osm
from smtfb.storage.outputs import Work, whole_output
from smtfb.text.lines import StrPath, TextFile

if TYPE_CHECKING:
    from smtfb.semantic.any_parser import AnyParser
    from smtfb.semantic.nlmaps.database import OsmDatabase

_VERSIONS = {geoquery.KIND: geoquery.VERSION, osm.KIND: osm.VERSION}
_OSM_FORMATS = {
    ".pbf": "pbf",
    ".osm": "osm",
    ".xml": "osm",
    ".osm.gz": "osm.gz",
    ".xml.gz": "osm.gz",
    ".osm.bz2": "osm.bz2",
    ".xml.bz2": "osm.bz2",
}
_OSM_HINT = "The name of an OpenStreetMap extract has to end in .pbf, .osm, .osm.gz or .osm.bz2"


def import_database(
    file: StrPath, output: StrPath, *, force: bool = False, encoding: str = "utf-8", original_faults: bool = False
) -> "Geobase | OsmDatabase":
    """Turn an OpenStreetMap extract, or facts in the format of GeoQuery's geobase.pl, into a database, and open it.

    With `original_faults` the database repeats the mistakes that are in GeoQuery's published answers.
    """
    if Path(output).is_dir():
        raise InputError(f"{output} is a folder, but a database is one file; choose another --output")
    if is_database_file(Path(file)):
        raise InputError(f"{file} is a smtfb database already; use it as it is")
    file_format = osm_format(file)
    if file_format and original_faults:
        raise InputError("--original-faults is for GeoQuery's facts; leave it out")
    with whole_output(output, force=force, inputs=[file], is_ours=is_database_file) as work:
        if file_format:
            _import_extract(Path(file), file_format, work)
        else:
            _import_facts(TextFile(file, encoding), work, original_faults)
    return open_database(output)


def osm_format(file: StrPath) -> str | None:
    """osmium's name for the format that the file's name shows."""
    return next((name for ending, name in _OSM_FORMATS.items() if os.fspath(file).lower().endswith(ending)), None)


def _import_extract(file: Path, file_format: str, work: Work) -> None:
    require("osm", "importing OpenStreetMap data")
    from smtfb.semantic.nlmaps.importing import import_extract

    if not file.is_file():
        raise InputError(f"cannot read {file}: there is no such file")
    counts = import_extract(file, file_format, work.result, work.checkpoints)
    log.info("imported %s", ", ".join(f"{counts[name]:,} {name}s" for name in (*osm.TYPES, "area")))
    if counts["without a position"]:
        log.info("left out %s objects of which the file holds no point", f"{counts['without a position']:,}")
    if counts["cut off"]:
        log.info("%s boundaries are not whole in the file, and make no area", f"{counts['cut off']:,}")


def _import_facts(text: TextFile, work: Work, original_faults: bool) -> None:
    try:
        facts = read_facts(text, text.name)
    except InputError as error:
        if ".pl" in Path(text.path).suffixes:
            raise
        raise InputError(f"{error}. {_OSM_HINT}") from None
    geoquery.save(facts, work.result, original_faults)
    counts = Counter(predicate for predicate, _ in facts)
    log.info("imported %d facts: %s", len(facts), ", ".join(f"{count} {name}" for name, count in counts.items()))
    if not original_faults and any(predicate == "country" and values[0] == "usa" for predicate, values in facts):
        log.info("GeoQuery's published answers hold mistakes; to score or tune against them, add --original-faults")


def open_database(path: StrPath) -> "Geobase | OsmDatabase":
    """Open what `import_database` wrote. Its `execute(parse)` gives the answer as one line. Threads may share it."""
    with reading(Path(path)) as (about, connection):
        if about.kind not in _VERSIONS or about.version > _VERSIONS[about.kind]:
            raise InputError(
                f"{path} has a newer format (kind {excerpt(about.kind)}, version {about.version}); "
                "upgrade smtfb, or import its source again"
            )
        if about.kind == geoquery.KIND:
            return geoquery.load(Path(path), about, connection)
        require("osm", "an OpenStreetMap database")
        from smtfb.semantic.nlmaps.database import OsmDatabase

        return OsmDatabase(Path(path), about, connection)


def open_osm(path: StrPath) -> "OsmDatabase":
    """Open a database that has to be of OpenStreetMap."""
    if not (database := as_osm(open_database(path))):
        raise InputError(
            f"{path} holds no OpenStreetMap data; make a database with `smtfb database import PLACE.osm.pbf`"
        )
    return database


def as_osm(database: Database) -> "OsmDatabase | None":
    """The database if it is a map. `isinstance` would need the extra `osm`, which other databases do without."""
    return cast("OsmDatabase", database) if hasattr(database, "as_overpass") else None


def check_language(parser: "AnyParser", database: Database) -> None:
    """Refuse a parser of whose parses a built-in database can read none. A user's own database may read anything."""
    if isinstance(database, Geobase):
        content, language, roots = "GeoQuery's facts", "geoquery", {"answer"}
    elif as_osm(database):
        content, language, roots = "OpenStreetMap data", "nlmaps", {"query", "dist"}
    else:
        return
    if roots.isdisjoint(rule.label for rule in parser.language.productions if rule.type == parser.language.start):
        raise InputError(
            f"the database holds {content}, and cannot read what the parser {parser.folder} writes; "
            f"give another database, or a parser trained with --language {language}"
        )
