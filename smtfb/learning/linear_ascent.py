"""Steps on the weights of the log-linear policy."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.weights import is_sparse
from smtfb.learning.examples import Example
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import State
from smtfb.learning.online import TermsOf
from smtfb.learning.optimizers import OPTIMIZERS
from smtfb.learning.settings import TuneSettings
from smtfb.parallel import ordered_map

DENSE_SHARE = 0.1
"""Of a step. A dense weight bears on every output and has been tuned before; a sparse one starts from nothing."""


class LinearAscent:
    """A minibatch is decoded under frozen weights and summed in order, so threads do not change the result."""

    def __init__(
        self, policy: LogLinearPolicy, examples: Sequence[Example], settings: TuneSettings, jobs: int | None
    ) -> None:
        self._policy, self._settings, self._jobs = policy, settings, jobs
        self._optimizer = OPTIMIZERS[settings.optimizer](settings.learning_rate)
        self._start = Weights(policy.weights)
        units = policy.units(examples, jobs)
        policy.scale, self._unit = settings.sharpness / units.score, units.step
        self._batches = 0
        self._lag: defaultdict[str, float] = defaultdict(float)
        """Each step times the batches before it. The mean weight is the last one less `lag / batches`."""

    def step(self, examples: Sequence[Example], terms_of: TermsOf, random: np.random.Generator) -> int:
        def gradient_of(example: Example) -> dict[str, float]:
            candidates = self._policy.candidates(example, self._settings.kbest)
            return {} if candidates is None else self._policy.gradient(candidates, terms_of(example, candidates))

        total: Counter[str] = Counter()
        updates = 0
        for gradient in ordered_map(gradient_of, examples, self._jobs):
            total.update(gradient)
            updates += bool(gradient)
        self._batches += 1
        steps = self._optimizer.steps(total).items()
        self._move({name: self._unit * step * (1 if is_sparse(name) else DENSE_SHARE) for name, step in steps})
        return updates

    def _move(self, steps: Mapping[str, float]) -> None:
        for name, step in steps.items():
            self._policy.weights[name] += step
            self._lag[name] += (self._batches - 1) * step

    def end_epoch(self) -> None:
        """The elastic net's proximal step towards the starting weights. It visits them all, so once an epoch."""
        if not (self._settings.l1 or self._settings.l2):
            return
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

    def state(self) -> State:
        return State([dict(self._policy.weights.items()), self._optimizer.state, self._batches, self._lag], {})

    def restore(self, state: State) -> None:
        weights, self._optimizer.state, self._batches, lag = state.plain
        self._policy.weights, self._lag = Weights(weights), defaultdict(float, lag)
