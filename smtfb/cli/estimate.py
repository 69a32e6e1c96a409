"""`smtfb estimate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from smtfb.cli import log_options, options
from smtfb.learning.counterfactual.settings import RESAMPLES, VALUED_POLICIES
from smtfb.text.lines import TextFile

if TYPE_CHECKING:
    from smtfb.pipeline.estimate import Estimate


@click.command()
@click.argument("model")
@click.option("--log", type=options.FILE, required=True, help="Rated outputs with their propensities.")
@click.option("--policy", type=click.Choice(VALUED_POLICIES), default="sampling", help="How MODEL would be served.")
@log_options.columns
@log_options.reward_range
@click.option("--clip", type=float, help="Limit importance weights to this, for less variance and some bias.")
@click.option("--resamples", default=RESAMPLES, help="Bootstrap samples for the 95% intervals.")
@click.option("--work-dir", metavar="DIR", help="For temporary files.  [default: the system's temporary folder]")
@log_options.policy
@options.model_options
@options.seed
@options.encoding
@options.as_json
@options.jobs
@options.quiet
def estimate(model: str, log: str, encoding: str, as_json: bool, **others: Any) -> None:
    """Estimate from a log how MODEL would be rated.

    The log must be of sampled outputs, such as `translate --sample --log` writes, and new to MODEL.
    """
    from smtfb.pipeline.estimate import estimate

    opened = options.load_model(model, others)
    found = estimate(opened, log=TextFile(log, encoding), **others)
    options.print_lines([options.to_json(found.as_object())] if as_json else _report(found))


def _report(found: "Estimate") -> Iterator[str]:
    if found.definition:
        yield f"Policy: sampling from {found.definition}. `--policy best` values its best outputs."
    else:
        yield "Policy: the best output. `--policy sampling` values its samples."
    yield from map(str, found.systems)
    yield ""
    yield "               reward  95% interval"
    for name, (value, low, high) in {"the log's mean": found.log_mean, **found.estimates}.items():
        yield f"{name:14} {value:.4f}  {low:.4f} to {high:.4f}" + "  (preferred)" * (name == found.preferred)
    yield ""
    yield f"Effective sample size: {found.effective_sample_size:,.0f} of {found.entries:,} entries"
    clipping = f"{found.clipped_share:.1%} clipped at {found.clip:g}" if found.clip else "none clipped"
    yield f"Weights: mean {found.mean_weight:.3g}, largest {found.largest_weight:.3g}, {clipping}"
    yield (
        f"Logged outputs: the policy never gives {found.outside_share:.1%}; "
        f"the model cannot produce {found.unreachable_share:.1%}"
    )
    yield ""
    if found.doubts() or not found.gain:
        yield f"This log cannot support a conclusion: {'; and '.join(found.doubts())}."
    elif found.gain.low <= 0 <= found.gain.high:
        yield "This log cannot tell the policy from the one that wrote it (gain {:+.4f}, {:+.4f} to {:+.4f}).".format(
            *found.gain
        )
    else:
        verdict = "more" if found.gain.low > 0 else "less"
        yield "The policy would earn {} than the log's mean: {:+.4f} ({:+.4f} to {:+.4f}).".format(verdict, *found.gain)
