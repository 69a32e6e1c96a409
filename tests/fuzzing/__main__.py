"""Fuzzes the readers for longer than the tests do: `PYTHONPATH=tests python -m fuzzing --cases 5000 [TARGET]...`."""

import faulthandler
import logging
import tempfile
from pathlib import Path

import click

from fuzzing import accepts
from fuzzing.targets import Targets

PATIENCE = 120
"""Seconds after which a case counts as a hang."""


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(Targets.NAMES))
@click.option("--cases", default=1000, help="For each target.")
@click.option("--first", default=0, help="The number of the first case. A number always gives the same case.")
def main(names, cases, first):
    """Stops at the first fault, whose number is the last one shown, and leaves its input in the folder `case`."""
    faulthandler.enable()
    logging.disable()
    targets = Targets(Path(tempfile.mkdtemp(prefix="smtfb-fuzzing-")))
    click.echo(f"working in {targets.folder}")
    for name in names or Targets.NAMES:
        accepted = 0
        for number in range(first, first + cases):
            click.echo(f"\r{name} {number}", nl=False)
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            accepted += accepts(targets, name, number)
        click.echo(f"\r{name}: {accepted:,} accepted, {cases - accepted:,} refused")


main()
