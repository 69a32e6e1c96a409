"""Puts a tuning run together: the learner for an algorithm, and the measure that picks its epoch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from smtfb.decoding.results import Result, Tally
from smtfb.decoding.weights import is_sparse
from smtfb.errors import InputError
from smtfb.learning.charts import Charts
from smtfb.learning.drift import report_drift
from smtfb.learning.examples import Example, ExampleSet, hold_out
from smtfb.learning.feedback import SUCCESS, Feedback
from smtfb.learning.history import History
from smtfb.learning.linear_ascent import LinearAscent
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import Learner, Observer, Schedule, Validation, train
from smtfb.learning.metrics import METRICS
from smtfb.learning.moving_weights import MovingWeights
from smtfb.learning.online import Ascent, Coach, OnlineLearner
from smtfb.learning.policy import Candidate, Policy
from smtfb.learning.settings import TuneSettings
from smtfb.parallel import Workers
from smtfb.progress import Stopwatch, log, track
from smtfb.training.chart_model import ChartModel

Measure: TypeAlias = Callable[[Example, Candidate | None], Any]
"""What validation needs to know of an example's best output."""


def with_features(model: ChartModel[Any], settings: TuneSettings) -> ChartModel[Any]:
    """The model, opened so that it computes the features to tune."""
    if settings.features == "dense" and settings.algo != "mert" and any(map(is_sparse, model.weights)):
        raise InputError("the model has sparse weights, which only mert can hold still; leave out --features dense")
    wanted = settings.features == "sparse" or (settings.features is None and not settings.batch)
    return model.with_options(sparse=True) if wanted and not model.sparse else model


class AnyTuning(ABC):
    """For any kind of policy. With feedback, that picks the epoch; otherwise the metric does."""

    def __init__(self, settings: TuneSettings, feedback: Feedback | None, decoding: Stopwatch) -> None:
        self._settings, self._feedback, self._decoding = settings, feedback, decoding
        self._metric, self._asking = METRICS[settings.metric], Stopwatch()

    @abstractmethod
    def _look_at(self, examples: Sequence[Example]) -> Iterable[Result]:
        """The words of each, or why it is refused."""

    @abstractmethod
    def _learner(self, examples: Sequence[Example]) -> Learner: ...

    @abstractmethod
    def _measure_best(self, measure: Measure, examples: Sequence[Example], weights: Mapping[str, Any]) -> Iterable[Any]:
        """Of each example's best output under other weights."""

    def run(
        self,
        data: ExampleSet,
        dev: ExampleSet | None,
        checkpoints: Path,
        *,
        must_update: bool = True,
        on_epoch: Observer | None = None,
    ) -> tuple[dict[str, Any], History]:
        settings = self._settings
        examples = held = self._usable(data)
        if dev is not None:
            held = self._usable(dev)
        elif settings.held_out:
            examples, held = hold_out(examples, settings.held_out, settings.seed)
            log.info("no dev set: holding out %d of %d lines to pick the epoch", len(held), len(examples) + len(held))
        name = f"{'tuning' if held is examples else 'held-out'} {(self._feedback or self._metric).name}"
        weights, history = train(
            self._learner(examples),
            Validation(name, lambda weights: self._score(held, weights)),
            Schedule(settings.epochs, settings.patience, settings.seed, must_update),
            checkpoints / "epoch.npz",
            {"decoding": self._decoding, **({"feedback": self._asking} if self._feedback else {})},
            on_epoch,
        )
        if self._feedback and history.best_epoch:
            self._review(held, weights)
        return weights, history

    def _review(self, examples: Sequence[Example], weights: Mapping[str, Any]) -> None:  # noqa: B027
        """Report what the feedback, which alone has picked these weights, cannot see."""

    def _usable(self, data: ExampleSet) -> list[Example]:
        """Parse each example once, and leave out those that are blank or refused."""
        tally, usable = Tally(data.name), []
        results = track(self._look_at(data.examples), "extracting", len(data.examples))
        for example, result in zip(data.examples, results, strict=True):
            tally.count(result, example.line + 1)
            if result.words:
                usable.append(example)
        tally.report()
        if len(usable) < len(data.examples):
            log.warning("%s: skipped %d blank or over-long lines", data.name, len(data.examples) - len(usable))
        if not usable:
            raise InputError(f"{data.name} has no line to tune on")
        return usable

    def _online_learner(self, policy: Policy[Any], ascent: Ascent, examples: Sequence[Example]) -> Learner:
        coach = Coach(policy, self._settings.objective(), self._feedback, self._settings, self._asking)
        return OnlineLearner(ascent, coach, examples)

    def _score(self, examples: Sequence[Example], weights: Mapping[str, Any]) -> float:
        feedback, asking = self._feedback, self._asking
        if feedback is None:
            outputs = self._measure_best(_output, examples, weights)
            return self._metric.corpus_score(outputs, (example.references for example in examples))

        def outcome(example: Example, best: Candidate | None) -> Any:
            text = best.text if best else ""
            with asking:
                return feedback.outcome(example, text)

        return feedback.score(examples, list(self._measure_best(outcome, examples, weights)))


