"""The metrics that tuners optimise, on text in the model's tokens. Higher is better, and a perfect output earns 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb._ext import chrf
from smtfb._ext.line_search import fill_scores
from smtfb._ext.ter import EditCounter
from smtfb.metrics.bleu import COLUMNS, bleu_statistics, sentence_bleu

Statistics: TypeAlias = NDArray[np.float64]

_CHRF_COLUMNS = 18


class Formula(IntEnum):
    """As in ext/metric_scores.pxd."""

    BLEU = 0
    CHRF = 1
    ERRORS = 2


@dataclass(frozen=True)
class TuningMetric:
    name: str
    statistics: Callable[[Sequence[str], Sequence[str]], Statistics]
    """From the outputs and the references of one sentence to a row for each output. Rows add up over a corpus."""
    columns: int
    formula: Formula

    def scores(self, statistics: Statistics) -> NDArray[np.float64]:
        """The metric of each row, taken as a corpus."""
        return _scores(self.formula, statistics)

    def score(self, statistics: Statistics) -> float:
        """The metric of the corpus that these rows make up."""
        return float(self.scores(statistics.sum(axis=0, keepdims=True))[0])

    def sentence_scores(self, outputs: Sequence[str], references: Sequence[str]) -> NDArray[np.float64]:
        statistics = self.statistics(outputs, references)
        return sentence_bleu(statistics) if self.formula == Formula.BLEU else self.scores(statistics)


def _scores(formula: Formula, statistics: Statistics) -> NDArray[np.float64]:
    scores = np.empty(len(statistics))
    fill_scores(formula, np.ascontiguousarray(statistics), scores)
    return scores


def _chrf_statistics(outputs: Sequence[str], references: Sequence[str]) -> Statistics:
    """Each output takes the reference that suits it best."""
    tables = np.zeros((len(references), len(outputs), _CHRF_COLUMNS))
    for reference, table in zip(references, tables, strict=True):
        chrf.fill_statistics(outputs, reference, table)
    best = np.argmax([_scores(Formula.CHRF, table) for table in tables], axis=0)
    return tables[best, np.arange(len(outputs))]  # type: ignore[no-any-return]


def _ter_statistics(outputs: Sequence[str], references: Sequence[str]) -> Statistics:
    """The edits to the nearest reference, and the references' mean length. Case does not count."""
    numbers: dict[str, int] = {}

    def numbered(line: str) -> list[int]:
        return [numbers.setdefault(word, len(numbers)) for word in line.lower().split()]

    wanted = list(map(numbered, references))
    counters, length = list(map(EditCounter, wanted)), sum(map(len, wanted)) / len(wanted)
    return np.array([(min(counter.edits(words) for counter in counters), length) for words in map(numbered, outputs)])


def _exact_statistics(outputs: Sequence[str], references: Sequence[str]) -> Statistics:
    return np.array([(output not in references, 1) for output in outputs], np.float64)


METRICS = {
    "bleu": TuningMetric("BLEU", bleu_statistics, COLUMNS, Formula.BLEU),
    "chrf": TuningMetric("chrF", _chrf_statistics, _CHRF_COLUMNS, Formula.CHRF),
    "ter": TuningMetric("100 - TER", _ter_statistics, 2, Formula.ERRORS),
    "exact": TuningMetric("exact match", _exact_statistics, 2, Formula.ERRORS),
}
