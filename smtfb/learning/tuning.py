"""Puts a tuning run together: the learner for an algorithm, and the measure that picks its epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smtfb._ext.weights import Weights
from smtfb.decoding.results import Result, Tally
from smtfb.decoding.weights import is_sparse
from smtfb.errors import InputError
from smtfb.learning.examples import Example, hold_out
from smtfb.learning.feedback import Feedback
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import History, Learner, Schedule, Validation, train
from smtfb.learning.objective import Objective
from smtfb.learning.online import OnlineLearner, OnlineSettings
from smtfb.learning.optimizers import OPTIMIZERS
from smtfb.learning.reference.rampion import rampion
from smtfb.learning.response.ramp import ramp, rebol
from smtfb.learning.settings import TuneSettings
from smtfb.metrics.bleu import bleu_statistics, corpus_bleu
from smtfb.parallel import ordered_map
from smtfb.progress import Stopwatch, log, track
from smtfb.training.model import Model, RefusedError

OBJECTIVES: dict[str, Objective] = {"rampion": rampion, "ramp": ramp, "rebol": rebol}


@dataclass(frozen=True)
class ExampleSet:
    name: str
    examples: Sequence[Example]


class Tuning:
    """With feedback, that picks the epoch; otherwise BLEU does."""

    def __init__(self, model: Model[Any], settings: TuneSettings, feedback: Feedback | None, jobs: int | None) -> None:
        features = settings.features or ("sparse" if settings.algo != "mira" or model.sparse else "dense")
        if features == "dense" and any(map(is_sparse, model.weights)):
            raise InputError("the model has sparse weights, which --features dense cannot tune; leave the option out")
        self._policy = LogLinearPolicy(
            model.with_options(sparse=features == "sparse"), leave_one_out=settings.leave_one_out
        )
        self._settings, self._feedback, self._jobs = settings, feedback, jobs
        self._asking = Stopwatch()

    def run(self, data: ExampleSet, dev: ExampleSet | None, checkpoint: Path) -> tuple[dict[str, float], History]:
        settings = self._settings
        examples = held = self._usable(data)
        if dev is not None:
            held = self._usable(dev)
        elif settings.held_out:
            examples, held = hold_out(examples, settings.held_out, settings.seed)
            log.info("no dev set: holding out %d of %d lines to pick the epoch", len(held), len(examples) + len(held))
        name = self._feedback.name if self._feedback else "BLEU"
        return train(
            self._learner(examples),
            Validation(name, lambda weights: self._score(held, weights)),
            Schedule(settings.epochs, settings.patience, settings.seed),
            {"decoding": self._policy.decoding, "feedback": self._asking},
            checkpoint,
        )

    def _usable(self, data: ExampleSet) -> list[Example]:
        """Parse each example once, and leave out those that are blank or refused."""

        def look_at(example: Example) -> Result:
            try:
                prepared = self._policy.prepared(example)
            except (RefusedError, OverflowError) as error:
                return Result(refusal=str(error))
            return Result((), prepared.words, prepared.unknown_words)

        tally, usable = Tally(data.name), []
        results = track(ordered_map(look_at, data.examples, self._jobs), "extracting", len(data.examples))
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

    def _learner(self, examples: Sequence[Example]) -> Learner:
        settings = self._settings
        if settings.algo in OBJECTIVES:
            return OnlineLearner(
                self._policy,
                examples,
                OBJECTIVES[settings.algo],
                self._feedback,
                OPTIMIZERS[settings.optimizer](settings.learning_rate),
                OnlineSettings(settings.kbest, settings.batch_size, settings.average),
                asking=self._asking,
                jobs=self._jobs,
            )
        from smtfb.learning.reference.batch import BatchLearner  # These import scipy.
        from smtfb.learning.reference.mira import BatchMira

        mira = BatchMira() if settings.learning_rate is None else BatchMira(settings.learning_rate)
        return BatchLearner(self._policy, examples, mira, settings.kbest, self._jobs)

    def _score(self, examples: Sequence[Example], values: Mapping[str, float]) -> float:
        weights, feedback = Weights(values), self._feedback

        def best(example: Example) -> str:
            candidates = self._policy.candidates(example, 1, weights)
            if feedback is None:
                return candidates.best.output if candidates else ""
            text = candidates.best.text if candidates else ""
            with self._asking:
                feedback.reward(example, text)  # On this thread, so that scoring finds it cached.
            return text

        outputs = list(ordered_map(best, examples, self._jobs))
        if feedback:
            return feedback.score(examples, outputs)
        rows = [bleu_statistics([output], e.references)[0] for e, output in zip(examples, outputs, strict=True)]
        return 100 * corpus_bleu(sum(rows[1:], rows[0]))
