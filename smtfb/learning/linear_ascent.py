"""Steps on the weights of the log-linear policy."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.weights import is_sparse
from smtfb.learning.examples import Example
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import State
from smtfb.learning.objective import Memory
from smtfb.learning.online import Coach, Turn
from smtfb.learning.optimizers import OPTIMIZERS
from smtfb.learning.settings import TuneSettings
from smtfb.parallel import Workers

DENSE_SHARE = 0.1
"""Of a step. A dense weight bears on every output and has been tuned before; a sparse one starts from nothing."""
CAUTION = 10
"""With `cautious`, a feature that outputs have n times on average takes 1 / (1 + CAUTION * n) of a step."""


class LinearAscent:
    """A minibatch is decoded under frozen weights and summed in order, so the workers do not change the result."""

    def __init__(
        self,
        policy: LogLinearPolicy,
        examples: Sequence[Example],
        settings: TuneSettings,
        workers: Workers,
        *,
        cautious: bool,
    ) -> None:
        """`cautious` is for feedback that checks only part of an output, and for a model with sparse features.

        Common features, such as a rule's shape or the language model, differ by chance between most hopes and fears.
        Following them would change every sentence in ways that the feedback never sees.
        """
        self._policy, self._settings, self._workers = policy, settings, workers
        self._optimizer = OPTIMIZERS[settings.optimizer](settings.learning_rate)
        self._start = Weights(policy.weights.now)
        units = policy.units(examples, workers)
        policy.scale, self._unit = settings.sharpness / units.score, units.step
        self._usual = units.usual if cautious else None
        self._batches = 0
        self._lag: defaultdict[str, float] = defaultdict(float)
        """Each step times the batches before it. The mean weight is the last one less `lag / batches`."""

    def step(self, turns: Sequence[Turn], coach: Coach, random: np.random.Generator) -> int:
        gradient_of, home = partial(_gradient, self._policy, self._settings.kbest, coach), self._policy.charts.home
        results = self._workers.map(gradient_of, turns, home=lambda turn: home(turn.example))
        total: Counter[str] = Counter()
        updates = 0
        for turn, (gradient, memory) in zip(turns, results, strict=True):
            turn.memory = memory
            total.update(gradient)
            updates += bool(gradient)
        self._batches += 1
        steps = self._optimizer.steps(total).items()
        self._move({name: self._unit * step * self._share(name) for name, step in steps})
        return updates

    def _share(self, name: str) -> float:
        share = 1 if is_sparse(name) else DENSE_SHARE
        return share if self._usual is None else share / (1 + CAUTION * self._usual.get(name, 0))

    def _move(self, steps: Mapping[str, float]) -> None:
        self._policy.weights.move(steps)
        for name, step in steps.items():
            self._lag[name] += (self._batches - 1) * step

    def end_epoch(self) -> None:
        """The elastic net's proximal step towards the starting weights. It visits them all, so once an epoch."""
        if not (self._settings.l1 or self._settings.l2):
            return
        steps = {}
        for name, weight in self._policy.weights.now.items():
            change = weight - self._start[name]
            kept = max(abs(change) - self._settings.l1 * self._unit, 0) / (1 + self._settings.l2)
            steps[name] = math.copysign(kept, change) - change
        self._move(steps)

    def weights(self) -> dict[str, float]:
        weights = dict(self._policy.weights.now.items())
        if self._settings.average:
            for name, lag in self._lag.items():
                weights[name] -= lag / self._batches
        return weights

    def state(self) -> State:
        return State([dict(self._policy.weights.now.items()), self._optimizer.state, self._batches, self._lag], {})

    def restore(self, state: State) -> None:
        weights, self._optimizer.state, self._batches, lag = state.plain
        self._policy.weights.replace(weights)
        self._lag = defaultdict(float, lag)


def _gradient(policy: LogLinearPolicy, k: int, coach: Coach, turn: Turn) -> tuple[dict[str, float], Memory]:
    """With the memory, of which a worker has changed only its copy."""
    candidates = policy.candidates(turn.example, k)
    return policy.gradient(candidates, coach.terms(turn, candidates)) if candidates else {}, turn.memory
