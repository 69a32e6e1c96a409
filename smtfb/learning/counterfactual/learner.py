"""Gradient ascent on any estimator, for any policy that can score logged outputs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from smtfb.errors import InputError
from smtfb.learning.counterfactual import estimators
from smtfb.learning.counterfactual.estimators import FULLY_CORRECT, Evidence, Slopes, Values
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.counterfactual.settings import LearnSettings
from smtfb.learning.loop import State
from smtfb.progress import track


class Scores(NamedTuple):
    """For each entry that was asked for."""

    log_probabilities: Values
    """Of the logged output; minus infinity if the model cannot produce it."""
    predicted: Values | None = None
    expected: Values | None = None
    """As in `Evidence`, from a policy that has a reward model."""


class LoggedPolicy(Protocol):
    """A model that learns, tied to one logbook."""

    def score(self, entries: Numbers, *, learning: bool = False) -> Scores:
        """With `learning`, they are one batch, and `ascend` follows. Without, they may be the whole log."""

    def ascend(self, slopes: Slopes) -> bool:
        """Take a step for the batch that was scored last. Returns whether anything moved."""

    def weights(self) -> Any:
        """As `Learner.weights`."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


def evidence_of(logbook: Logbook, entries: Numbers, scores: Scores, settings: LearnSettings) -> Evidence:
    log_weights = scores.log_probabilities
    if settings.estimator.propensities and logbook.log_propensities is not None:
        least = math.log(settings.least_propensity) if settings.least_propensity else -math.inf
        log_weights = log_weights - np.maximum(logbook.log_propensities[entries], least)
    return Evidence(logbook.rewards[entries], log_weights, scores.predicted, scores.expected)


class LogLearner:
    def __init__(
        self, policy: LoggedPolicy, logbook: Logbook, entries: Numbers, settings: LearnSettings, batch_size: int
    ) -> None:
        self._policy, self._logbook, self._entries, self._settings = policy, logbook, entries, settings
        self._estimator, self._batch_size = settings.estimator, batch_size
        self._useful = entries[self._may_have_slopes(entries)]
        self._epochs = 0
        self._denominator = 1.0

    def _may_have_slopes(self, entries: Numbers) -> Any:
        rewards, estimator = self._logbook.rewards[entries], self._estimator
        if estimator.reweighted or estimator.likelihood in ("tokens", "sets"):
            return slice(None)
        return rewards >= FULLY_CORRECT if estimator.likelihood else rewards > 0

    def run_epoch(self, random: np.random.Generator) -> int:
        settings = self._settings
        passes, part = divmod(self._epochs, settings.validations)
        order = np.random.default_rng([settings.seed, passes]).permutation(self._useful)
        entries = np.array_split(order, settings.validations)[part]
        if {"once": not self._epochs, "epoch": not part, "validation": True}.get(settings.osl):
            self._refresh_denominator()
        self._epochs += 1
        batches = np.array_split(entries, math.ceil(len(entries) / self._batch_size)) if len(entries) else []
        return sum(len(batch) for batch in track(batches, "learning") if self._step(np.sort(batch)))

    def _refresh_denominator(self) -> None:
        """Equation 8.1."""
        if self._estimator.late:
            self._denominator = float(np.exp(self._policy.score(self._entries).log_probabilities).mean()) or 1.0

    def _step(self, batch: Numbers) -> bool:
        estimator = self._estimator
        if self._settings.osl == "minibatch":
            self._refresh_denominator()
        evidence = evidence_of(self._logbook, batch, self._policy.score(batch, learning=True), self._settings)
        if estimator.likelihood == "tokens":
            slopes = estimators.token_likelihood_slopes(self._token_rewards(batch))
        elif estimator.likelihood == "sets":
            slopes = Slopes(np.isfinite(evidence.log_weights) / len(batch))
        elif estimator.likelihood == "outputs":
            slopes = estimators.output_likelihood_slopes(evidence)
        else:
            slopes = estimators.slopes(estimator, evidence, estimators.control_of(estimator, evidence))
        return self._policy.ascend(estimators.divided(slopes, self._denominator))

    def _token_rewards(self, batch: Numbers) -> Sequence[Values]:
        entries = [self._logbook[number] for number in batch.tolist()]
        for entry in entries:
            if entry.token_rewards is None:
                problem = f"--algo {self._settings.algo} needs token_rewards on every entry; dpm learns without them"
                raise InputError.at(self._logbook.name, entry.line, problem)
        return [np.array(entry.token_rewards, np.float64) for entry in entries]

    def weights(self) -> Any:
        return self._policy.weights()

    def why_no_update(self) -> str:
        rewards = self._logbook.rewards[self._entries]
        if not len(self._useful):
            return "no entry has " + ("the full reward of 1" if self._estimator.likelihood else "a reward above 0")
        if self._estimator.reweighted and rewards.min() == rewards.max():
            return f"every entry has the reward {rewards[0]:g}, so no output is better than another"
        return "the model can produce none of the logged outputs, or nothing else; check that the log suits the model"

    def state(self) -> State:
        policy = self._policy.state()
        return State([policy.plain, self._epochs, self._denominator], policy.arrays)

    def restore(self, state: State) -> None:
        plain, self._epochs, self._denominator = state.plain
        self._policy.restore(State(plain, state.arrays))
