"""Minibatch gradient ascent on any objective, for the log-linear policy."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.weights import is_sparse
from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS, Feedback
from smtfb.learning.log_linear import Derived, LogLinearPolicy
from smtfb.learning.loop import State
from smtfb.learning.metrics import METRICS
from smtfb.learning.objective import Memory, Objective, Trial
from smtfb.learning.optimizers import OPTIMIZERS
from smtfb.learning.settings import TuneSettings
from smtfb.parallel import ordered_map
from smtfb.progress import Stopwatch, track

DENSE_SHARE = 0.1
"""Of a step. A dense weight bears on every output and has been tuned before; a sparse one starts from nothing."""


class OnlineLearner:
    """A minibatch is decoded under frozen weights and summed in order, so threads do not change the result."""

    def __init__(
        self,
        policy: LogLinearPolicy,
        examples: Sequence[Example],
        objective: Objective,
        feedback: Feedback | None,
        settings: TuneSettings,
        *,
        asking: Stopwatch,
        jobs: int | None,
    ) -> None:
        self._policy, self._examples, self._objective, self._feedback = policy, examples, objective, feedback
        self._settings, self._asking, self._jobs = settings, asking, jobs
        self._optimizer = OPTIMIZERS[settings.optimizer](settings.learning_rate)
        self._start = Weights(policy.weights)
        units = policy.units(examples, jobs)
        policy.scale, self._unit = settings.sharpness / units.score, units.step
        self._memories = [Memory() for _ in examples]
        self._verdicts: set[bool | None] = set()
        self._batches = 0
        self._lag: defaultdict[str, float] = defaultdict(float)
        """Each step times the batches before it. The mean weight is the last one less `lag / batches`."""

    def run_epoch(self, random: np.random.Generator) -> int:
        order, size = random.permutation(len(self._examples)).tolist(), self._settings.batch_size
        gradient_of = partial(self._gradient, int(random.integers(2**63)))
        updates = 0
        for start in track(range(0, len(order), size), "tuning"):
            total: Counter[str] = Counter()
            for gradient in ordered_map(gradient_of, order[start : start + size], self._jobs):
                total.update(gradient)
                updates += bool(gradient)
            steps = self._optimizer.steps(total).items()
            self._move({name: self._unit * step * (1 if is_sparse(name) else DENSE_SHARE) for name, step in steps})
            if start + size >= len(order) and (self._settings.l1 or self._settings.l2):
                self._regularize()
            self._batches += 1
        return updates

    def _gradient(self, seed: int, number: int) -> dict[str, float]:
        example, settings = self._examples[number], self._settings
        candidates = self._policy.candidates(example, settings.kbest)
        if candidates is None:
            return {}

        def reward(candidate: Derived) -> float | None:
            with self._asking:
                value = self._feedback.reward(example, candidate.text) if self._feedback else None
            self._verdicts.add(None if value is None else value >= SUCCESS)
            return value

        memory, metric = self._memories[number], METRICS[settings.metric]
        trial = Trial(
            example,
            candidates,
            self._policy,
            reward,
            memory,
            (seed, number),
            settings.samples,
            metric,
            settings.exhaustive,
        )
        return self._policy.gradient(candidates, self._objective(trial))

    def _move(self, steps: Mapping[str, float]) -> None:
        for name, step in steps.items():
            self._policy.weights[name] += step
            self._lag[name] += self._batches * step

    def _regularize(self) -> None:
        """The elastic net's proximal step towards the starting weights. It visits them all, so once an epoch."""
        steps = {}
        for name, weight in self._policy.weights.items():
            change = weight - self._start[name]
            kept = max(abs(change) - self._settings.l1 * self._unit, 0) / (1 + self._settings.l2)
            steps[name] = math.copysign(kept, change) - change
        self._move(steps)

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
        weights, memories = dict(self._policy.weights.items()), list(map(astuple, self._memories))
        return State([weights, self._optimizer.state, memories, self._batches, self._lag], {})

    def restore(self, state: State) -> None:
        weights, self._optimizer.state, memories, self._batches, lag = state.plain
        self._policy.weights, self._lag = Weights(weights), defaultdict(float, lag)
        self._memories = [Memory(*memory) for memory in memories]
