"""`smtfb.tune`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from smtfb.errors import InputError
from smtfb.learning.feedback import Feedback
from smtfb.learning.history import History
from smtfb.learning.loop import Observer
from smtfb.learning.settings import FEEDBACK_TIMEOUT, TuneSettings
from smtfb.learning.tuning import ExampleSet, Tuning, with_features
from smtfb.neural import settings as neural
from smtfb.pipeline.adapt import adapt_in_folds, as_translator
from smtfb.pipeline.feedback import FeedbackOptions, Judge, ParseFeedback
from smtfb.pipeline.inputs import Gold, Texts, each_text, examples_digest, paths_among, read_examples, search_options
from smtfb.pipeline.load import ModelOrPath, opened, opened_like, refuse_combined
from smtfb.semantic.database import Database
from smtfb.storage.outputs import whole_output
from smtfb.text.lines import StrPath, Text
from smtfb.training.chart_model import ChartModel
from smtfb.training.folder import copy_model
from smtfb.training.model import Model

if TYPE_CHECKING:
    from smtfb.neural.parser import NeuralParser


def tune(
    model: ModelOrPath,
    *,
    algo: str,
    source: Text,
    output: StrPath,
    reference: Texts | None = None,
    feedback: Judge | None = None,
    feedback_command: str | None = None,
    feedback_timeout: float = FEEDBACK_TIMEOUT,
    parser: ModelOrPath | Sequence[ModelOrPath] | None = None,
    answers: Text | None = None,
    database: Database | StrPath | None = None,
    parses: Text | None = None,
    dev_source: Text | None = None,
    dev_reference: Texts | None = None,
    dev_answers: Text | None = None,
    dev_parses: Text | None = None,
    on_epoch: Observer | None = None,
    force: bool = False,
    jobs: int | None = None,
    **settings: Any,
) -> Model[Any]:
    """Tune a model's weights, write the result to the new folder `output`, and open it.

    Feedback comes from `answers` and a `database`, or from `parses` (through a `parser`, if the model is a
    translator); from `feedback(source, output)`, which returns a reward from 0 to 1, or None for no verdict; or from a
    `feedback_command`. `settings` are the fields of `TuneSettings`. The same call resumes a run that was interrupted.
    """
    model = opened(model)
    chosen = _settings_for(model, algo, settings)
    references, dev_references = each_text(reference), each_text(dev_reference)
    parsers = [parser] if isinstance(parser, str | os.PathLike | Model) else list(parser or ())
    given = answers is not None, parses is not None
    judge, judge_key = FeedbackOptions(feedback, feedback_command, feedback_timeout, parsers, database, *given).open(
        model
    )
    _check_dev(dev_source, bool(dev_references), given, (dev_answers is not None, dev_parses is not None), bool(judge))
    data = read_examples(model, source, references, _gold(answers, parses, judge))
    dev = None
    if dev_source is not None:
        dev = read_examples(model, dev_source, dev_references, _gold(dev_answers, dev_parses, judge))
    if parses is not None and not parsers and not references:
        data = _with_gold_as_reference(data)
    _check_needs(model, chosen, bool(references) or (parses is not None and not parsers), bool(judge))
    run = {**describe_run(model, chosen, data, dev), **judge_key}
    texts = source, *references, answers, parses, dev_source, *dev_references, dev_answers, dev_parses
    with (
        whole_output(output, force=force, inputs=paths_among(model, *parsers, database, *texts), key=run) as work,
        judge.in_use(work.checkpoints) if judge else nullcontext(),
    ):
        if isinstance(model, ChartModel):
            tuned, stand_ins = with_features(model, chosen), None
            if chosen.adapt:
                hopes = None if references else Tuning(tuned, chosen, judge, jobs).hopes(data)
                tuned, stand_ins = adapt_in_folds(as_translator(tuned), data.examples, hopes, work.checkpoints, jobs)
            tuning = Tuning(tuned, chosen, judge, jobs, stand_ins)
            write_tuned(tuned, *tuning.run(data, dev, work.checkpoints, on_epoch=on_epoch), run, work.result)
        else:
            from smtfb.neural.hardware import learning
            from smtfb.neural.policy import NeuralTuning

            network = cast("NeuralParser", model)
            with learning(jobs):
                learnt = NeuralTuning(network, chosen, judge).run(data, dev, work.checkpoints, on_epoch=on_epoch)
            network.write_learnt(*learnt, _public(run), work.result)
    return opened_like(model, output)


def _settings_for(model: Model[Any], algo: str, given: Mapping[str, Any]) -> TuneSettings:
    refuse_combined(model)
    if isinstance(model, ChartModel):
        return TuneSettings(algo, **given)
    chosen = TuneSettings(algo, **{**neural.TUNING, **given})
    if chosen.algorithm.batch:
        raise InputError(f"--algo {algo} is for linear weights; tune a neural parser with ramp+t, or with mrt")
    for name in neural.LOG_LINEAR_ONLY:
        if getattr(chosen, name) != getattr(TuneSettings, name):
            raise InputError(f"--{name.replace('_', '-')} does not apply to a neural parser; leave it out")
    return chosen


def describe_run(model: Model[Any], settings: TuneSettings, data: ExampleSet, dev: ExampleSet | None) -> dict[str, Any]:
    """All that the result of tuning depends on, but for the feedback."""
    options = search_options(model)
    examples = {"examples": examples_digest(data.examples), "dev examples": dev and examples_digest(dev.examples)}
    return {**asdict(settings), **options, **examples, "model": model.digest}


def write_tuned(
    model: Model[Any], weights: Mapping[str, float], history: History, run: Mapping[str, Any], folder: Path
) -> None:
    copy_model(model.folder, folder, weights, _public(run))
    history.save(folder)


def _public(run: Mapping[str, Any]) -> dict[str, Any]:
    """A command line may hold paths and secrets, and a model is made to be handed on."""
    return {name: value for name, value in run.items() if name != "feedback"}


def _gold(answers: Text | None, parses: Text | None, judge: Feedback | None) -> Gold | None:
    if parses is not None and isinstance(judge, ParseFeedback):
        return Gold(parses, "parses", judge.tokens_of)
    return None if answers is None else Gold(answers, "answers", str)


def _with_gold_as_reference(data: ExampleSet) -> ExampleSet:
    """A parser's gold parses are its references."""
    return replace(data, examples=[replace(e, references=(e.gold,)) for e in data.examples if e.gold])


def _check_needs(model: Model[Any], settings: TuneSettings, references: bool, feedback: bool) -> None:
    if settings.algorithm.references and not references:
        raise InputError(f"--algo {settings.algo} needs --reference" + ("; ramp learns without" if feedback else ""))
    if settings.algorithm.feedback and not feedback:
        raise InputError(
            f"--algo {settings.algo} needs feedback: give --answers and --database, or --parses "
            "(each with --parser, for a translator), or --feedback-command"
        )
    if settings.adapt:
        as_translator(model)


def _check_dev(
    source: Text | None, references: bool, gold: tuple[bool, bool], dev_gold: tuple[bool, bool], feedback: bool
) -> None:
    if source is None:
        if references or any(dev_gold):
            raise InputError("--dev-reference, --dev-answers and --dev-parses need --dev-source")
        return
    for kind, given, dev_given in zip(("answers", "parses"), gold, dev_gold, strict=True):
        if given != dev_given:
            raise InputError(f"with --dev-source, give both --{kind} and --dev-{kind}, or neither")
    if not feedback and not references:
        raise InputError("--dev-source needs --dev-reference, since the metric picks the epoch")
