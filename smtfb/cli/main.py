"""The `smtfb` command. A command's module imports the library inside its function, so that `--help` is instant."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Any, NoReturn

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


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt as error:  # click would exit as after any error, and drop the note on resuming.
            _fail("Interrupted.", error, 128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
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
    # Imports make many objects and no garbage. Searching them, also at exit, takes a seventh of a short run.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        smtfb()
    except InputError as error:
        _fail(f"Error: {error}", error, 2)
    except MemoryError as error:
        _fail("Error: out of memory; use fewer --jobs, smaller inputs or settings, or a larger machine", error, 1)
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        _fail(f"Error: {reason}", error, 1)


def _fail(message: str, error: BaseException, code: int) -> NoReturn:
    click.echo("\n".join([message, *getattr(error, "__notes__", ())]), err=True)
    try:
        sys.stdout.flush()
    except OSError:  # The interpreter would try again as it exits, and print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)
