"""Tuning by turns: decode every example, add the lists to a pool, and optimise the weights over the pool.

A pool says nothing of the outputs that it lacks, and its optimum can decode to nonsense. So an epoch may turn the dense
weights only so far: a trust region, which widens while decoding bears the steps out and narrows when it does not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.weights import is_sparse
from smtfb.learning.examples import Example
from smtfb.learning.loop import State
from smtfb.learning.metrics import TuningMetric
from smtfb.learning.moving_weights import MovingWeights
from smtfb.learning.reference.pool import Pool, Rows
from smtfb.parallel import Workers
from smtfb.progress import track

Vector: TypeAlias = NDArray[np.float64]
Explorer: TypeAlias = Callable[[Derivations, Weights], Derivations]

POOLED_LISTS = 5
"""An example keeps this many times k candidates."""
FIRST_RADIUS, SMALLEST_RADIUS, LARGEST_RADIUS = 0.3, 0.02, 1.0
"""Distances between dense weight vectors of length 1."""


class Lister(Protocol):
    """Where k-best lists come from: charts, or stored forests."""

    def derive(self, example: Example, weights: Weights, k: int) -> Derivations | None:
        """None if there is no output."""

    def home(self, example: Example) -> Hashable:
        """As in `Workers.map`."""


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
        lister: Lister,
        weights: Weights,
        examples: Sequence[Example],
        optimizer: PoolOptimizer,
        metric: TuningMetric,
        k: int,
        workers: Workers,
    ) -> None:
        self._lister, self._weights, self._examples = lister, MovingWeights(weights), examples
        self._optimizer, self._k, self._workers = optimizer, k, workers
        self._pool = Pool(weights, metric, POOLED_LISTS * k)
        self._radius = FIRST_RADIUS
        self._last_score: float | None = None

    def run_epoch(self, random: np.random.Generator) -> int:
        pool = self._pool
        explore = self._optimizer.explorer(self._weights.now, self._radius, random)
        rows = partial(_rows, self._lister, self._weights, self._k, explore, pool.metric)
        pool.add(track(self._workers.map(rows, self._examples, home=self._lister.home), "tuning", len(self._examples)))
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
            self._weights.replace({name: w for name, w in pairs if w or name in self._weights.now})
        return updates

    def _adjust_radius(self, score: float) -> None:
        if self._last_score is not None:
            factor = 1.5 if score >= self._last_score else 0.5
            self._radius = min(max(factor * self._radius, SMALLEST_RADIUS), LARGEST_RADIUS)
        self._last_score = score

    def weights(self) -> dict[str, float]:
        return dict(self._weights.now.items())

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
        self._weights.replace(weights)
        self._pool.restore(State(pool, state.arrays))


def _rows(
    lister: Lister, weights: MovingWeights, k: int, explore: Explorer | None, metric: TuningMetric, example: Example
) -> Rows | None:
    if (derivations := lister.derive(example, weights.now, k)) is None:
        return None
    if explore:
        derivations = explore(derivations, weights.now)
    return Rows.of(derivations, metric.statistics(derivations.outputs(), example.references))


def within_radius(current: Vector, proposed: Vector, dense: NDArray[np.bool_], radius: float) -> Vector:
    """As far from `current` towards `proposed` as the radius allows, with a dense part of length 1."""

    def normalized(weights: Vector) -> Vector:
        return weights / (float(np.linalg.norm(weights[dense])) or 1.0)

    change = normalized(proposed) - current
    return normalized(current + change * (radius / max(radius, float(np.linalg.norm(change[dense])))))
