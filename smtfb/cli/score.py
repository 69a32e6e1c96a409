"""`smtfb score`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from smtfb.cli import options

if TYPE_CHECKING:
    from smtfb.metrics.scoring import Score


@click.command()
@click.argument("outputs", metavar="OUTPUT [OUTPUT2]...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--metric",
    type=click.Choice(["bleu", "chrf", "ter", "exact", "answer-f1"]),
    default="bleu",
    help="What to measure.",
)
@click.option(
    "--reference",
    "references",
    type=options.FILE,
    multiple=True,
    required=True,
    help="The references, line by line; may be repeated.",
)
@click.option("--tokenized", is_flag=True, help="Split on white space and change nothing.")
@click.option("--lowercase", is_flag=True, help="Ignore case.")
@click.option("--resamples", type=options.COUNT, default=1000, help="Bootstrap samples for the 95% interval.")
@click.option("--trials", type=options.COUNT, default=10_000, help="Trials of approximate randomisation.")
@options.seed
@options.encoding
@options.as_json
@options.quiet
def score(outputs: Sequence[str], references: Sequence[str], encoding: str, as_json: bool, **settings: Any) -> None:
    """Score outputs against references.

    Each further output is tested against the first. The file - is standard input.
    """
    from smtfb.metrics import scoring
    from smtfb.text.lines import TextFile

    scores = scoring.score(
        [TextFile(path, encoding) for path in outputs], [TextFile(path, encoding) for path in references], **settings
    )
    summary = {}
    if len(scores) > 1:
        summary["mean"], summary["standard_deviation"] = scoring.mean_and_spread(scores)
    if as_json:
        options.print_lines([options.to_json([_as_object(each) | summary for each in scores])])
    else:
        options.print_lines(_report(scores, summary))


def _as_object(result: "Score") -> dict[str, Any]:
    fields = asdict(result)
    details = fields.pop("details")
    return {**fields, **details}


def _report(scores: Sequence["Score"], summary: dict[str, float]) -> Iterator[str]:
    width = max(len(each.output) for each in scores)
    for each in scores:
        fields = [f"{each.metric} {each.score:.2f}", f"95% interval {each.low:.2f} to {each.high:.2f}"]
        fields += [f"{name.replace('_', ' ')} {value:.2f}" for name, value in each.details.items()]
        if each.p_value is not None:
            fields.append(f"p = {each.p_value:.4f}")
        yield "  ".join([each.output.ljust(width), *fields])
    if len(scores) > 2:  # Two outputs are a comparison, whose mean says nothing.
        yield "mean {mean:.2f}  standard deviation {standard_deviation:.2f}".format(**summary)
    yield scores[0].signature
