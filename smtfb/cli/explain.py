"""Prints what `--explain` shows."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from smtfb.cli.options import print_lines, to_json
from smtfb.errors import InputError
from smtfb.text.lines import TextFile

if TYPE_CHECKING:
    from smtfb.decoding.results import Hypothesis, Result
    from smtfb.training.chart_model import ChartModel
    from smtfb.training.model import Model


def print_explanations(
    model: "Model[Any]", text: TextFile, k: int, *, distinct: bool, as_json: bool, jobs: int | None, cluster: str | None
) -> None:
    """A block for each output, ended by an empty line; as JSON, a line for each."""
    from smtfb.decoding.results import Tally
    from smtfb.training.chart_model import ChartModel

    if not isinstance(model, ChartModel):
        raise InputError(f"--explain shows rules, which a {model.manifest.backend} parser lacks; use --kbest instead")
    tally, explain = Tally(text.name), partial(_explained, model, k, distinct, as_json)
    for counts, lines in model.map(explain, enumerate(model.checked(text)), jobs, cluster):
        tally.count(counts)
        print_lines(lines)
    tally.report()
    tally.fail_if_refused()


def _explained(
    model: "ChartModel[Any]", k: int, distinct: bool, as_json: bool, numbered: tuple[int, str]
) -> tuple["Result", list[str]]:
    """Derivations stay where they were found, so their text is made there."""
    number, line = numbered
    result = model.decode(line, k, distinct=distinct)
    found = cast("list[Hypothesis]", result.hypotheses)
    return result._replace(hypotheses=()), list((_objects if as_json else _blocks)(model, number, found))


def _blocks(model: "ChartModel[Any]", number: int, found: "list[Hypothesis]") -> Iterator[str]:
    from smtfb.decoding.explanation import explanation_lines

    for hypothesis in found:
        yield from (f"{number} ||| {hypothesis.output}", *explanation_lines(hypothesis, model.weights), "")
    if not found:
        yield from (f"{number} ||| ", "")


def _objects(model: "ChartModel[Any]", number: int, found: "list[Hypothesis]") -> Iterator[str]:
    from smtfb.decoding.explanation import applied_rules

    for hypothesis in found:
        rules = [rule._asdict() for rule in applied_rules(hypothesis, model.weights)]
        described = {"output": hypothesis.output, "score": hypothesis.score, "features": hypothesis.features}
        yield to_json({"id": number, **described, "rules": rules})
    if not found:
        yield to_json({"id": number, "output": "", "score": None, "features": {}, "rules": []})
