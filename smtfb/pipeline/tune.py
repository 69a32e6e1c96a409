"""`smtfb.tune`."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from smtfb.errors import InputError
from smtfb.learning.feedback import Feedback, FunctionFeedback
from smtfb.learning.settings import ALGORITHMS, TuneSettings
from smtfb.learning.tuning import ExampleSet, Tuning
from smtfb.pipeline.answers import AnswerFeedback
from smtfb.pipeline.databases import open_database
from smtfb.pipeline.inputs import Texts, each_text, examples_digest, paths_among, read_examples
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.semantic.database import Database
from smtfb.storage.outputs import Work, digest, whole_output
from smtfb.text.lines import StrPath, Text
from smtfb.training.folder import HISTORY, Manifest, copy_model
from smtfb.training.model import Model


def tune(
    model: ModelOrPath,
    *,
    algo: str,
    source: Text,
    output: StrPath,
    reference: Texts | None = None,
    feedback: Callable[[str, str], float | None] | Feedback | None = None,
    parser: ModelOrPath | None = None,
    answers: Text | None = None,
    database: Database | StrPath | None = None,
    dev_source: Text | None = None,
    dev_reference: Texts | None = None,
    dev_answers: Text | None = None,
    force: bool = False,
    jobs: int | None = None,
    **settings: Any,
) -> Model[Any]:
    """Tune a model's weights, write the result to the new folder `output`, and open it.

    Feedback comes from `answers` and a `database` (through a `parser`, if the model is a translator), or from
    `feedback(source, output)`, which returns a reward from 0 to 1, or None for no verdict. `settings` are the fields
    of `TuneSettings`. The same call resumes a run that was interrupted.
    """
    chosen, model = TuneSettings(algo, **settings), opened(model)
    references, dev_references = each_text(reference), each_text(dev_reference)
    judge, judge_key = _feedback(model, feedback, parser, answers, database)
    _check_needs(algo, bool(references), judge is not None)
    _check_dev(dev_source, bool(dev_references), dev_answers is not None, answers is not None, judge is not None)
    data = read_examples(model, source, references, answers)
    dev = None if dev_source is None else read_examples(model, dev_source, dev_references, dev_answers)
    run = {**describe_run(model, chosen, data, dev), **judge_key}
    read = paths_among(model, source, *references, parser, answers, database, dev_source, *dev_references, dev_answers)
    with whole_output(output, force=force, inputs=read, key=run) as work:
        write_tuned(model, Tuning(model, chosen, judge, jobs), data, dev, run, work)
    return type(model)(Path(output).absolute(), Manifest.load(Path(output)), replace(model.options, weights=None))


def describe_run(model: Model[Any], settings: TuneSettings, data: ExampleSet, dev: ExampleSet | None) -> dict[str, Any]:
    """All that the result of tuning depends on, but for the feedback."""
    options = {name: getattr(model.options, name) for name in ("pop_limit", "raw", "max_length")}
    examples = {"examples": examples_digest(data.examples), "dev examples": dev and examples_digest(dev.examples)}
    return {**asdict(settings), **options, **examples, "model": _model_digest(model)}


def write_tuned(
    model: Model[Any], tuning: Tuning, data: ExampleSet, dev: ExampleSet | None, run: Mapping[str, Any], work: Work
) -> None:
    weights, history = tuning.run(data, dev, work.checkpoints / "epoch.npz")
    copy_model(model.folder, work.result, weights, run)
    (work.result / HISTORY).write_text(json.dumps(asdict(history), indent=2) + "\n", "utf-8")


def _model_digest(model: Model[Any]) -> str:
    return digest([model.manifest.digest, repr(sorted(model.weights.items()))])


def _feedback(
    model: Model[Any],
    function: Callable[[str, str], float | None] | Feedback | None,
    parser: ModelOrPath | None,
    answers: Text | None,
    database: Database | StrPath | None,
) -> tuple[Feedback | None, dict[str, str | None]]:
    """The feedback, and what identifies it."""
    if answers is None and database is None and parser is None:
        if function is None or isinstance(function, Feedback):
            return function, {"feedback": function and type(function).__qualname__}
        return FunctionFeedback(function), {"feedback": getattr(function, "__qualname__", type(function).__qualname__)}
    if function is not None:
        raise InputError("give either a feedback function, or answers and a database")
    if answers is None or database is None:
        raise InputError("feedback from answers needs both --answers and --database")
    if (parser is None) != (model.manifest.kind == "parser"):
        raise InputError(
            "a translator's outputs have to be parsed before they are executed; give --parser"
            if parser is None
            else "the model is a parser itself; leave out --parser"
        )
    facts = open_database(database) if isinstance(database, str | os.PathLike) else database
    if parser is None:
        return AnswerFeedback(str, facts), {"database": facts.digest}
    reader = opened(parser, "parser")
    feedback = AnswerFeedback(lambda question: reader.decode(question).output, facts)
    return feedback, {"database": facts.digest, "parser": _model_digest(reader)}


def _check_needs(algo: str, references: bool, feedback: bool) -> None:
    needs = ALGORITHMS[algo]
    if needs.references and not references:
        raise InputError(f"--algo {algo} needs --reference" + ("; ramp learns without" if feedback else ""))
    if needs.feedback and not feedback:
        raise InputError(f"--algo {algo} needs feedback: give --answers and --database, and --parser for a translator")


def _check_dev(source: Text | None, references: bool, answers: bool, by_answers: bool, by_feedback: bool) -> None:
    if source is None:
        if references or answers:
            raise InputError("--dev-reference and --dev-answers need --dev-source")
    elif by_answers != answers:
        raise InputError("with --dev-source, give both --answers and --dev-answers, or neither")
    elif not by_feedback and not references:
        raise InputError("--dev-source needs --dev-reference, since BLEU picks the epoch")