class Tuning(AnyTuning):
    """Of a chart model."""

    def __init__(
        self,
        model: ChartModel[Any],
        settings: TuneSettings,
        feedback: Feedback | None,
        workers: Workers,
        stand_ins: Mapping[Example, ChartModel[Any]] | None = None,
    ) -> None:
        """`model` comes from `with_features`. `stand_ins` decode the examples that it has learnt by heart."""
        self._model, self._workers = model, workers
        self._charts = Charts(model, stand_ins, leave_one_out=settings.leave_one_out)
        self._tried = LogLinearPolicy(self._charts, MovingWeights(model.weights))
        """Under the starting weights, and later under those that are being validated."""
        super().__init__(settings, feedback, self._charts.decoding)

    def hopes(self, data: ExampleSet) -> dict[Example, str]:
        """For each example that has one, the likeliest output that succeeds, in the model's tokens."""
        assert self._feedback
        examples, hope = self._usable(data), partial(_hope, self._tried, self._settings.kbest, self._feedback)
        found = track(self._each(hope, examples), "finding hopes", len(examples))
        return {example: output for example, output in zip(examples, found, strict=True) if output}

    def _each(self, function: Callable[[Example], Any], examples: Sequence[Example]) -> Iterable[Any]:
        return self._workers.map(function, examples, home=self._charts.home)

    def _look_at(self, examples: Sequence[Example]) -> Iterable[Result]:
        return self._each(self._charts.look_at, examples)

    def _learner(self, examples: Sequence[Example]) -> Learner:
        settings, weights, workers = self._settings, self._model.weights, self._workers
        if not settings.batch:
            policy = LogLinearPolicy(self._charts, MovingWeights(weights))
            cautious = bool(self._feedback) and self._model.manifest.kind == "translator" and self._model.sparse
            ascent = LinearAscent(policy, examples, settings, workers, cautious=cautious)
            return self._online_learner(policy, ascent, examples)
        from smtfb.learning.reference.batch import BatchLearner  # These import scipy.
        from smtfb.learning.reference.mert import Mert
        from smtfb.learning.reference.mira import LARGEST_STEP, BatchMira
        from smtfb.learning.reference.pro import Pro

        optimizer = {
            "mert": Mert(self._model.dense_features, settings.restarts, settings.directions, workers.jobs),
            "mira": BatchMira(settings.learning_rate or LARGEST_STEP),
            "pro": Pro(settings.l2),
        }[settings.algo]
        return BatchLearner(self._charts, weights, examples, optimizer, self._metric, settings.kbest, workers)

    def _measure_best(self, measure: Measure, examples: Sequence[Example], weights: Mapping[str, Any]) -> Iterable[Any]:
        self._tried.weights.replace(weights)
        return self._each(partial(_measured, self._tried, measure), examples)

    def _review(self, examples: Sequence[Example], weights: Mapping[str, Any]) -> None:
        if self._model.manifest.kind == "translator":
            before = list(self._measure_best(_output, examples, dict(self._model.weights.items())))
            after = list(self._measure_best(_output, examples, weights))
            report_drift(before, after, [example.references for example in examples])


def _hope(policy: LogLinearPolicy, k: int, feedback: Feedback, example: Example) -> str | None:
    candidates = policy.candidates(example, k)
    for candidate in candidates.ranked(candidates.scores) if candidates else ():
        if (feedback.reward(example, candidate.text) or 0) >= SUCCESS:
            return candidate.output
    return None


def _output(_example: Example, best: Candidate | None) -> str:
    return best.output if best else ""


def _measured(policy: LogLinearPolicy, measure: Measure, example: Example) -> Any:
    candidates = policy.candidates(example, 1)
    return measure(example, candidates.best if candidates else None)
