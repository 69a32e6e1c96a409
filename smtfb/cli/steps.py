"""`smtfb align` and `smtfb lm`."""

import click

from smtfb.cli import options
from smtfb.text.lines import TextFile
from smtfb.training import limits

symmetrization = click.option(
    "--symmetrization",
    type=click.Choice(limits.SYMMETRIZATIONS),
    default=limits.DEFAULT_SYMMETRIZATION,
    help="How the links of the two directions are joined.",
)
# Scripts may pass it to every command alike.
_tokenized = click.option(
    "--tokenized", is_flag=True, expose_value=False, help="Has no effect: text is never tokenised here."
)


@click.command()
@click.option("--source", type=options.FILE, required=True, help="Source sentences, one a line.")
@click.option("--target", type=options.FILE, required=True, help="Their translations.")
@symmetrization
@click.option(
    "--word-order",
    type=click.Choice(limits.WORD_ORDERS),
    default=limits.DEFAULT_WORD_ORDER,
    help="Use `unrelated` where order says little about links, as between questions and linearised trees.",
)
@click.option(
    "--max-length",
    type=click.IntRange(1, limits.MAX_LENGTH),
    default=limits.DEFAULT_MAX_LENGTH,
    help="A pair with more words on a side gets an empty line.",
)
@_tokenized
@options.jobs
@options.encoding
@options.quiet
def align(
    source: str, target: str, symmetrization: str, word_order: str, max_length: int, jobs: int | None, encoding: str
) -> None:
    """Align the words of tokenised parallel text.

    Prints a line for each pair, where i-j links source word i to target word j, counting from 0.
    """
    from smtfb.pipeline.steps import align_texts

    texts = TextFile(source, encoding), TextFile(target, encoding)
    links = align_texts(*texts, symmetrization=symmetrization, word_order=word_order, max_length=max_length, jobs=jobs)
    options.print_lines(links.lines())


@click.command()
@click.option("--order", type=int, default=4, help="Length of the longest n-grams, from 1 to 8.")
@options.input_file
@click.option("--output", required=True, metavar="F.arpa", help="The ARPA file to write; .gz or .xz compress it.")
@_tokenized
@options.encoding
@click.option("--force", is_flag=True, help="Replace an ARPA file.")
@options.quiet
def lm(order: int, input_file: str, output: str, encoding: str, force: bool) -> None:
    """Estimate a language model from tokenised text.

    The smoothing is modified Kneser-Ney.
    """
    from smtfb.pipeline.steps import estimate_language_model

    estimate_language_model(TextFile(input_file, encoding), output, order=order, force=force)
