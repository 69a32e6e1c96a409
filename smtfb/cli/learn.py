"""`smtfb learn`."""

from typing import Any

import click

from smtfb.cli import log_options, options
from smtfb.learning.counterfactual.settings import ALGORITHMS, B2S_CHOICES, OSL_SCHEDULES, LearnSettings
from smtfb.learning.settings import FEATURE_SETS
from smtfb.text.lines import TextFile


@click.command()
@click.argument("model")
@click.option("--log", type=options.FILE, required=True, help="Rated outputs: JSON Lines, CSV or TSV.")
@click.option("--algo", type=click.Choice(ALGORITHMS), help="The objective.  [default: the best for the model and log]")
@log_options.columns
@log_options.reward_range
@click.option("--dev-source", type=options.FILE, help="Keep the epoch that does best on these sentences.")
@click.option("--dev-reference", type=options.FILE, multiple=True, help="Their references, or parses.")
@click.option(
    "--held-out", default=LearnSettings.held_out, help="Without a dev set, hold out this share to pick the best epoch."
)
@click.option("--output", required=True, metavar="MODEL2", help="The folder to write.")
@click.option("--epochs", type=int, help="Passes over the log.  [default: by the kind of model]")
@click.option("--patience", type=int, help="Stop after this many epochs without a gain.")
@click.option(
    "--validations",
    default=LearnSettings.validations,
    help="Validate this often in a pass; each part counts as an epoch.",
)
@click.option("--batch-size", type=int, help="Entries between updates.  [default: by the kind of model]")
@click.option("--learning-rate", type=float, help="The size of a step.  [default: by the kind of model]")
@click.option("--least-propensity", default=LearnSettings.least_propensity, help="Smaller propensities count as this.")
@click.option(
    "--osl",
    type=click.Choice(OSL_SCHEDULES),
    default=LearnSettings.osl,
    help="The +osl objectives: when their normaliser is renewed.",
)
@click.option("--features", type=click.Choice(FEATURE_SETS), help="Translators: which weights are learnt.")
@click.option(
    "--b2s",
    type=click.Choice(B2S_CHOICES),
    default=LearnSettings.b2s,
    help="b2s: which logged outputs serve as references.",
)
@click.option("--work-dir", metavar="DIR", help="Translators: keep the forests here, also for later runs.")
@click.option(
    "--forest-edges",
    default=LearnSettings.forest_edges,
    help="Translators: prune each stored forest to this many edges.",
)
@click.option("--refresh/--no-refresh", default=True, help="Translators: decode again when the forests go stale.")
@log_options.policy
@options.model_options
@options.seed
@options.encoding
@options.as_json
@options.force
@options.jobs
@options.cluster
@options.quiet
def learn(model: str, log: str, encoding: str, as_json: bool, **others: Any) -> None:
    """Improve MODEL from a log of rated outputs. It needs no references."""
    from smtfb.pipeline.learn import learn

    others["dev_source"] = options.text_file(others["dev_source"], encoding)
    others["dev_reference"] = options.text_files(others["dev_reference"], encoding)
    opened = options.load_model(model, others)
    learnt = learn(opened, log=TextFile(log, encoding), **others)
    if as_json:
        options.print_history(learnt)
