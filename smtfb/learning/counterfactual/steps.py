"""Steps that need no learning rate: along the natural gradient, by a share of the weights' own length.

Lengths are in nats: the standard deviation, among a source's candidates, of what a vector adds to alpha times their
scores. So they mean the same for any features, weights and rewards.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.listed_scorer import Spread

FIRST_STEP = 0.4
HALVINGS = 4
DAMPING = 1e-3
"""Of the median variance. It keeps a dense feature that hardly ever varies from taking a huge step."""
_ITERATIONS = 15


class NaturalSteps:
    def __init__(self, spread: Spread, shrinkage: float, size: float) -> None:
        """`shrinkage` is added to the variance of each sparse feature, so that the rare ones hardly move."""
        self.size, self._least = size, size / 2**HALVINGS
        self.direction: Values | None = None
        self._spread, self._dense = spread, len(spread.dense)
        varying = [variance for variance in np.diag(spread.dense) if variance > 1e-12]
        self._damping = np.repeat([DAMPING * np.median(varying or [1]), shrinkage], [self._dense, len(spread.sparse)])
        self.freedom = self._dense + float(np.sum(spread.sparse / (spread.sparse + shrinkage)))
        """The effective number of weights that move."""

    def length(self, vector: Values) -> float:
        return float(np.sqrt(vector @ self._metric(vector)))

    def aim(self, weights: Values, gradient: Values) -> bool:
        """Returns whether there is anywhere to go.

        No step goes along the weights themselves. That would rank nothing better, but make a logged best output
        certain, which is the degenerate optimum of theorem 1.
        """
        direction, along = self._solve(gradient), self._metric(weights)
        whole = self.length(direction)
        direction -= weights * (along @ direction) / (along @ weights or 1)
        if (length := self.length(direction)) <= max(1e-9 * whole, 1e-12):
            return False
        if self.direction is not None and direction @ self._metric(self.direction) < 0:
            self.size /= 2  # The last step went past the top.
        self.direction = direction / length
        return True

    def taken(self, weights: Values) -> Values | None:
        """The next weights, of the same length; None once the steps have become too small to matter."""
        if self.direction is None or self.size < self._least:
            return None
        before = self.length(weights) or 1
        moved = weights + self.size * before * self.direction
        return moved * before / self.length(moved)

    def _metric(self, vector: Values) -> Values:
        spread = self._spread
        product: Values = spread.times(vector) if len(spread.sparse) else spread.dense @ vector
        return product + self._damping * vector  # type: ignore[no-any-return]

    def _solve(self, gradient: Values) -> Values:
        """Sparse features come in crowds that fire together, so a step by each one's own variance would overshoot."""
        dense_damping, sparse_damping = np.split(self._damping, [self._dense])

        def by_blocks(vector: Values) -> Values:
            dense = np.linalg.solve(self._spread.dense + np.diag(dense_damping), vector[: self._dense])
            return np.append(dense, vector[self._dense :] / (self._spread.sparse + sparse_damping))

        if not len(sparse_damping):
            return by_blocks(gradient)
        metric, guess = (LinearOperator((len(gradient),) * 2, f, dtype=float) for f in (self._metric, by_blocks))
        return np.array(cg(metric, gradient, maxiter=_ITERATIONS, M=guess)[0])
