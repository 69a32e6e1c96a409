"""`smtfb train` and `smtfb extract`."""

from typing import Any

import click

from smtfb.cli import options
from smtfb.cli.steps import symmetrization
from smtfb.learning.settings import FEATURE_SETS
from smtfb.text.lines import TextFile
from smtfb.training import limits
from smtfb.training.rule_settings import LOOSE, RuleSettings

_DEFAULT = RuleSettings()
_LOOSE_HELP = "Let phrases start or end with unaligned words."


@click.command()
@click.option("--source", type=options.FILE, multiple=True, required=True, help="Source sentences; may be repeated.")
@click.option(
    "--target", type=options.FILE, multiple=True, required=True, help="Their translations; one file for each --source."
)
@click.option("--dev-source", type=options.FILE, help="Tune the weights on these, by MIRA.")
@click.option("--dev-target", type=options.FILE, multiple=True, help="Their references; may be repeated.")
@click.option("--output", required=True, metavar="MODEL", help="The folder to write.")
@click.option("--tokenized", is_flag=True, help="Split on white space and change nothing.")
@click.option("--source-language", metavar="CODE", help="Such as de; it picks the tokeniser's rules.")
@click.option("--target-language", metavar="CODE", help="Such as en.")
@click.option("--alignment", type=options.FILE, help="Word links as i-j lines, in place of smtfb's own.")
@symmetrization
@click.option("--lm", type=options.FILE, multiple=True, help="An ARPA file or KenLM binary; may be repeated.")
@click.option(
    "--order", type=int, help="The n-gram order of the target side's language model.  [default: 4; with --lm, none]"
)
@click.option("--loose", is_flag=True, help=_LOOSE_HELP)
@click.option("--max-span", default=_DEFAULT.max_span, help="Most words that a rule covers.")
@click.option("--max-symbols", default=_DEFAULT.max_symbols, help="Most words and gaps on a rule's source side.")
@click.option("--max-gaps", default=_DEFAULT.max_gaps, help="Most gaps in a rule.")
@click.option("--sample-size", default=_DEFAULT.sample_size, help="Occurrences counted for a pattern; 0 for all.")
@click.option(
    "--max-length",
    type=click.IntRange(1, limits.MAX_LENGTH),
    default=limits.DEFAULT_MAX_LENGTH,
    help="A pair with more words on a side is skipped.",
)
@click.option("--features", type=click.Choice(FEATURE_SETS), default="dense", help="Which weights are tuned.")
@options.seed
@options.encoding
@options.force
@options.jobs
@options.quiet
def train(
    source: tuple[str, ...],
    target: tuple[str, ...],
    dev_source: str | None,
    dev_target: tuple[str, ...],
    alignment: str | None,
    loose: bool,
    max_span: int,
    max_symbols: int,
    max_gaps: int,
    sample_size: int,
    encoding: str,
    **others: Any,
) -> None:
    """Train a translator on parallel text."""
    from smtfb.pipeline.train import train

    train(
        options.text_files(source, encoding),
        options.text_files(target, encoding),
        dev_source=options.text_file(dev_source, encoding),
        dev_target=options.text_files(dev_target, encoding),
        alignment=options.text_file(alignment, encoding),
        rules=RuleSettings(max_span, max_symbols, max_gaps, LOOSE if loose else 0, sample_size),
        **others,
    )


@click.command()
@click.argument("model")
@options.input_file
@click.option("--output", required=True, metavar="DIR", help="The folder to write.")
@click.option("--loose/--tight", default=None, help=f"{_LOOSE_HELP}  [default: the model's]")
@click.option("--sample-size", type=int, help="Occurrences counted for a pattern; 0 for all.  [default: the model's]")
@click.option("--leave-one-out", is_flag=True, help="A line of the training text does not see its own pair.")
@click.option("--compress/--no-compress", default=True, help="Write the grammars as .gz files.")
@options.raw
@options.max_length
@options.encoding
@options.force
@options.jobs
@options.quiet
def extract(model: str, input_file: str, raw: bool, max_length: int, encoding: str, **others: Any) -> None:
    """Write the grammar of each line in cdec's format.

    Prints the lines as the <seg> input that cdec and `smtfb decode` take, which is also kept as DIR/input.sgm.
    """
    from smtfb.pipeline.extract import extract
    from smtfb.pipeline.load import load_rules

    opened = load_rules(model, raw=raw, max_length=max_length)
    options.print_lines(extract(opened, TextFile(input_file, encoding), **others))
