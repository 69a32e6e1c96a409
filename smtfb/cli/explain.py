"""Prints what `--explain` shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from smtfb.cli.options import print_lines, to_json
from smtfb.errors import InputError
from smtfb.text.lines import TextFile

if TYPE_CHECKING:
    from smtfb.training.model import Model


def print_explanations(
    model: "Model[Any]", text: TextFile, kbest: int | None, all_derivations: bool, as_json: bool, jobs: int | None
) -> None:
    """A block for each output, ended by an empty line; as JSON, a line for each."""
    from smtfb.decoding.explanation import applied_rules, explanation_lines
    from smtfb.decoding.results import Hypothesis, Tally
    from smtfb.training.chart_model import ChartModel

    if not isinstance(model, ChartModel):
        raise InputError(f"--explain shows rules, which a {model.manifest.backend} parser lacks; use --kbest instead")
    tally = Tally(text.name)
    results = model.stream(text, kbest or 1, distinct=not all_derivations, jobs=jobs)
    for number, result in enumerate(tally.watch(results)):
        for found in cast("Sequence[Hypothesis]", result.hypotheses):
            if as_json:
                rules = [rule._asdict() for rule in applied_rules(found, model.weights)]
                explained = {"output": found.output, "score": found.score, "features": found.features, "rules": rules}
                print_lines([to_json({"id": number, **explained})])
            else:
                print_lines([f"{number} ||| {found.output}", *explanation_lines(found, model.weights), ""])
        if not result.hypotheses:
            empty = {"id": number, "output": "", "score": None, "features": {}, "rules": []}
            print_lines([to_json(empty)] if as_json else [f"{number} ||| ", ""])
    tally.report()
    tally.fail_if_refused()
