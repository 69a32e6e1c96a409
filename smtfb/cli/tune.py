"""`smtfb tune` and `smtfb adapt`."""

from typing import Any

import click
from click.core import ParameterSource

from smtfb.cli import options
from smtfb.learning.algorithms import ALGORITHMS
from smtfb.learning.settings import FEEDBACK_TIMEOUT, METRIC_NAMES, OPTIMIZER_NAMES, TuneSettings
from smtfb.text.lines import TextFile


@click.command()
@click.argument("model")
@click.option("--algo", required=True, help=f"One of {', '.join(ALGORITHMS)}; or a .py file with your own objective.")
@click.option("--source", type=options.FILE, required=True, help="The sentences to tune on.")
@click.option("--reference", type=options.FILE, multiple=True, help="Their references; may be repeated.")
@click.option(
    "--metric", type=click.Choice(METRIC_NAMES), default="bleu", help="How outputs are compared with references."
)
@click.option(
    "--parser",
    metavar="PARSER",
    multiple=True,
    help="Parses the translations. If repeated, the parsers take lines in turn.",
)
@click.option("--answers", type=options.FILE, help="Feedback: the right answer for each source.")
@click.option("--database", metavar="DB", help="What the parses are executed against.")
@click.option("--parses", type=options.FILE, help="Feedback: the right parse for each source.")
@click.option(
    "--feedback-command",
    metavar="COMMAND",
    help="Feedback: a program that answers each JSON line of a source and an output with a reward.",
)
@click.option("--feedback-timeout", default=FEEDBACK_TIMEOUT, help="Seconds that it may take for one reply.")
@click.option("--dev-source", type=options.FILE, help="Keep the epoch that does best on these sentences.")
@click.option("--dev-reference", type=options.FILE, multiple=True, help="Their references.")
@click.option("--dev-answers", type=options.FILE, help="Their answers.")
@click.option("--dev-parses", type=options.FILE, help="Their parses.")
@click.option(
    "--held-out", default=TuneSettings.held_out, help="Without a dev set, hold out this share to pick the best epoch."
)
@click.option("--output", required=True, metavar="MODEL2", help="The folder to write.")
@click.option(
    "--adapt", is_flag=True, help="Also learn new rules from the references, or else from outputs that succeed."
)
@click.option(
    "--features",
    metavar="LIST",
    help="dense or sparse, and custom functions, parted by commas.  [default: sparse; for mira and pro, the model's]",
)
@click.option("--epochs", default=TuneSettings.epochs, help="Passes over the sentences.")
@click.option("--patience", type=int, help="Stop after this many epochs without a gain.")
@click.option("--kbest", default=TuneSettings.kbest, help="Distinct candidates for each sentence.")
@click.option(
    "--leave-one-out/--no-leave-one-out",
    default=True,
    help="Keep a line of the training text from using its own pair's rules.",
)
@click.option("--batch-size", default=TuneSettings.batch_size, help="Online tuners: sentences between updates.")
@click.option(
    "--optimizer",
    type=click.Choice(OPTIMIZER_NAMES),
    default=TuneSettings.optimizer,
    help="Online tuners: how gradients become steps.",
)
@click.option(
    "--learning-rate",
    type=float,
    help="Online tuners: the size of a step. mira: the largest step.  [default: the optimiser's]",
)
@click.option("--average/--no-average", default=TuneSettings.average, help="Online tuners: keep the mean weights.")
@click.option(
    "--l1", default=TuneSettings.l1, help="Online tuners: shrink each weight's change by this after an epoch."
)
@click.option("--l2", default=TuneSettings.l2, help="Online tuners and pro: the pull towards the starting weights.")
@click.option("--exhaustive", is_flag=True, help="Ramp losses: ask for feedback on whole k-best lists in every epoch.")
@click.option("--margin", type=float, help="Ramp losses: a failure this far behind a success is left alone.")
@click.option("--samples", default=TuneSettings.samples, help="mrt: draws for each sentence.")
@click.option("--sharpness", default=TuneSettings.sharpness, help="mrt: how much the draws favour the best outputs.")
@click.option("--restarts", default=TuneSettings.restarts, help="mert: random starting points.")
@click.option("--directions", default=TuneSettings.directions, help="mert: random directions besides the axes.")
@options.model_options
@options.seed
@options.encoding
@options.as_json
@options.force
@options.jobs
@options.cluster
@options.quiet
def tune(model: str, encoding: str, as_json: bool, **others: Any) -> None:
    """Tune MODEL on references, on feedback, or on both.

    A neural parser has its own defaults for --epochs, --kbest, --batch-size, --margin and --samples.
    """
    from smtfb.pipeline.tune import tune

    # Settings that the user left alone take the model's own defaults.
    source_of = click.get_current_context().get_parameter_source
    others = {
        n: v for n, v in others.items() if not hasattr(TuneSettings, n) or source_of(n) != ParameterSource.DEFAULT
    }
    for name in ("source", "answers", "parses", "dev_source", "dev_answers", "dev_parses"):
        others[name] = options.text_file(others[name], encoding)
    for name in ("reference", "dev_reference"):
        others[name] = options.text_files(others[name], encoding)
    opened = options.load_model(model, others)
    tuned = tune(opened, **others)
    if as_json:
        options.print_history(tuned)


@click.command()
@click.argument("model")
@click.option("--source", type=options.FILE, required=True, help="New sentences.")
@click.option("--target", type=options.FILE, required=True, help="Their references, or post-edits.")
@click.option("--output", required=True, metavar="MODEL2", help="The folder to write.")
@options.raw
@options.encoding
@options.force
@options.jobs
@options.quiet
def adapt(model: str, source: str, target: str, raw: bool, encoding: str, **others: Any) -> None:
    """Add sentence pairs to MODEL without training it again.

    They give it new rules, and a language model of their own.
    """
    from smtfb.pipeline.adapt import adapt
    from smtfb.pipeline.load import load

    adapt(load(model, raw=raw), source=TextFile(source, encoding), target=TextFile(target, encoding), **others)
