"""`smtfb parser generate`."""

import shlex

import click

from smtfb.cli import options
from smtfb.progress import log


@click.command()
@click.argument("extract", metavar="EXTRACT|DB", type=click.Path(dir_okay=False))
@click.option("--output", required=True, metavar="DIR", help="The folder to write.")
@click.option("--pairs", type=click.IntRange(1, 1_000_000), default=8000, help="How many to write.")
@click.option("--search-style", type=click.FloatRange(0, 1), default=0.3, help="Share of questions that are keywords.")
@click.option("--phrases", type=options.FILE, multiple=True, help="More words for tags: smtfb's table or Nominatim's.")
@options.encoding
@options.seed
@options.force
@options.quiet
def generate(
    extract: str,
    output: str,
    pairs: int,
    search_style: float,
    phrases: tuple[str, ...],
    encoding: str,
    seed: int,
    force: bool,
) -> None:
    """Write synthetic questions about a map, with their parses.

    The map is an OpenStreetMap extract or its database. The questions are English.
    """
    from smtfb.pipeline.generate import generate_pairs

    tables = options.text_files(phrases, encoding)
    files = generate_pairs(
        extract, output, pairs=pairs, search_style=search_style, phrases=tables, seed=seed, force=force
    )
    inputs = ["--questions", files.questions, "--parses", files.parses, "--names", files.names]
    log.info("next: smtfb parser train --language nlmaps %s --output parser", shlex.join(map(str, inputs)))
    log.info("then: smtfb ask --parser parser --database %s QUESTION", shlex.quote(str(files.database)))
