"""Pairwise ranking optimisation (Hopkins and May 2011): a classifier that tells the better of two candidates."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from smtfb.decoding.weights import is_sparse
from smtfb.learning.reference.batch import PoolOptimizer, Vector
from smtfb.learning.reference.pool import Pool

DRAWN, KEPT = 2000, 50
"""Pairs for each example: those with the largest differences are kept."""
DENSE_PENALTY, SPARSE_PENALTY = 1.0, 100.0
ITERATIONS = 100


@dataclass(frozen=True)
class Pro(PoolOptimizer):
    l2: float = 0.0

    def optimize(self, pool: Pool, weights: Vector, radius: float, random: np.random.Generator) -> tuple[Vector, int]:
        better, worse = sample_pairs(pool.gains(pool.best_rows(weights)), pool.starts, random)
        if not len(better):
            return weights, 0
        differences = (pool.features[better] - pool.features[worse]).astype(np.float64)
        penalties = self.l2 + np.where(list(map(is_sparse, pool.columns)), SPARSE_PENALTY, DENSE_PENALTY)

        def loss(point: Vector) -> tuple[float, Vector]:
            """The penalty pulls towards the present weights, which features that no pair has then keep."""
            margins, pull = differences @ point, penalties * (point - weights)
            value = np.logaddexp(0, -margins).sum() + (pull * (point - weights)).sum() / 2
            return value, pull - differences.T @ expit(-margins)

        fitted = minimize(loss, weights, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS})
        return _with_best_length(pool, fitted.x), len(better)


def _with_best_length(pool: Pool, weights: Vector) -> Vector:
    """Pairs of sentences cannot tell how long a whole corpus should be, so a line search sets the word penalty."""
    if (column := pool.columns.get("WordPenalty")) is not None:
        reach = float(np.linalg.norm(weights))
        weights[column] += pool.line_searches([column], weights)().best_step(np.ones(1), -reach, reach)[0]
    return weights


def sample_pairs(
    gains: NDArray[np.float64], starts: NDArray[np.int64], random: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows of the better and of the worse candidate of each pair."""
    pairs = []
    for begin, end in pairwise(starts.tolist()):
        drawn = random.integers(begin, end, (2, DRAWN))
        differences = gains[drawn[0]] - gains[drawn[1]]
        widest = np.argsort(-differences, kind="stable")[:KEPT]
        pairs.append(drawn[:, widest[differences[widest] > 1e-9]])
    better, worse = np.concatenate(pairs, axis=1)
    return better, worse
