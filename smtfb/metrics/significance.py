"""How much of a score, or of a difference, is the luck of the test set. Both tests work on statistics per sentence."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Statistics: TypeAlias = NDArray[np.float64]

CONFIDENCE = 0.95
TIE = 1e-9  # Differences this close are equal but for rounding.


def bootstrap_interval(
    statistics: Statistics, score: Callable[[Statistics], float], resamples: int, seed: int
) -> tuple[float, float]:
    """The percentile interval of the score over test sets drawn with replacement (Koehn 2004)."""
    random = np.random.default_rng(seed)
    size = len(statistics)
    scores = [
        score(np.bincount(random.integers(size, size=size), minlength=size) @ statistics) for _ in range(resamples)
    ]
    low, high = np.quantile(scores, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def approximate_randomization(
    first: Statistics, second: Statistics, score: Callable[[Statistics], float], trials: int, seed: int
) -> float:
    """The two-sided p-value of the difference in score (Noreen 1989; Riezler and Maxwell 2005).

    Each trial swaps the two outputs of a random half of the sentences. A trial that ties counts against the
    difference, so equal outputs get p = 1.
    """
    random = np.random.default_rng(seed)
    first_sum, second_sum = first.sum(axis=0), second.sum(axis=0)
    observed = abs(score(first_sum) - score(second_sum))
    differences = (second - first)[(first != second).any(axis=1)]
    as_large = 0
    for _ in range(trials):
        moved = random.integers(2, size=len(differences), dtype=np.bool_) @ differences
        as_large += abs(score(first_sum + moved) - score(second_sum - moved)) >= observed - TIE
    return (as_large + 1) / (trials + 1)
