"""Options that several commands share, and the way results are printed."""

import json
import logging
import sys
from collections.abc import Iterable

import click

from smtfb.progress import log

FILE = click.Path(dir_okay=False, allow_dash=True)
COUNT = click.IntRange(min=1, max=10**9)


def _silence(_context: click.Context, _option: click.Parameter, quiet: bool) -> None:
    if quiet:
        log.setLevel(logging.WARNING)


quiet = click.option("--quiet", is_flag=True, expose_value=False, callback=_silence, help="Print no progress.")
jobs = click.option("--jobs", type=click.IntRange(1, 1024), help="Threads.  [default: the usable cores]")
seed = click.option("--seed", type=click.IntRange(min=0), default=1, help="Seed of all random choices.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print results as JSON.")
encoding = click.option("--encoding", default="utf-8", help="Encoding of the text files that are read.")
force = click.option("--force", is_flag=True, help="Replace an output that smtfb wrote.")
input_file = click.option("--input", "input_file", type=FILE, default="-", help="File to read; - is standard input.")


def print_lines(lines: Iterable[str]) -> None:
    """Results are UTF-8 whatever the locale, and flushed one by one so that a pipe works interactively."""
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
