"""Batch k-best MIRA (Cherry and Foster 2012)."""

from dataclasses import dataclass

import numpy as np

from smtfb._ext.mira import Mira
from smtfb.learning.reference.batch import PoolOptimizer, Vector
from smtfb.learning.reference.pool import Pool

MARGIN = 15
"""The score that a sentence's whole metric is worth, when the dense weights have length 1."""
LARGEST_STEP = 0.01
PASSES = 15


@dataclass(frozen=True)
class BatchMira(PoolOptimizer):
    largest_step: float = LARGEST_STEP
    """The paper's C."""

    def optimize(self, pool: Pool, weights: Vector, radius: float, random: np.random.Generator) -> tuple[Vector, int]:
        """The averaged weights of the pass at which they scored best on the pool, and the first pass's updates."""
        features, gains = pool.features, np.empty(len(pool.statistics))
        columns, row_starts = features.indices.astype(np.int32, copy=False), features.indptr.astype(np.int64)
        mira = Mira(features.data, columns, row_starts, gains, pool.starts, weights, self.largest_step)
        best, best_score, updates = weights, -np.inf, 0
        chosen = pool.best_rows(weights)
        for _ in range(PASSES):
            gains[:] = MARGIN * pool.gains(chosen)
            changes = mira.run_pass(random.permutation(len(pool.starts) - 1))
            updates = updates or changes
            chosen = pool.best_rows(averaged := mira.averaged())
            if (score := pool.metric.score(pool.statistics[chosen])) >= best_score:
                best, best_score = averaged, score
        return best, updates
