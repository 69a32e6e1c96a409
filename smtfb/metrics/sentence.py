"""The compiled statistics of chrF and TER for several outputs of one sentence, and the scores of summed statistics."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb._ext import chrf
from smtfb._ext.line_search import fill_scores
from smtfb._ext.ter import EditCounter

Statistics: TypeAlias = NDArray[np.float64]
"""Rows of counts that add up over a corpus."""

CHRF_COLUMNS = 18


class Formula(IntEnum):
    """As in ext/metric_scores.pxd."""

    BLEU = 0
    CHRF = 1
    ERRORS = 2

    def scores(self, statistics: Statistics) -> NDArray[np.float64]:
        """Of each row, taken as a corpus. Higher is better, and a perfect output earns 1."""
        scores = np.empty(len(statistics))
        fill_scores(self, np.ascontiguousarray(statistics), scores)
        return scores


def chrf_statistics(outputs: Sequence[str], references: Sequence[str]) -> Statistics:
    """Each output takes the reference that suits it best."""
    tables = np.zeros((len(references), len(outputs), CHRF_COLUMNS))
    for reference, table in zip(references, tables, strict=True):
        chrf.fill_statistics(outputs, reference, table)
    best = np.argmax([Formula.CHRF.scores(table) for table in tables], axis=0)
    return tables[best, np.arange(len(outputs))]  # type: ignore[no-any-return]


def ter_statistics(outputs: Sequence[str], references: Sequence[str]) -> Statistics:
    """The edits to the nearest reference, and the references' mean length. Case does not count."""
    numbers: dict[str, int] = {}

    def numbered(line: str) -> list[int]:
        return [numbers.setdefault(word, len(numbers)) for word in line.lower().split()]

    wanted = list(map(numbered, references))
    counters, length = list(map(EditCounter, wanted)), sum(map(len, wanted)) / len(wanted)
    return np.array([(min(counter.edits(words) for counter in counters), length) for words in map(numbered, outputs)])
