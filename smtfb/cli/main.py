"""The `smtfb` command. A command's module imports the library inside its function, so that `--help` is instant."""

import logging
import os
import sys

import click

from smtfb.cli.database import database, execute
from smtfb.cli.demo import demo
from smtfb.cli.estimate import estimate
from smtfb.cli.generate import generate
from smtfb.cli.learn import learn
from smtfb.cli.log import log as log_commands
from smtfb.cli.parser import ask, parse, parser
from smtfb.cli.score import score
from smtfb.cli.serve import serve
from smtfb.cli.steps import align, lm
from smtfb.cli.train import extract, train
from smtfb.cli.translate import decode, translate
from smtfb.cli.tune import adapt, tune
from smtfb.errors import InputError
from smtfb.progress import log


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110})
@click.version_option(package_name="smtfb")
def smtfb() -> None:
    """Hierarchical phrase-based translation that learns from feedback. Start with `smtfb demo`."""


for command in (
    adapt,
    align,
    ask,
    database,
    decode,
    demo,
    estimate,
    execute,
    extract,
    learn,
    lm,
    log_commands,
    parse,
    parser,
    score,
    serve,
    train,
    translate,
    tune,
):
    smtfb.add_command(command)
parser.add_command(generate)


def main() -> None:
    # Threads run across sentences; a BLAS pool would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        smtfb()
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
