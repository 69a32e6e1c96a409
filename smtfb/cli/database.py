"""`smtfb database import` and `smtfb execute`."""

import click

from smtfb.cli import options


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
    """Import FILE: facts in the format of GeoQuery's geobase.pl."""
    from smtfb.pipeline.databases import import_database

    import_database(file, output, force=force, encoding=encoding, original_faults=original_faults)


@click.command()
@click.argument("db")
@options.input_file
@options.encoding
@options.quiet
def execute(db: str, input_file: str, encoding: str) -> None:
    """Answer one parse a line from the database DB. A parse that fails gives an empty line."""
    from smtfb.pipeline.databases import open_database
    from smtfb.text.lines import TextFile

    options.print_lines(map(open_database(db).execute, TextFile(input_file, encoding)))
