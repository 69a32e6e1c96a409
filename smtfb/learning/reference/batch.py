"""Tuning by turns: decode every example, add the lists to a pool, and optimise the weights over the pool.

A pool says nothing of the outputs that it lacks, and its optimum can decode to nonsense. So an epoch may turn the dense
weights only so far: a trust region, which widens while decoding bears the steps out and narrows when it does not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.weights import is_sparse
from smtfb.learning.examples import Example
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.loop import State
from smtfb.learning.metrics import TuningMetric
from smtfb.learning.reference.pool import Pool, Rows
from smtfb.parallel import ordered_map
from smtfb.progress import track

Vector: TypeAlias = NDArray[np.float64]
Explorer: TypeAlias = Callable[[Derivations], Derivations]

POOLED_LISTS = 5
"""An example keeps this many times k candidates."""
FIRST_RADIUS, SMALLEST_RADIUS, LARGEST_RADIUS = 0.3, 0.02, 1.0
"""Distances between dense weight vectors of length 1."""


class PoolOptimizer(ABC):
    @abstractmethod
    def optimize(self, pool: Pool, weights: Vector, radius: float, random: np.random.Generator) -> tuple[Vector, int]:
        """Better weights and the number of updates. The dense part of `weights` has length 1, unless it is all 0."""

    def explorer(self, weights: Weights, radius: float, random: np.random.Generator) -> Explorer | None:
        """What finds this epoch's candidates in the forest behind a k-best list, if not the list itself."""
        return None


class BatchLearner:
    def __init__(
        self,
        policy: LogLinearPolicy,
        examples: Sequence[Example],
        optimizer: PoolOptimizer,
        metric: TuningMetric,
        k: int,
        jobs: int | None,
    ) -> None:
        self._policy, self._examples, self._optimizer, self._k, self._jobs = policy, examples, optimizer, k, jobs
        self._pool = Pool(policy.weights, metric, POOLED_LISTS * k)
        self._radius = FIRST_RADIUS
        self._last_score: float | None = None

    def run_epoch(self, random: np.random.Generator) -> int:
        pool = self._pool
        rows = partial(self._rows, self._optimizer.explorer(self._policy.weights, self._radius, random))
        pool.add(track(ordered_map(rows, self._examples, self._jobs), "tuning", len(self._examples)))
        if not len(pool.statistics):
            return 0
        self._adjust_radius(pool.metric.score(pool.statistics[pool.starts[:-1]]))
        dense = np.array([not is_sparse(name) for name in pool.columns])
        weights = pool.vector(self.weights())
        length = float(np.linalg.norm(weights[dense])) or 1.0
        proposed, updates = self._optimizer.optimize(pool, weights / length, self._radius, random)
        if not updates:
            self._radius = LARGEST_RADIUS
        else:
            # The length changes no ranking. It is kept, since the search's beam and a softmax over scores depend on it.
            moved = length * within_radius(weights / length, proposed, dense, self._radius)
            pairs = zip(pool.columns, moved.tolist(), strict=True)
            self._policy.weights = Weights({name: w for name, w in pairs if w or name in self._policy.weights})
        return updates

    def _rows(self, explore: Explorer | None, example: Example) -> Rows | None:
        candidates = self._policy.candidates(example, self._k)
        if candidates is None:
            return None
        derivations = explore(candidates.derivations) if explore else candidates.derivations
        return Rows.of(derivations, self._pool.metric.statistics(derivations.outputs(), example.references))

    def _adjust_radius(self, score: float) -> None:
        if self._last_score is not None:
            factor = 1.5 if score >= self._last_score else 0.5
            self._radius = min(max(factor * self._radius, SMALLEST_RADIUS), LARGEST_RADIUS)
        self._last_score = score

    def weights(self) -> dict[str, float]:
        return dict(self._policy.weights.items())

    def why_no_update(self) -> str:
        return (
            f"no other weights gave the candidates a better {self._pool.metric.name}; "
            "check that the sources and references belong together, raise --kbest, or give more data"
        )

    def state(self) -> State:
        pool = self._pool.state()
        return State([self.weights(), self._radius, self._last_score, pool.plain], pool.arrays)

    def restore(self, state: State) -> None:
        weights, self._radius, self._last_score, pool = state.plain
        self._policy.weights = Weights(weights)
        self._pool.restore(State(pool, state.arrays))


def within_radius(current: Vector, proposed: Vector, dense: NDArray[np.bool_], radius: float) -> Vector:
    """As far from `current` towards `proposed` as the radius allows, with a dense part of length 1."""

    def normalized(weights: Vector) -> Vector:
        return weights / (float(np.linalg.norm(weights[dense])) or 1.0)

    change = normalized(proposed) - current
    return normalized(current + change * (radius / max(radius, float(np.linalg.norm(change[dense])))))
