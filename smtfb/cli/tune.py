"""`smtfb tune`."""

from typing import Any

import click

from smtfb.cli import options
from smtfb.learning.settings import ALGORITHMS, FEATURE_SETS, OPTIMIZER_NAMES, TuneSettings


@click.command()
@click.argument("model")
@click.option("--algo", type=click.Choice(tuple(ALGORITHMS)), required=True, help="The objective.")
@click.option("--source", type=options.FILE, required=True, help="The sentences to tune on.")
@click.option("--reference", type=options.FILE, multiple=True, help="Their references; may be repeated.")
@click.option("--parser", metavar="PARSER", help="Parses the translations.")
@click.option("--answers", type=options.FILE, help="The right answer for each source.")
@click.option("--database", metavar="DB", help="What the parses are executed against.")
@click.option("--dev-source", type=options.FILE, help="The sentences that pick the epoch.")
@click.option("--dev-reference", type=options.FILE, multiple=True, help="Their references.")
@click.option("--dev-answers", type=options.FILE, help="Their answers.")
@click.option(
    "--held-out", default=TuneSettings.held_out, help="The share that picks the epoch if there is no dev set."
)
@click.option("--output", required=True, metavar="MODEL2", help="The folder to write.")
@click.option("--features", type=click.Choice(FEATURE_SETS), help="[default: sparse; for mira, the model's]")
@click.option("--epochs", default=TuneSettings.epochs, help="Passes over the sentences.")
@click.option("--patience", type=int, help="Stop after this many epochs without a gain.")
@click.option("--kbest", default=TuneSettings.kbest, help="Distinct candidates for each sentence.")
@click.option("--batch-size", default=TuneSettings.batch_size, help="Sentences between updates; not for mira.")
@click.option("--optimizer", type=click.Choice(OPTIMIZER_NAMES), default=TuneSettings.optimizer, help="Not for mira.")
@click.option("--learning-rate", type=float, help="[default: the optimiser's]")
@click.option("--average/--no-average", default=TuneSettings.average, help="Keep the mean of the weights.")
@click.option("--leave-one-out/--no-leave-one-out", default=True, help="Hide a training sentence's own pair.")
@options.weights
@options.pop_limit
@options.raw
@options.max_length
@options.seed
@options.encoding
@options.as_json
@options.force
@options.jobs
@options.quiet
def tune(
    model: str,
    weights: str | None,
    pop_limit: int | None,
    raw: bool,
    max_length: int,
    encoding: str,
    as_json: bool,
    **others: Any,
) -> None:
    """Tune the weights of MODEL on references, on answers, or on both."""
    from smtfb.pipeline.load import load
    from smtfb.pipeline.tune import tune
    from smtfb.training.folder import HISTORY

    for name in ("source", "answers", "dev_source", "dev_answers"):
        others[name] = options.text_file(others[name], encoding)
    for name in ("reference", "dev_reference"):
        others[name] = options.text_files(others[name], encoding)
    tuned = tune(load(model, weights=weights, pop_limit=pop_limit, raw=raw, max_length=max_length), **others)
    if as_json:
        options.print_lines((tuned.folder / HISTORY).read_text("utf-8").splitlines())
