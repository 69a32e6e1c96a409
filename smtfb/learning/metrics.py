"""The metrics that tuners optimise, on text in the model's tokens. Higher is better, and a perfect output earns 1."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smtfb.metrics.bleu import COLUMNS, bleu_statistics, sentence_bleu
from smtfb.metrics.sentence import CHRF_COLUMNS, Formula, Statistics, chrf_statistics, ter_statistics


@dataclass(frozen=True)
class TuningMetric:
    name: str
    statistics: Callable[[Sequence[str], Sequence[str]], Statistics]
    """From the outputs and the references of one sentence to a row for each output. Rows add up over a corpus."""
    columns: int
    formula: Formula

    def scores(self, statistics: Statistics) -> NDArray[np.float64]:
        """The metric of each row, taken as a corpus."""
        return self.formula.scores(statistics)

    def score(self, statistics: Statistics) -> float:
        """The metric of the corpus that these rows make up."""
        return float(self.scores(statistics.sum(axis=0, keepdims=True))[0])

    def corpus_score(self, outputs: Iterable[str], references: Iterable[Sequence[str]]) -> float:
        """Out of 100, from one output and its references for each sentence."""
        rows = [self.statistics([output], own) for output, own in zip(outputs, references, strict=True)]
        return 100 * self.score(np.concatenate(rows))

    def sentence_scores(self, outputs: Sequence[str], references: Sequence[str]) -> NDArray[np.float64]:
        statistics = self.statistics(outputs, references)
        return sentence_bleu(statistics) if self.formula == Formula.BLEU else self.scores(statistics)


def _exact_statistics(outputs: Sequence[str], references: Sequence[str]) -> Statistics:
    return np.array([(output not in references, 1) for output in outputs], np.float64)


METRICS = {
    "bleu": TuningMetric("BLEU", bleu_statistics, COLUMNS, Formula.BLEU),
    "chrf": TuningMetric("chrF", chrf_statistics, CHRF_COLUMNS, Formula.CHRF),
    "ter": TuningMetric("100 - TER", ter_statistics, 2, Formula.ERRORS),
    "exact": TuningMetric("exact match", _exact_statistics, 2, Formula.ERRORS),
}
