"""The options that say how to read a log and what a policy is, for every command that needs them."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from smtfb.decoding.limits import MAX_KBEST

Command = TypeVar("Command", bound=Callable[..., Any])

_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"


def _columns(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    # A comma separates only before NAME=, so a column's own name may hold one.
    pairs = [pair.partition("=") for text in given for pair in re.split(r",(?=\s*\w+\s*=)", text)]
    if not all(name.strip() and column.strip() for name, _, column in pairs):
        raise click.BadParameter("write it as source=Text,reward=Stars")
    return {name.strip(): column.strip() for name, _, column in pairs} or None


def _range(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(rf"{_NUMBER}(?:[,:\s-]|\.\.){_NUMBER}", text)):
        raise click.BadParameter("give the worst and the best rating, such as 1,5")
    return float(match[1]), float(match[2])


columns = click.option(
    "--columns",
    multiple=True,
    callback=_columns,
    metavar="FIELD=NAME,...",
    help="The file's names for the fields, such as source=Text,reward=Stars.",
)
reward_range = click.option(
    "--reward-range",
    callback=_range,
    metavar="WORST,BEST",
    help="The scale of the ratings, such as 1,5.  [default: 0,1]",
)
_POLICY = (
    click.option(
        "--policy-over",
        type=click.Choice(["strings", "derivations", "forest"]),
        help="What outputs are sampled from.  [default: the model's, or strings]",
    ),
    click.option(
        "--policy-size",
        type=click.IntRange(1, MAX_KBEST),
        help="How many of those.  [default: the model's, or 50 strings, 1000 derivations, 2000 edges]",
    ),
    click.option(
        "--alpha",
        type=click.FloatRange(0, min_open=True),
        help="Multiplies the scores in sampling: higher explores less.  [default: the model's]",
    ),
)


def policy(command: Command) -> Command:
    """Adds `policy_over`, `policy_size` and `alpha`."""
    for option in reversed(_POLICY):
        command = option(command)
    return command
