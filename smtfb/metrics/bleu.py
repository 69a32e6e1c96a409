"""Compiled BLEU, on text that is already tokenised. Scores lie in [0, 1]."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.bleu import fill_scores, fill_statistics

COLUMNS = 10


def bleu_statistics(outputs: Sequence[str], references: Sequence[str]) -> NDArray[np.float64]:
    """A row for each output of one sentence: 4 match counts, 4 totals, its length, the closest reference length."""
    if isinstance(outputs, str) or isinstance(references, str):
        raise TypeError("outputs and references are sequences of sentences")
    statistics = np.zeros((len(outputs), COLUMNS))
    fill_statistics(outputs, references, statistics)
    return statistics


def sentence_bleu(statistics: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's BLEU+1 (Lin and Och 2004): one is added to the counts for n >= 2; the brevity penalty is as usual."""
    return _scores(statistics, by_sentence=True)


def corpus_bleu(summed_statistics: NDArray[np.float64]) -> float:
    """The BLEU of one row, the sum over a corpus, with sacreBLEU's default smoothing."""
    return float(_scores(summed_statistics, by_sentence=False).item())


def length_figures(summed_statistics: NDArray[np.float64]) -> tuple[float, float]:
    """The brevity penalty, and the output's length as a share of the references'."""
    output, reference = summed_statistics[-2:].tolist()
    penalty = 1.0 if output >= reference else math.exp(1 - reference / output) if output else 0.0
    return penalty, output / reference if reference else 0.0


def _scores(statistics: NDArray[np.float64], by_sentence: bool) -> NDArray[np.float64]:
    statistics = np.ascontiguousarray(statistics, np.float64)
    scores = np.empty(statistics.shape[:-1])
    fill_scores(statistics.reshape(-1, statistics.shape[-1]), scores.reshape(-1), by_sentence)
    return scores
