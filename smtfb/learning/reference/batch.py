"""Tuning by turns: decode every example, add the lists to a pool, and optimise the weights over the pool."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.weights import Weights
from smtfb.learning.examples import Example
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import State
from smtfb.learning.reference.pool import Pool, Rows
from smtfb.metrics.bleu import COLUMNS, bleu_statistics
from smtfb.parallel import ordered_map
from smtfb.progress import track

PoolOptimizer: TypeAlias = Callable[[Pool, NDArray[np.float64], np.random.Generator], tuple[NDArray[np.float64], int]]
"""From a pool and weights to better weights and the number of updates."""

POOLED_LISTS = 5
"""An example keeps this many times k candidates."""


class BatchLearner:
    def __init__(
        self, policy: LogLinearPolicy, examples: Sequence[Example], optimize: PoolOptimizer, k: int, jobs: int | None
    ) -> None:
        self._policy, self._examples, self._optimize, self._k, self._jobs = policy, examples, optimize, k, jobs
        self._pool = Pool(policy.weights, COLUMNS, POOLED_LISTS * k)

    def run_epoch(self, random: np.random.Generator) -> int:
        self._pool.add(track(ordered_map(self._rows, self._examples, self._jobs), "tuning", len(self._examples)))
        vector, updates = self._optimize(self._pool, self._pool.vector(self.weights()), random)
        pairs = zip(self._pool.columns, vector.tolist(), strict=True)
        self._policy.weights = Weights({name: value for name, value in pairs if value or name in self._policy.weights})
        return updates

    def _rows(self, example: Example) -> Rows | None:
        candidates = self._policy.candidates(example, self._k)
        if candidates is None:
            return None
        return Rows.of(candidates.derivations, bleu_statistics(candidates.outputs, example.references))

    def weights(self) -> dict[str, float]:
        return dict(self._policy.weights.items())

    def why_no_update(self) -> str:
        return "no candidate had a higher BLEU than another; check that the sources and references belong together"

    def state(self) -> State:
        pool = self._pool.state()
        return State([self.weights(), pool.plain], pool.arrays)

    def restore(self, state: State) -> None:
        self._policy.weights = Weights(state.plain[0])
        self._pool.restore(State(state.plain[1], state.arrays))
