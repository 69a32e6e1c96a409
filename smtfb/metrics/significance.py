"""How much of a score, or of a difference, is the luck of the test set. Both tests work on statistics per sentence."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.metrics.sentence import Statistics

Scores: TypeAlias = Callable[[Statistics], NDArray[np.float64]]
"""From rows that are each the sum over a test set, to their scores."""

CONFIDENCE = 0.95
TIE = 1e-9  # Differences this close are equal but for rounding.


def bootstrap_interval(statistics: Statistics, scores: Scores, resamples: int, seed: int) -> tuple[float, float]:
    """The percentile interval of the score over test sets drawn with replacement (Koehn 2004)."""
    random = np.random.default_rng(seed)
    size = len(statistics)
    sums = [np.bincount(random.integers(size, size=size), minlength=size) @ statistics for _ in range(resamples)]
    low, high = np.quantile(scores(np.array(sums)), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def approximate_randomization(first: Statistics, second: Statistics, scores: Scores, trials: int, seed: int) -> float:
    """The two-sided p-value of the difference in score (Noreen 1989; Riezler and Maxwell 2005).

    Each trial swaps the two outputs of a random half of the sentences. A trial that ties counts against the
    difference, so equal outputs get p = 1.
    """
    random = np.random.default_rng(seed)
    first_sum, second_sum = first.sum(axis=0, keepdims=True), second.sum(axis=0, keepdims=True)
    observed = abs(scores(first_sum) - scores(second_sum))
    differences = (second - first)[(first != second).any(axis=1)]
    moved = np.array([random.integers(2, size=len(differences), dtype=np.bool_) @ differences for _ in range(trials)])
    as_large = abs(scores(first_sum + moved) - scores(second_sum - moved)) >= observed - TIE
    return (int(as_large.sum()) + 1) / (trials + 1)
