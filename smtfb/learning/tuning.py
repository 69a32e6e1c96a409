"""Puts a tuning run together: the learner for an algorithm, and the measure that picks its epoch."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.results import Result, Tally
from smtfb.decoding.weights import is_sparse
from smtfb.errors import InputError
from smtfb.learning.catalog import OBJECTIVES
from smtfb.learning.examples import Example, hold_out
from smtfb.learning.feedback import SUCCESS, Feedback
from smtfb.learning.history import History
from smtfb.learning.linear_ascent import LinearAscent
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import Learner, Observer, Schedule, Validation, train
from smtfb.learning.metrics import METRICS
from smtfb.learning.online import Ascent, OnlineLearner
from smtfb.learning.policy import Candidate, Policy
from smtfb.learning.settings import TuneSettings
from smtfb.parallel import ordered_map
from smtfb.progress import Stopwatch, log, track
from smtfb.training.chart_model import ChartModel
from smtfb.training.model import RefusedError


@dataclass(frozen=True)
class ExampleSet:
    name: str
    examples: Sequence[Example]


def with_features(model: ChartModel[Any], settings: TuneSettings) -> ChartModel[Any]:
    """The model, opened so that it computes the features to tune."""
    if settings.features == "dense" and settings.algo != "mert" and any(map(is_sparse, model.weights)):
        raise InputError("the model has sparse weights, which only mert can hold still; leave out --features dense")
    wanted = settings.features == "sparse" or (settings.features is None and not settings.algorithm.batch)
    return model.with_options(sparse=True) if wanted and not model.sparse else model


class AnyTuning(ABC):
    """For any kind of policy. With feedback, that picks the epoch; otherwise the metric does."""

    def __init__(
        self, settings: TuneSettings, feedback: Feedback | None, jobs: int | None, decoding: Stopwatch
    ) -> None:
        self._settings, self._feedback, self._jobs, self._decoding = settings, feedback, jobs, decoding
        self._metric, self._asking = METRICS[settings.metric], Stopwatch()

    @abstractmethod
    def _look_at(self, example: Example) -> Result:
        """Its words, or why it is refused."""

    @abstractmethod
    def _learner(self, examples: Sequence[Example]) -> Learner: ...

    @abstractmethod
    def _best(self, examples: Sequence[Example], weights: Mapping[str, Any]) -> Iterable[Candidate | None]:
        """Each example's best output under other weights."""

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
        return train(
            self._learner(examples),
            Validation(name, lambda weights: self._score(held, weights)),
            Schedule(settings.epochs, settings.patience, settings.seed, must_update),
            checkpoints / "epoch.npz",
            {"decoding": self._decoding, **({"feedback": self._asking} if self._feedback else {})},
            on_epoch,
        )

    def _usable(self, data: ExampleSet) -> list[Example]:
        """Parse each example once, and leave out those that are blank or refused."""

        tally, usable = Tally(data.name), []
        results = track(ordered_map(self._look_at, data.examples, self._jobs), "extracting", len(data.examples))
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
        objective = OBJECTIVES[self._settings.algo]
        return OnlineLearner(policy, ascent, examples, objective, self._feedback, self._settings, self._asking)

    def _score(self, examples: Sequence[Example], weights: Mapping[str, Any]) -> float:
        found, feedback = zip(examples, self._best(examples, weights), strict=True), self._feedback
        if feedback is None:
            rows = [self._metric.statistics([best.output if best else ""], e.references) for e, best in found]
            return 100 * self._metric.score(np.concatenate(rows))

        def judged(pair: tuple[Example, Candidate | None]) -> str:
            example, best = pair
            text = best.text if best else ""
            with self._asking:
                feedback.reward(example, text)  # On this thread, so that scoring finds it cached.
            return text

        return feedback.score(examples, list(ordered_map(judged, found, self._jobs)))


class Tuning(AnyTuning):
    """Of a chart model."""

    def __init__(
        self,
        model: ChartModel[Any],
        settings: TuneSettings,
        feedback: Feedback | None,
        jobs: int | None,
        stand_ins: Mapping[Example, ChartModel[Any]] | None = None,
    ) -> None:
        """`model` comes from `with_features`. `stand_ins` decode the examples that it has learnt by heart."""
        self._policy = LogLinearPolicy(
            lambda example: (stand_ins or {}).get(example, model), model.weights, leave_one_out=settings.leave_one_out
        )
        self._model = model
        super().__init__(settings, feedback, jobs, self._policy.decoding)

    def hopes(self, data: ExampleSet) -> dict[Example, str]:
        """For each example that has one, the likeliest output that succeeds, in the model's tokens."""

        def hope(example: Example) -> str | None:
            candidates = self._policy.candidates(example, self._settings.kbest)
            for candidate in candidates.ranked(candidates.scores) if candidates else ():
                if self._feedback and (self._feedback.reward(example, candidate.text) or 0) >= SUCCESS:
                    return candidate.output
            return None

        examples = self._usable(data)
        found = track(ordered_map(hope, examples, self._jobs), "finding hopes", len(examples))
        return {example: output for example, output in zip(examples, found, strict=True) if output}

    def _look_at(self, example: Example) -> Result:
        try:
            prepared = self._policy.prepared(example)
        except (RefusedError, OverflowError) as error:
            return Result(refusal=str(error))
        return Result((), prepared.words, prepared.unknown_words)

    def _learner(self, examples: Sequence[Example]) -> Learner:
        settings, policy, jobs = self._settings, self._policy, self._jobs
        if not settings.algorithm.batch:
            return self._online_learner(policy, LinearAscent(policy, examples, settings, jobs), examples)
        from smtfb.learning.reference.batch import BatchLearner  # These import scipy.
        from smtfb.learning.reference.mert import Mert
        from smtfb.learning.reference.mira import LARGEST_STEP, BatchMira
        from smtfb.learning.reference.pro import Pro

        optimizer = {
            "mert": Mert(self._model.dense_features, settings.restarts, settings.directions, jobs),
            "mira": BatchMira(settings.learning_rate or LARGEST_STEP),
            "pro": Pro(settings.l2),
        }[settings.algo]
        return BatchLearner(policy, examples, optimizer, self._metric, settings.kbest, jobs)

    def _best(self, examples: Sequence[Example], weights: Mapping[str, Any]) -> Iterable[Candidate | None]:
        compiled = Weights(weights)
        lists = ordered_map(lambda example: self._policy.candidates(example, 1, compiled), examples, self._jobs)
        return (candidates.best if candidates else None for candidates in lists)
