"""Minimum error rate training (Och 2003) over forests (Kumar et al. 2009), with random directions and restarts.

An epoch pools every derivation that is best somewhere along one of its directions, so the line searches from its
starting point are exact over the forests. Those that follow, and the restarts, are exact over the pool.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.derivations import Derivations
from smtfb._ext.envelope import envelopes
from smtfb._ext.line_search import LineSearch
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.learning.reference.batch import Explorer, PoolOptimizer, Vector
from smtfb.learning.reference.pool import Pool
from smtfb.parallel import ordered_map

SWEEPS = 2
LEAST_GAIN = 1e-5


@dataclass
class Mert(PoolOptimizer):
    names: Sequence[str]
    """The features whose weights may move."""
    restarts: int
    random_directions: int
    jobs: int | None

    def explorer(self, weights: Weights, radius: float, random: np.random.Generator) -> Explorer:
        self._first_directions = self._directions(random)
        reach = radius * (float(np.linalg.norm([weights[name] for name in self.names])) or 1.0)
        return partial(_best_along, self.names, self._first_directions, reach)

    def optimize(self, pool: Pool, weights: Vector, radius: float, random: np.random.Generator) -> tuple[Vector, int]:
        """The mean of the optima that beat the starting point, since it varies less with the seed than the best."""
        present = [place for place, name in enumerate(self.names) if name in pool.columns]
        columns = [pool.columns[self.names[place]] for place in present]
        new_search, before = pool.line_searches(columns, weights), pool.score(weights)

        def climb_from(start: tuple[int, np.random.Generator]) -> tuple[Vector, float, int]:
            number, stream = start
            offset = _unit_rows(stream.normal(size=(1, len(columns))))[0] * (radius / 2 if number else 0)
            sweeps = [self._directions(stream) if number or n else self._first_directions for n in range(SWEEPS)]
            return _climb(new_search(), offset, [_unit_rows(sweep[:, present]) for sweep in sweeps], radius)

        optima = list(ordered_map(climb_from, list(enumerate(random.spawn(1 + self.restarts))), self.jobs))
        better = [(offset, steps) for offset, score, steps in optima if score > before + LEAST_GAIN]
        proposed = weights.copy()
        if better:
            proposed[columns] += np.mean([offset for offset, _ in better], axis=0)
            if pool.score(proposed) <= before:
                proposed[columns] = weights[columns] + max(optima, key=lambda optimum: optimum[1])[0]
        return proposed, sum(steps for _, steps in better)

    def _directions(self, random: np.random.Generator) -> NDArray[np.float64]:
        size = len(self.names)
        return random.permutation(
            np.vstack([np.eye(size), _unit_rows(random.normal(size=(self.random_directions, size)))])
        )


def _best_along(
    names: Sequence[str], directions: NDArray[np.float64], reach: float, listed: Derivations, weights: Weights
) -> Derivations:
    columns = Vocabulary()
    for name in names:
        columns.add(name)
    return envelopes(listed.forest, weights, columns, directions, reach)


def _climb(
    search: LineSearch, offset: Vector, sweeps: Sequence[NDArray[np.float64]], radius: float
) -> tuple[Vector, float, int]:
    """Line searches from `offset`, inside the ball of `radius`: where they end, the score there, and their steps."""
    search.move(offset, 1)
    best, steps = -np.inf, 0
    for directions in sweeps:
        before = best
        for direction in directions:
            along = float(offset @ direction)
            half_chord = max(along**2 + radius**2 - float(offset @ offset), 0) ** 0.5
            step, score = search.best_step(direction, -along - half_chord, -along + half_chord)
            if score > best + LEAST_GAIN:
                search.move(direction, step)
                offset, best, steps = offset + step * direction, score, steps + 1
        if best == before:
            break
    return offset, best, steps


def _unit_rows(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without the rows of zeros."""
    lengths = np.linalg.norm(rows, axis=1)
    return np.ascontiguousarray(rows[lengths > 0] / lengths[lengths > 0, None])
