"""Options that several commands share, and the way results are printed."""

import json
import logging
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from smtfb.decoding.limits import DEFAULT_MAX_LENGTH, MAX_KBEST, MAX_LENGTH
from smtfb.progress import log
from smtfb.text.lines import TextFile

if TYPE_CHECKING:
    from smtfb.training.model import Model

FILE = click.Path(dir_okay=False, allow_dash=True)
COUNT = click.IntRange(min=1, max=10**9)


def _silence(_context: click.Context, _option: click.Parameter, quiet: bool) -> None:
    if quiet:
        log.setLevel(logging.WARNING)


quiet = click.option("--quiet", is_flag=True, expose_value=False, callback=_silence, help="Print no progress.")
jobs = click.option("--jobs", type=click.IntRange(1, 1024), help="Threads.  [default: the usable cores]")
cluster = click.option("--cluster", metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler.")
seed = click.option("--seed", type=click.IntRange(min=0), default=1, help="Seed of all random choices.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print results as JSON.")
encoding = click.option("--encoding", default="utf-8", help="Encoding of the text files that are read.")
force = click.option("--force", is_flag=True, help="Replace an output that smtfb wrote.")
input_file = click.option("--input", "input_file", type=FILE, default="-", help="File to read; - is standard input.")
raw = click.option("--raw", is_flag=True, help="Read and write raw text with a model trained on tokenised text.")
weights = click.option("--weights", type=FILE, help="Weights to use in place of the model's own.")
pop_limit = click.option("--pop-limit", type=COUNT, help="Effort of the search: higher is slower and more exact.")
kbest = click.option("--kbest", type=click.IntRange(1, MAX_KBEST), help="Print this many outputs, with their features.")
all_derivations = click.option("--all-derivations", is_flag=True, help="Let k-best lists repeat an output.")
max_length = click.option(
    "--max-length", type=click.IntRange(1, MAX_LENGTH), default=DEFAULT_MAX_LENGTH, help="Most words in a line."
)


def parser_options(command: Callable[..., None]) -> Callable[..., None]:
    """`model_options` without `--raw`, since a parser reads any text."""
    return weights(pop_limit(max_length(command)))


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Those that `load_model` takes."""
    return parser_options(raw(command))


def load_model(path: str, given: dict[str, Any]) -> "Model[Any]":
    """Takes the values of `model_options` out of `given`."""
    from smtfb.pipeline.load import load

    names = given.keys() & {"weights", "pop_limit", "raw", "max_length"}
    return load(path, **{name: given.pop(name) for name in names})


def print_lines(lines: Iterable[str]) -> None:
    """Results are UTF-8 whatever the locale, and flushed one by one so that a pipe works interactively."""
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def print_history(model: "Model[Any]") -> None:
    """Of the run that made it, as JSON."""
    from smtfb.training.folder import HISTORY

    print_lines((model.folder / HISTORY).read_text("utf-8").splitlines())


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def text_file(path: str | None, encoding: str) -> TextFile | None:
    return None if path is None else TextFile(path, encoding)


def text_files(paths: Iterable[str], encoding: str) -> list[TextFile]:
    return [TextFile(path, encoding) for path in paths]
