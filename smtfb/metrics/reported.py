"""The metrics that are reported. Each is additive statistics per sentence, and a score from 0 to 100 of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import InputError, excerpt
from smtfb.metrics.answers import AnswerScores, answer_statistics
from smtfb.text.tokenizer import normalize

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric as SacrebleuMetric


class Metric(ABC):
    higher_is_better = True

    @abstractmethod
    def statistics(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        """A row for each output. `references` holds whole texts, each with a line for every output."""

    @abstractmethod
    def score(self, summed: NDArray[np.float64]) -> float: ...

    @abstractmethod
    def signature(self, references: int) -> str:
        """The settings on which a score depends, given the number of reference texts."""

    def details(self, summed: NDArray[np.float64]) -> dict[str, float]:
        """Figures that explain the score."""
        return {}


def metric_named(name: str, *, tokenized: bool = False, lowercase: bool = False) -> Metric:
    if name == "exact":
        return _ExactMatch(tokenized, lowercase)
    if name == "answer-f1":
        return _AnswerF1(tokenized, lowercase)
    from sacrebleu import BLEU, CHRF, TER

    if name == "bleu":
        return _Bleu(BLEU(lowercase=lowercase, tokenize="none" if tokenized else "13a", force=True))
    if name == "chrf":
        return _Sacrebleu(CHRF(lowercase=lowercase))
    if name == "ter":
        return _Ter(TER())
    raise InputError(f"unknown metric {excerpt(name)}; choose bleu, chrf, ter, exact or answer-f1")


class _Sacrebleu(Metric):
    """sacreBLEU has no public call for statistics; these are the two on which its own significance tests rest."""

    def __init__(self, metric: "SacrebleuMetric") -> None:
        self._metric = metric

    def statistics(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        # Line by line, since it would otherwise hold the n-grams of all references at once.
        rows = [
            self._metric._extract_corpus_statistics([output], [[line] for line in lines])[0]
            for output, *lines in zip(outputs, *references, strict=True)
        ]
        return np.array(rows, np.float64)

    def score(self, summed: NDArray[np.float64]) -> float:
        return float(self._metric._compute_score_from_stats(summed.tolist()).score)

    def signature(self, references: int) -> str:
        self._metric.num_refs = references
        return f"sacrebleu|{self._metric.get_signature()}"


class _Bleu(_Sacrebleu):
    def score(self, summed: NDArray[np.float64]) -> float:
        return min(100.0, super().score(summed))  # Rounding puts a perfect score a little above.

    def details(self, summed: NDArray[np.float64]) -> dict[str, float]:
        bleu = self._metric._compute_score_from_stats(summed.tolist())
        return {"brevity_penalty": bleu.bp, "length_ratio": bleu.ratio}


class _Ter(_Sacrebleu):
    higher_is_better = False


class _LineMetric(Metric):
    """A metric that finds a whole line right or wrong."""

    def __init__(self, tokenized: bool, lowercase: bool) -> None:
        self._tokenized = tokenized
        self._lowercase = lowercase

    def signature(self, references: int) -> str:
        case = "lc" if self._lowercase else "mixed"
        return f"smtfb|nrefs:{references}|case:{case}|norm:{'no' if self._tokenized else 'yes'}"

    def _plain(self, lines: Sequence[str]) -> list[str]:
        plain = (" ".join((line if self._tokenized else normalize(line)).split()) for line in lines)
        return [line.lower() if self._lowercase else line for line in plain]


class _ExactMatch(_LineMetric):
    def statistics(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        lines = zip(self._plain(outputs), *map(self._plain, references), strict=True)
        return np.array([(output in accepted, True) for output, *accepted in lines], np.float64)

    def score(self, summed: NDArray[np.float64]) -> float:
        return float(100 * summed[0] / summed[1])


class _AnswerF1(_LineMetric):
    def statistics(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        return answer_statistics(self._plain(outputs), zip(*map(self._plain, references), strict=True))

    def score(self, summed: NDArray[np.float64]) -> float:
        return 100 * AnswerScores.from_statistics(summed).f1

    def details(self, summed: NDArray[np.float64]) -> dict[str, float]:
        scores = AnswerScores.from_statistics(summed)
        return {"precision": 100 * scores.precision, "recall": 100 * scores.recall}
