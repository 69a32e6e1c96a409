"""`smtfb parser`, `smtfb parse` and `smtfb ask`."""

import click

from smtfb.cli import options
from smtfb.cli.results import print_outputs
from smtfb.progress import log
from smtfb.text.lines import TextFile


@click.group()
def parser() -> None:
    """Make and examine semantic parsers."""


@parser.command("train")
@click.option("--language", required=True, metavar="NAME|FILE.cfg", help="nlmaps, geoquery, or a grammar file.")
@click.option("--questions", type=options.FILE, required=True, help="Questions, raw or tokenised.")
@click.option("--parses", type=options.FILE, required=True, help="Their parses, line by line.")
@click.option("--question-language", default="en", help="Code of the questions' language, for stemming.")
@click.option("--names", type=options.FILE, help="Names: one a line, or a table of types and spellings.")
@click.option("--backend", type=click.Choice(["chart"]), default="chart", expose_value=False, help="Kind of parser.")
@click.option("--output", required=True, metavar="PARSER", help="The model folder to write.")
@options.encoding
@options.seed
@options.force
@options.jobs
@options.quiet
def train(
    language: str,
    questions: str,
    parses: str,
    question_language: str,
    names: str | None,
    output: str,
    encoding: str,
    seed: int,
    force: bool,
    jobs: int | None,
) -> None:
    """Train a parser on questions and their parses."""
    from smtfb.pipeline.parsing import train_parser

    train_parser(
        language=language,
        questions=TextFile(questions, encoding),
        parses=TextFile(parses, encoding),
        output=output,
        question_language=question_language,
        names=options.text_file(names, encoding),
        seed=seed,
        force=force,
        jobs=jobs,
    )


@click.command()
@click.argument("model", metavar="PARSER")
@options.input_file
@options.kbest
@options.all_derivations
@options.weights
@options.pop_limit
@options.max_length
@options.encoding
@options.as_json
@options.jobs
@options.quiet
def parse(
    model: str,
    input_file: str,
    kbest: int | None,
    all_derivations: bool,
    weights: str | None,
    pop_limit: int | None,
    max_length: int,
    encoding: str,
    as_json: bool,
    jobs: int | None,
) -> None:
    """Parse each question with PARSER. One without a parse gives an empty line."""
    from smtfb.pipeline.load import load, opened

    loaded = opened(load(model, weights=weights, pop_limit=pop_limit, max_length=max_length), "parser")
    print_outputs(loaded, TextFile(input_file, encoding), kbest, all_derivations, as_json, jobs)


@click.command()
@click.argument("question")
@click.option("--parser", "model", required=True, metavar="PARSER", help="The parser.")
@click.option("--database", required=True, metavar="DB", help="The database that answers.")
@click.option("--translator", metavar="MODEL", help="Translates the question into the parser's language first.")
@options.as_json
@options.quiet
def ask(question: str, model: str, database: str, translator: str | None, as_json: bool) -> None:
    """Answer QUESTION from a database. The translation and the parse go to standard error."""
    from smtfb.pipeline.parsing import ask as answered

    reply = answered(question, parser=model, database=database, translator=translator)
    if translator:
        log.info("translation: %s", reply.question)
    log.info("parse: %s", reply.parse or "none")
    options.print_lines([options.to_json(reply._asdict()) if as_json else reply.answer])
