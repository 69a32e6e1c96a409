"""Minibatch gradient ascent on any objective, for the log-linear policy."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS, Feedback
from smtfb.learning.log_linear import Derived, LogLinearPolicy
from smtfb.learning.loop import State
from smtfb.learning.objective import Objective, Trial
from smtfb.learning.optimizers import Optimizer
from smtfb.parallel import ordered_map
from smtfb.progress import Stopwatch, track


@dataclass(frozen=True)
class OnlineSettings:
    kbest: int
    batch_size: int
    """Examples that are decoded under the same weights. It does not depend on the number of threads."""
    average: bool
    """Keep the mean of the weights over all batches, rather than the last."""


class OnlineLearner:
    def __init__(
        self,
        policy: LogLinearPolicy,
        examples: Sequence[Example],
        objective: Objective,
        feedback: Feedback | None,
        optimizer: Optimizer,
        settings: OnlineSettings,
        *,
        asking: Stopwatch,
        jobs: int | None,
    ) -> None:
        self._policy, self._examples, self._objective, self._feedback = policy, examples, objective, feedback
        self._optimizer, self._settings, self._asking, self._jobs = optimizer, settings, asking, jobs
        self._memories: list[list[str]] = [[] for _ in examples]
        self._verdicts: set[bool | None] = set()
        self._batches = 0
        self._lag: defaultdict[str, float] = defaultdict(float)
        """Each step times the batches before it. The mean weight is the last one less `lag / batches`."""

    def run_epoch(self, random: np.random.Generator) -> int:
        order, size = random.permutation(len(self._examples)).tolist(), self._settings.batch_size
        updates = 0
        for start in track(range(0, len(order), size), "tuning"):
            total: Counter[str] = Counter()
            for gradient in ordered_map(self._gradient, order[start : start + size], self._jobs):
                total.update(gradient)
                updates += bool(gradient)
            self._step(total)
        return updates

    def _gradient(self, number: int) -> dict[str, float]:
        example = self._examples[number]
        candidates = self._policy.candidates(example, self._settings.kbest)
        if candidates is None:
            return {}

        def reward(candidate: Derived) -> float | None:
            with self._asking:
                value = self._feedback.reward(example, candidate.text) if self._feedback else None
            self._verdicts.add(None if value is None else value >= SUCCESS)
            return value

        trial = Trial(example, candidates, self._policy, reward, self._memories[number])
        return self._policy.gradient(self._objective(trial))

    def _step(self, gradient: Mapping[str, float]) -> None:
        for name, step in self._optimizer.steps(gradient).items():
            self._policy.weights[name] += step
            self._lag[name] += self._batches * step
        self._batches += 1

    def weights(self) -> dict[str, float]:
        weights = dict(self._policy.weights.items())
        if self._settings.average:
            for name, lag in self._lag.items():
                weights[name] -= lag / self._batches
        return weights

    def why_no_update(self) -> str:
        if self._verdicts == {None}:
            return "the feedback gave no verdict on any output; gold answers that are empty give none"
        if self._verdicts and True not in self._verdicts:
            return (
                "no output succeeded, so there was no hope to move towards; check that the sources and the "
                f"feedback belong together (a success is a reward of at least {SUCCESS}), or raise --kbest"
            )
        if self._verdicts and False not in self._verdicts:
            return "every output succeeded, so there was no fear to move away from; tune on harder examples"
        return "no example had both a better and a worse output among its candidates; raise --kbest, or give more data"

    def state(self) -> State:
        weights = dict(self._policy.weights.items())
        return State([weights, self._optimizer.state, self._memories, self._batches, self._lag], {})

    def restore(self, state: State) -> None:
        weights, self._optimizer.state, self._memories, self._batches, lag = state.plain
        self._policy.weights, self._lag = Weights(weights), defaultdict(float, lag)
