"""The metrics that are reported. Each is additive statistics per sentence, and a score from 0 to 100 of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import InputError, excerpt
from smtfb.metrics.answers import AnswerScores, answer_statistics
from smtfb.metrics.bleu import bleu_statistics, length_figures
from smtfb.metrics.sentence import Formula, Statistics, chrf_statistics, ter_statistics
from smtfb.text.tokenizer import normalize

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric as SacrebleuMetric


class Metric(ABC):
    def __init__(self, tokenized: bool, lowercase: bool) -> None:
        self._tokenized, self._lowercase = tokenized, lowercase

    @abstractmethod
    def statistics(self, outputs: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> list[Statistics]:
        """For each output, a row for each of its lines. Outputs and references are whole texts of equal length."""

    @abstractmethod
    def scores(self, sums: Statistics) -> NDArray[np.float64]:
        """Of each row, which is the sum over a text."""

    @abstractmethod
    def signature(self, references: int) -> str:
        """The settings on which a score depends, given the number of reference texts."""

    def details(self, summed: Statistics) -> dict[str, float]:
        """Figures that explain the score."""
        return {}

    def _cased(self, line: str) -> str:
        return line.lower() if self._lowercase else line


class _SacrebleuTwin(Metric):
    """Compiled, and equal to one of sacreBLEU's metrics, whose signature it therefore takes."""

    @abstractmethod
    def _original(self) -> "SacrebleuMetric": ...

    @abstractmethod
    def _sentence(self, outputs: Sequence[str], references: Sequence[str]) -> Statistics:
        """A row for each output of one sentence."""

    def statistics(self, outputs: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> list[Statistics]:
        sides = (zip(*(map(self._cased, text) for text in texts), strict=True) for texts in (outputs, references))
        return list(np.stack(list(map(self._sentence, *sides)), axis=1))

    def signature(self, references: int) -> str:
        original = self._original()
        original.num_refs = references
        return f"sacrebleu|{original.get_signature()}"


class _Bleu(_SacrebleuTwin):
    def __init__(self, tokenized: bool, lowercase: bool) -> None:
        from sacrebleu import BLEU

        super().__init__(tokenized, lowercase)
        self._bleu = bleu = BLEU(lowercase=lowercase, tokenize="none" if tokenized else "13a")
        # No rule of 13a looks past white space, so each distinct word is tokenised only once.
        self._tokens = cache(lambda word: word if word.isalnum() else bleu.tokenizer(word))

    def _original(self) -> "SacrebleuMetric":
        return self._bleu

    def _sentence(self, outputs: Sequence[str], references: Sequence[str]) -> Statistics:
        return bleu_statistics(list(map(self._tokenize, outputs)), list(map(self._tokenize, references)))

    def _tokenize(self, line: str) -> str:
        return line if self._tokenized else " ".join(map(self._tokens, line.split()))

    def scores(self, sums: Statistics) -> NDArray[np.float64]:
        return 100 * Formula.BLEU.scores(sums)

    def details(self, summed: Statistics) -> dict[str, float]:
        return dict(zip(("brevity_penalty", "length_ratio"), length_figures(summed), strict=True))


class _Chrf(_SacrebleuTwin):
    def _original(self) -> "SacrebleuMetric":
        from sacrebleu import CHRF

        return CHRF(lowercase=self._lowercase)

    def _sentence(self, outputs: Sequence[str], references: Sequence[str]) -> Statistics:
        return chrf_statistics(outputs, references)

    def scores(self, sums: Statistics) -> NDArray[np.float64]:
        return 100 * Formula.CHRF.scores(sums)


class _Ter(_SacrebleuTwin):
    def _original(self) -> "SacrebleuMetric":
        from sacrebleu import TER

        return TER()

    def _sentence(self, outputs: Sequence[str], references: Sequence[str]) -> Statistics:
        return ter_statistics(outputs, references)

    def scores(self, sums: Statistics) -> NDArray[np.float64]:
        """Against references without a word, any edit at all makes 100."""
        edits, lengths = sums.T
        return 100 * np.divide(edits, lengths, out=np.sign(edits), where=lengths > 0)  # type: ignore[no-any-return]


class _LineMetric(Metric):
    """A metric that finds a whole line right or wrong."""

    @abstractmethod
    def _text(self, lines: Sequence[str], accepted: Sequence[Sequence[str]]) -> Statistics:
        """A row for each line of one output, given all that is accepted on that line."""

    def statistics(self, outputs: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> list[Statistics]:
        accepted = list(zip(*map(self._plain, references), strict=True))
        return [self._text(self._plain(output), accepted) for output in outputs]

    def signature(self, references: int) -> str:
        case = "lc" if self._lowercase else "mixed"
        return f"smtfb|nrefs:{references}|case:{case}|norm:{'no' if self._tokenized else 'yes'}"

    def _plain(self, lines: Sequence[str]) -> list[str]:
        return [self._cased(" ".join((line if self._tokenized else normalize(line)).split())) for line in lines]


class _ExactMatch(_LineMetric):
    def _text(self, lines: Sequence[str], accepted: Sequence[Sequence[str]]) -> Statistics:
        return np.array([(line in right, True) for line, right in zip(lines, accepted, strict=True)], np.float64)

    def scores(self, sums: Statistics) -> NDArray[np.float64]:
        shares: NDArray[np.float64] = sums[:, 0] / sums[:, 1]
        return 100 * shares


class _AnswerF1(_LineMetric):
    def _text(self, lines: Sequence[str], accepted: Sequence[Sequence[str]]) -> Statistics:
        return answer_statistics(lines, accepted)

    def scores(self, sums: Statistics) -> NDArray[np.float64]:
        return np.array([100 * AnswerScores.from_statistics(row).f1 for row in sums.tolist()])

    def details(self, summed: Statistics) -> dict[str, float]:
        scores = AnswerScores.from_statistics(summed)
        return {"precision": 100 * scores.precision, "recall": 100 * scores.recall}


_METRICS: dict[str, Callable[[bool, bool], Metric]] = {
    "bleu": _Bleu,
    "chrf": _Chrf,
    "ter": _Ter,
    "exact": _ExactMatch,
    "answer-f1": _AnswerF1,
}


def metric_named(name: str, *, tokenized: bool = False, lowercase: bool = False) -> Metric:
    if name not in _METRICS:
        raise InputError(f"unknown metric {excerpt(name)}; choose from {', '.join(_METRICS)}")
    return _METRICS[name](tokenized, lowercase)
