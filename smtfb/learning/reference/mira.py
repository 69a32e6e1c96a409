"""Batch k-best MIRA (Cherry and Foster 2012)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.mira import Mira
from smtfb.learning.reference.pool import Pool


@dataclass(frozen=True)
class BatchMira:
    largest_step: float = 0.01
    """The paper's C."""
    passes: int = 30

    def __call__(
        self, pool: Pool, weights: NDArray[np.float64], random: np.random.Generator
    ) -> tuple[NDArray[np.float64], int]:
        """The averaged weights after the pass at which they gave the pool its best BLEU, and that pass's updates."""
        features, starts = pool.features, pool.starts
        mira = Mira(
            features.data,
            features.indices.astype(np.int32, copy=False),
            features.indptr.astype(np.int64),
            pool.statistics,
            starts,
            weights,
            self.largest_step,
        )
        best, best_bleu, best_updates = weights, -1.0, 0
        for _ in range(self.passes):
            updates = mira.run_pass(random.permutation(len(starts) - 1))
            averaged = mira.averaged()
            if (bleu := mira.bleu(averaged)) > best_bleu:
                best, best_bleu, best_updates = averaged, bleu, updates
        return best, best_updates
