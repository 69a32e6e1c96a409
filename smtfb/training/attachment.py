"""Links for target words that have no counterpart, but keep turning up beside the translation of one source word.

Agreement leaves `of` unlinked in `gruppe hunde / group of dogs`. A tight phrase cannot end in an unlinked word, so no
rule `gruppe -> group of` would be extracted, and translations would lose such words.
"""

import numpy as np
from numpy.typing import NDArray

from smtfb.text.corpus import Corpus

NO_LINK = 255
LEAST_SHARE = 0.15
"""Of a source word's occurrences, in which the same unlinked word must stand on the same side of its translation."""
PRIOR_OCCURRENCES = 3
"""Added to a source word's count, so that rare words do not take in all that stands beside them."""
ROUNDS = 2
"""The longest run of words that is attached on one side."""


def attach_unlinked(forward: NDArray[np.uint8], source: Corpus, target: Corpus) -> None:
    """Give unlinked words a neighbour's link. `forward` holds each target word's source position, or NO_LINK."""
    occurrences = np.bincount(source.words) + PRIOR_OCCURRENCES
    for _ in range(ROUNDS):
        unlinked = np.flatnonzero(forward == NO_LINK)
        pairs = np.searchsorted(target.starts, unlinked, side="right") - 1
        best = np.full(len(unlinked), LEAST_SHARE)
        chosen = forward[unlinked]
        for step in 1, -1:
            # At the edge of its sentence, a word is its own neighbour, and so finds no link.
            offered = forward[np.clip(unlinked + step, target.starts[pairs], target.starts[pairs + 1] - 1)]
            able = np.flatnonzero(offered != NO_LINK)
            heads = source.words[source.starts[pairs[able]] + offered[able]]
            shares = np.zeros(len(unlinked))
            shares[able] = _pair_counts(heads, target.words[unlinked[able]]) / occurrences[heads]
            chosen = np.where(shares > best, offered, chosen)
            best = np.maximum(best, shares)
        forward[unlinked] = chosen


def _pair_counts(firsts: NDArray[np.int32], seconds: NDArray[np.int32]) -> NDArray[np.int64]:
    """For each pair, how many are equal to it."""
    _, kinds, counts = np.unique(firsts.astype(np.int64) << 32 | seconds, return_inverse=True, return_counts=True)
    return counts[kinds]
