"""`smtfb parser`, `smtfb parse` and `smtfb ask`."""

from typing import Any

import click

from smtfb.cli import options
from smtfb.cli.database import area, location
from smtfb.cli.recording import Recording, recording_options
from smtfb.cli.results import print_results
from smtfb.neural.settings import NEURAL_WEIGHT, NeuralSettings
from smtfb.progress import log
from smtfb.text.lines import TextFile

language = click.option("--language", required=True, metavar="NAME|FILE.cfg", help="A built-in language or a grammar.")


def _probability(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not 0 <= value <= 1:  # Unlike `click.FloatRange`, this refuses NaN.
        raise click.BadParameter(f"{value} is not from 0 to 1")
    return value


threshold = click.option(
    "--threshold", default=0.0, callback=_probability, help="Abstain from a parse with a lower confidence."
)


@click.group()
def parser() -> None:
    """Make and examine semantic parsers."""


@parser.command("train")
@language
@click.option("--questions", type=options.FILE, required=True, help="Questions, raw or tokenised.")
@click.option("--parses", type=options.FILE, required=True, help="Their parses, line by line.")
@click.option("--question-language", default="en", help="Code of the questions' language, for stemming.")
@click.option("--names", type=options.FILE, help="Names: one a line, or a table of types and spellings.")
@click.option("--backend", type=click.Choice(["chart", "neural"]), default="chart", help="Kind of parser.")
@click.option("--epochs", type=int, help="Neural: passes over the pairs.  [default: by their number]")
@click.option("--hidden-size", type=int, help=f"Neural: units in each GRU.  [default: {NeuralSettings.hidden_size}]")
@click.option("--batch-size", type=int, help=f"Neural: pairs between updates.  [default: {NeuralSettings.batch_size}]")
@click.option(
    "--learning-rate",
    type=float,
    help=f"Neural: Adam's highest learning rate.  [default: {NeuralSettings.learning_rate}]",
)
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
    backend: str,
    output: str,
    encoding: str,
    seed: int,
    force: bool,
    jobs: int | None,
    **neural: Any,
) -> None:
    """Train a parser on questions and their parses."""
    from smtfb.pipeline.parsing import train_parser
    from smtfb.semantic.language import Language

    given = {name: value for name, value in neural.items() if value is not None}
    if given and backend != "neural":
        raise click.UsageError(f"--{min(given).replace('_', '-')} is for a neural parser; add --backend neural")
    train_parser(
        language=Language.load(language, encoding),
        questions=TextFile(questions, encoding),
        parses=TextFile(parses, encoding),
        output=output,
        question_language=question_language,
        names=options.text_file(names, encoding),
        backend=backend,
        settings=NeuralSettings(**given) if given else None,
        seed=seed,
        force=force,
        jobs=jobs,
    )


@parser.command()
@click.argument("chart", metavar="CHART_PARSER")
@click.argument("neural", metavar="NEURAL_PARSER")
@click.option(
    "--weight", type=float, help=f"The weight of the neural score; the chart parser's is 1.  [default: {NEURAL_WEIGHT}]"
)
@click.option("--dev-questions", type=options.FILE, help="Fit the weight to these, which neither parser has seen.")
@click.option("--dev-parses", type=options.FILE, help="Their parses.")
@click.option("--output", required=True, metavar="PARSER", help="The model folder to write.")
@options.encoding
@options.force
@options.quiet
def combine(chart: str, neural: str, encoding: str, **others: Any) -> None:
    """Combine a chart parser and a neural parser.

    The neural parser helps to rank the chart parser's best parses.
    """
    from smtfb.pipeline.combine import combine_parsers

    for name in ("dev_questions", "dev_parses"):
        others[name] = options.text_file(others[name], encoding)
    combine_parsers(chart, neural, **others)


@parser.command()
@click.argument("outputs", metavar="OUTPUT", type=options.FILE)
@language
@click.option("--reference", type=options.FILE, required=True, help="The right parses, line by line.")
@options.encoding
@options.as_json
@options.quiet
def errors(outputs: str, language: str, reference: str, encoding: str, as_json: bool) -> None:
    """Count the kinds of error among the parses in OUTPUT. The file - is standard input."""
    from smtfb.pipeline.parsing import analyse_errors
    from smtfb.semantic.language import Language

    grammar = Language.load(language, encoding)
    found = analyse_errors(TextFile(outputs, encoding), reference=TextFile(reference, encoding), language=grammar)
    options.print_lines([options.to_json(found._asdict())] if as_json else found.report())


@click.command()
@click.argument("model", metavar="PARSER")
@options.input_file
@threshold
@click.option("--confidence", is_flag=True, help="Follow each parse with a tab and the probability that it is right.")
@options.kbest
@options.all_derivations
@recording_options
@options.parser_options
@options.encoding
@options.as_json
@options.jobs
@options.quiet
def parse(
    model: str,
    input_file: str,
    threshold: float,
    confidence: bool,
    kbest: int | None,
    all_derivations: bool,
    recording: Recording,
    encoding: str,
    as_json: bool,
    jobs: int | None,
    **others: Any,
) -> None:
    """Parse each question with PARSER. One without a parse gives an empty line."""
    from smtfb.pipeline.load import opened
    from smtfb.semantic.any_parser import confident, with_confidence

    if confidence and (kbest or as_json):
        raise click.UsageError("--json gives each parse's confidence, also with --kbest; leave out --confidence")
    recording.refuse_sampling_with(kbest=kbest, threshold=threshold)
    loaded = opened(options.load_model(model, others), "parser")
    text = TextFile(input_file, encoding)
    k, distinct = kbest or 1, not all_derivations
    results = (
        recording.results(loaded, text, lambda q: confident(loaded.decode(q, k, distinct=distinct), threshold), jobs)
        if recording
        else enumerate(confident(result, threshold) for result in loaded.stream(text, k, distinct=distinct, jobs=jobs))
    )
    shown = ((key, with_confidence(result) if confidence else result) for key, result in results)
    print_results(shown, text.name, bool(kbest), as_json)


@click.command()
@click.argument("question")
@click.option("--parser", "model", required=True, metavar="PARSER", help="The parser.")
@click.option("--database", required=True, metavar="DB", help="The database that answers.")
@click.option("--translator", metavar="MODEL", help="Translates the question into the parser's language first.")
@threshold
@area
@location
@options.as_json
@options.quiet
def ask(
    question: str,
    model: str,
    database: str,
    translator: str | None,
    threshold: float,
    area: str | None,
    location: tuple[float, float] | None,
    as_json: bool,
) -> None:
    """Answer QUESTION from a database. The translation and the parse go to standard error."""
    from smtfb.pipeline.ask import ask as answered

    reply = answered(
        question,
        parser=model,
        database=database,
        translator=translator,
        threshold=threshold,
        area=area,
        location=location,
    )
    if translator:
        log.info("translation: %s", reply.question)
    log.info("parse: %s (confidence %.2f)", reply.parse or "none", reply.confidence)
    if reply.remark:
        log.warning("%s", reply.remark)
    options.print_lines([options.to_json(reply._asdict()) if as_json else reply.answer])
