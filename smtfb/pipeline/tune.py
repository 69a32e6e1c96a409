"""`smtfb.tune`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from smtfb.decoding.results import Scored
from smtfb.errors import InputError
from smtfb.learning.algorithms import ALGORITHMS, named_objective
from smtfb.learning.examples import ExampleSet
from smtfb.learning.feedback import Feedback
from smtfb.learning.history import History
from smtfb.learning.loop import Observer
from smtfb.learning.objective import Objective
from smtfb.learning.settings import FEATURE_SETS, FEEDBACK_TIMEOUT, TuneSettings
from smtfb.learning.tuning import Tuning, with_features
from smtfb.neural import settings as neural
from smtfb.parallel import ClusterAddress, Workers
from smtfb.pipeline.adapt import adapt_in_folds, as_translator
from smtfb.pipeline.feedback import FeedbackOptions, Judge, ParseFeedback
from smtfb.pipeline.inputs import Gold, Texts, each_text, examples_digest, paths_among, read_examples
from smtfb.pipeline.load import ModelOrPath, opened, opened_like, refuse_combined
from smtfb.semantic.database import Database
from smtfb.storage.outputs import Work, whole_output
from smtfb.text.lines import StrPath, Text
from smtfb.training.chart_model import ChartModel
from smtfb.training.folder import copy_model
from smtfb.training.model import Model
from smtfb.training.translator import Translator

if TYPE_CHECKING:
    from smtfb.neural.parser import NeuralParser


class _Files(NamedTuple):
    """Those of the tuning set, or of the dev set."""

    source: Text | None
    references: Sequence[Text]
    answers: Text | None
    parses: Text | None

    def texts(self) -> list[Text | None]:
        return [self.source, *self.references, self.answers, self.parses]

    def read(self, model: Model[Any], feedback: Feedback | None) -> ExampleSet:
        assert self.source is not None
        gold = None if self.answers is None else Gold(self.answers, "answers", str)
        if self.parses is not None and isinstance(feedback, ParseFeedback):
            gold = Gold(self.parses, "parses", feedback.tokens_of)
        return read_examples(model, self.source, self.references, gold)


class _Task(NamedTuple):
    settings: TuneSettings
    feedback: Feedback | None
    data: ExampleSet
    dev: ExampleSet | None
    on_epoch: Observer | None
    run: Mapping[str, Any]
    """Describes all this."""


def tune(
    model: ModelOrPath,
    *,
    algo: StrPath | Objective,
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
    cluster: ClusterAddress = None,
    **settings: Any,
) -> Model[Scored]:
    """Tune a model's weights, write the result to the new folder `output`, and open it.

    `algo` is an algorithm's name, an objective function, or a `.py` file that defines `objective`. Feedback comes from
    `answers` and a `database`, or from `parses` (through a `parser`, if the model is a translator); from
    `feedback(source, output)`, which returns a reward from 0 to 1, or None for no verdict; or from a
    `feedback_command`. `settings` are the fields of `TuneSettings`. The same call resumes a run that was interrupted.
    """
    model, settings["features"] = _with_custom_features(opened(model), settings.get("features"))
    chosen = _settings_for(model, algo, settings)
    files = _Files(source, each_text(reference), answers, parses)
    dev_files = _Files(dev_source, each_text(dev_reference), dev_answers, dev_parses)
    parsers = [parser] if isinstance(parser, str | os.PathLike | Model) else list(parser or ())
    golds = answers is not None, parses is not None
    options = FeedbackOptions(feedback, feedback_command, feedback_timeout, parsers, database, *golds)
    judge, judge_key = options.open(model)
    parses_are_references = parses is not None and not parsers and not files.references
    _check_dev(files, dev_files, bool(judge))
    _check_needs(model, chosen, bool(files.references) or parses_are_references, bool(judge))

    data, dev = files.read(model, judge), None if dev_source is None else dev_files.read(model, judge)
    if parses_are_references:
        data = replace(data, examples=[replace(e, references=(e.gold,)) for e in data.examples if e.gold])
    task = _Task(chosen, judge, data, dev, on_epoch, {**describe_run(model, chosen, data, dev), **judge_key})
    inputs = paths_among(model, *parsers, database, *files.texts(), *dev_files.texts())
    with (
        whole_output(output, force=force, inputs=inputs, key=task.run) as work,
        judge.in_use(work.checkpoints) if judge else nullcontext(),
        model.workers(jobs, cluster) as workers,
    ):
        if isinstance(model, ChartModel):
            _tune_weights(model, task, work, workers)
        else:
            _tune_network(cast("NeuralParser", model), task, work, jobs)
    return opened_like(model, output)


def _tune_weights(model: ChartModel[Any], task: _Task, work: Work, workers: Workers) -> None:
    model, examples, stand_ins = with_features(model, task.settings), task.data.examples, None
    if task.settings.adapt:
        hopes = None
        if not any(example.references for example in examples):
            hopes = Tuning(model, task.settings, task.feedback, workers).hopes(task.data)
        model, stand_ins = adapt_in_folds(as_translator(model), examples, hopes, work.checkpoints, workers.jobs)
    tuning = Tuning(model, task.settings, task.feedback, workers, stand_ins)
    weights, history = tuning.run(task.data, task.dev, work.checkpoints, on_epoch=task.on_epoch)
    write_tuned(model, weights, history, task.run, work.result)


def _tune_network(parser: "NeuralParser", task: _Task, work: Work, jobs: int | None) -> None:
    from smtfb.neural.hardware import learning
    from smtfb.neural.policy import NeuralTuning

    with learning(jobs):
        tuning = NeuralTuning(parser, task.settings, task.feedback)
        parameters, history = tuning.run(task.data, task.dev, work.checkpoints, on_epoch=task.on_epoch)
    parser.write_learnt(parameters, history, _public(task.run), work.result)


def _with_custom_features(model: Model[Any], features: str | None) -> tuple[Model[Any], str | None]:
    """The model with a weight for each feature of the functions that `--features` lists, and the rest of that list."""
    names = features.split(",") if features else []
    if functions := [name for name in names if name not in FEATURE_SETS]:
        if not isinstance(model, Translator):
            raise InputError(f"--features {functions[0]} is for translators; a parser has only dense and sparse")
        model = model.with_functions(functions)
    return model, ",".join(name for name in names if name in FEATURE_SETS) or None


def _settings_for(model: Model[Any], algo: StrPath | Objective, given: Mapping[str, Any]) -> TuneSettings:
    refuse_combined(model)
    if isinstance(model, ChartModel):
        return TuneSettings(*named_objective(algo), **given)
    chosen = TuneSettings(*named_objective(algo), **{**neural.TUNING, **given})
    if chosen.batch:
        raise InputError(f"--algo {algo} is for linear weights; tune a neural parser with ramp+t, or with mrt")
    for name in neural.LOG_LINEAR_ONLY:
        if getattr(chosen, name) != getattr(TuneSettings, name):
            raise InputError(f"--{name.replace('_', '-')} does not apply to a neural parser; leave it out")
    return chosen


def describe_run(model: Model[Any], settings: TuneSettings, data: ExampleSet, dev: ExampleSet | None) -> dict[str, Any]:
    """All that the result of tuning depends on, but for the feedback."""
    chosen = {name: value for name, value in vars(settings).items() if name != "own_objective"}
    examples = {"examples": examples_digest(data.examples), "dev examples": dev and examples_digest(dev.examples)}
    return {**chosen, **model.options.search, **examples, "model": model.digest}


def write_tuned(
    model: Model[Any], weights: Mapping[str, float], history: History, run: Mapping[str, Any], folder: Path
) -> None:
    copy_model(model.folder, folder, weights, _public(run))
    history.save(folder)


def _public(run: Mapping[str, Any]) -> dict[str, Any]:
    """A command line may hold paths and secrets, and a model is made to be handed on."""
    return {name: value for name, value in run.items() if name != "feedback"}


def _check_needs(model: Model[Any], settings: TuneSettings, references: bool, feedback: bool) -> None:
    if settings.adapt:
        as_translator(model)
    if settings.own_objective:
        if not (references or feedback):
            raise InputError("give --reference or feedback, since one of them picks the epoch")
        return
    if ALGORITHMS[settings.algo].references and not references:
        raise InputError(f"--algo {settings.algo} needs --reference" + ("; ramp learns without" if feedback else ""))
    if ALGORITHMS[settings.algo].feedback and not feedback:
        raise InputError(
            f"--algo {settings.algo} needs feedback: give --answers and --database, or --parses "
            "(each with --parser, for a translator), or --feedback-command"
        )


def _check_dev(files: _Files, dev: _Files, feedback: bool) -> None:
    if dev.source is None:
        if any(text is not None for text in dev.texts()):
            raise InputError("--dev-reference, --dev-answers and --dev-parses need --dev-source")
        return
    for kind in ("answers", "parses"):
        if (getattr(files, kind) is None) != (getattr(dev, kind) is None):
            raise InputError(f"with --dev-source, give both --{kind} and --dev-{kind}, or neither")
    if not feedback and not dev.references:
        raise InputError("--dev-source needs --dev-reference, since the metric picks the epoch")
