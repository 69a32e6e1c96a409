"""`smtfb database import` and `smtfb execute`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from smtfb.cli import options
from smtfb.errors import InputError
from smtfb.progress import log
from smtfb.text.lines import TextFile

if TYPE_CHECKING:
    from smtfb.semantic.answer import Answer
    from smtfb.semantic.nlmaps.database import Location


def _read_location(_context: click.Context, _option: click.Parameter, text: str | None) -> "Location | None":
    if text is None:
        return None
    try:
        latitude, longitude = map(float, text.replace(",", " ").split())
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    except ValueError:
        pass
    raise click.BadParameter("give the latitude and the longitude in degrees, such as 43.7396,7.4276")


area = click.option("--area", metavar="NAME", help="On a map: the area to search where none is named.")
location = click.option(
    "--location", metavar="LAT,LON", callback=_read_location, help='On a map: where "near me" starts from.'
)


@click.group()
def database() -> None:
    """Make a database that parses are executed against."""


@database.command("import")
@click.argument("file", type=options.FILE)
@click.option("--output", required=True, metavar="DB", help="The database file to write.")
@click.option(
    "--original-faults",
    is_flag=True,
    help="Repeat the mistakes of the evaluator that wrote GeoQuery's published answers, to score against them.",
)
@options.encoding
@options.force
@options.quiet
def import_(file: str, output: str, original_faults: bool, encoding: str, force: bool) -> None:
    """Make a database from a map or from GeoQuery's facts.

    FILE is an OpenStreetMap extract (.osm.pbf, .osm, .osm.gz, .osm.bz2), or like GeoQuery's geobase.pl.
    """
    from smtfb.pipeline.databases import import_database

    import_database(file, output, force=force, encoding=encoding, original_faults=original_faults)


@click.command()
@click.argument("db")
@options.input_file
@click.option("--geojson", is_flag=True, help="On a map: print each answer's objects as one line of GeoJSON.")
@click.option("--overpass", is_flag=True, help="On a map: print each parse as an Overpass query.")
@area
@location
@options.encoding
@options.quiet
def execute(
    db: str,
    input_file: str,
    geojson: bool,
    overpass: bool,
    area: str | None,
    location: "Location | None",
    encoding: str,
) -> None:
    """Answer one parse a line from the database DB.

    A parse that fails gives an empty line, and the reason goes to standard error.
    """
    from smtfb.pipeline.databases import open_database, open_osm

    if geojson and overpass:
        raise click.UsageError("choose one of --geojson and --overpass")
    reply: Callable[[str], Answer]
    if geojson:
        reply = partial(open_osm(db).answer, area=area, location=location, limit=None)
    elif overpass:
        reply = partial(open_osm(db).as_overpass, area=area, location=location)
    elif area or location:
        reply = partial(open_osm(db).reply, area=area, location=location)
    else:
        reply = open_database(db).reply
    answers = _reported(reply, TextFile(input_file, encoding), db)
    options.print_lines(_as_geojson(answer) if geojson else answer.text for answer in answers)


def _reported(reply: Callable[[str], "Answer"], parses: TextFile, db: str) -> Iterator["Answer"]:
    for number, parse in enumerate(parses, 1):
        answer = reply(parse)
        if answer.problem_kind == "damaged":
            raise InputError(f"{db}: {answer.problem}")
        if answer.problem and parse.strip():
            log.warning("%s, line %d: %s", parses.name, number, answer.problem)
        for note in answer.notes:
            log.info("%s, line %d: %s", parses.name, number, note)
        yield answer


def _as_geojson(answer: "Answer") -> str:
    return options.to_json(answer.geojson | {"answer": answer.text, "total": answer.total, "problem": answer.problem})
