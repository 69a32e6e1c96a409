"""`smtfb log`."""

from typing import Any

import click

from smtfb.cli import log_options, options
from smtfb.text.lines import TextFile

output = click.option("--output", type=options.FILE, required=True, metavar="LOG", help="The JSON Lines file to write.")


@click.group()
def log() -> None:
    """Make logs of outputs and their ratings. `translate --log` and `parse --log` record live ones."""


@log.command()
@click.argument("model")
@click.option("--source", type=options.FILE, required=True, help="Sentences or questions.")
@click.option("--reference", type=options.FILE, required=True, multiple=True, help="Their translations or parses.")
@output
@click.option(
    "--policy",
    type=click.Choice(["deterministic", "stochastic"]),
    default="deterministic",
    help="Log the best outputs, or drawn ones with their propensities.",
)
@log_options.policy
@click.option("--noise", type=click.FloatRange(0), default=0.0, help="Standard deviation of the noise in a rating.")
@click.option(
    "--scale",
    type=click.Choice(["continuous", "stars", "thumbs"]),
    default="continuous",
    help="Ratings are any number from 0 to 1, five steps, or only 0 and 1.",
)
@click.option("--statements", is_flag=True, help="Judge each statement of an NLmaps parse with Yes or No.")
@click.option("--error-rate", type=float, default=0.0, metavar="P", help="The share of these verdicts that are wrong.")
@options.model_options
@options.encoding
@options.seed
@options.force
@options.as_json
@options.jobs
@options.cluster
@options.quiet
def simulate(model: str, source: str, reference: tuple[str, ...], encoding: str, as_json: bool, **given: Any) -> None:
    """Log MODEL's outputs, rated against references.

    A translation is rated by sentence BLEU, and a parse by exact match.
    """
    from smtfb.pipeline.logs import simulate_log

    loaded = options.load_model(model, given)
    references = options.text_files(reference, encoding)
    simulated = simulate_log(loaded, source=TextFile(source, encoding), reference=references, **given)
    options.print_lines([options.to_json(simulated._asdict())] if as_json else [])


@log.command()
@click.argument("entries", metavar="LOG", type=options.FILE)
@click.option("--ratings", type=options.FILE, required=True, help="JSON Lines, CSV or TSV, with an id and a reward.")
@output
@log_options.columns
@log_options.reward_range
@click.option(
    "--repeats",
    type=click.Choice(["mean", "last", "each"]),
    default="mean",
    help="Several ratings of one id give their mean, the last, or an entry each.",
)
@options.encoding
@options.force
@options.as_json
@options.quiet
def join(entries: str, ratings: str, encoding: str, as_json: bool, **given: Any) -> None:
    """Add ratings to LOG's entries, by id. --columns, --reward-range and --encoding describe the ratings."""
    from smtfb.pipeline.logs import join_log

    joined = join_log(entries, ratings=TextFile(ratings, encoding), **given)
    options.print_lines([options.to_json(joined._asdict())] if as_json else [])
