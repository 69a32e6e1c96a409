"""Steps that need no learning rate: along the natural gradient, and as long as the policy may change at once.

Lengths are in nats: the standard deviation, among a source's candidates, of what a change adds to alpha times their
scores. So they mean the same for any features, weights and rewards.
"""

from dataclasses import dataclass

import numpy as np

from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.listed_scorer import Spread

FIRST_STEP, LEAST_STEP = 0.4, 0.02
"""In lengths of the weights."""
DAMPING = 1e-3
"""Of the median variance. It keeps a dense feature that hardly ever varies from taking a huge step."""


@dataclass
class NaturalSteps:
    spread: Spread
    shrinkage: float
    """Added to the variance of each sparse feature, so that the rare ones hardly move."""
    size: float
    last: Values | None = None

    def __post_init__(self) -> None:
        variances = np.diag(self.spread.dense)
        typical = np.median(variances[variances > 1e-12]) if (variances > 1e-12).any() else 1.0
        self._dense, self._least = len(variances), self.size * LEAST_STEP / FIRST_STEP
        self._metric = self.spread.dense + DAMPING * typical * np.eye(self._dense)
        self._sparse = self.spread.sparse + self.shrinkage

    def length(self, change: Values) -> float:
        return float(np.sqrt(self._inner(change, change)))

    def _inner(self, first: Values, second: Values) -> float:
        dense = self._dense
        return float(first[:dense] @ self._metric @ second[:dense] + first[dense:] @ (self._sparse * second[dense:]))

    def taken(self, weights: Values, gradient: Values) -> Values | None:
        """The next weights; None if there is nowhere to go.

        The weights keep their length. Scaling them up ranks nothing better, but makes a logged best output certain,
        which is the degenerate optimum of theorem 1.
        """
        dense, sparse = np.split(gradient, [self._dense])
        direction = np.append(np.linalg.solve(self._metric, dense), sparse / self._sparse)
        whole, before = self.length(direction), self.length(weights)
        if before:
            direction -= weights * self._inner(weights, direction) / before**2
        if (length := self.length(direction)) <= max(1e-9 * whole, 1e-12) or self.size < self._least:
            return None
        if self.last is not None and self._inner(direction, self.last) < 0:
            self.size /= 2  # The last step went past the top.
        self.last = direction / length
        moved = weights + self.size * (before or 1) * self.last
        return moved * before / self.length(moved) if before else moved
