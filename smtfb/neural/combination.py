"""The two parsers together: the network's log probability as a feature on the chart parser's k-best list."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from smtfb.decoding.results import Result, Scored
from smtfb.decoding.weights import read_weights, warn_of_unknown
from smtfb.neural.parser import FEATURE, BatchedParser, NeuralParser
from smtfb.semantic.parser import Parse, Parser
from smtfb.storage.outputs import digest
from smtfb.training.folder import WEIGHTS, Manifest

CHART_PART, NEURAL_PART, CHART = "chart", "neural", "Chart"
LISTED = 8
"""The chart parser's parses that are ranked again, at the least."""
FLOOR = -20.0
"""The least that the network's log probability counts as, also for a parse that it cannot write."""
TRIED_WEIGHTS = (0, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10)


@dataclass(slots=True)
class CombinedParse(Scored):
    chart: Parse = field(repr=False, compare=False)
    neural: float

    @property
    def features(self) -> dict[str, float]:
        return {CHART: self.chart.score, FEATURE: self.neural}

    @property
    def confidence(self) -> float:
        """The mean of the two parsers'."""
        return (self.chart.confidence + math.exp(self.neural)) / 2

    def as_object(self) -> dict[str, object]:
        return {**Scored.as_object(self), "confidence": self.confidence}


def rescored(
    chart: Parser, neural: NeuralParser, lines: Sequence[str], k: int, weights: Mapping[str, float]
) -> list[Result]:
    """Each question's list, best first."""
    results = [chart.decode(line, k) for line in lines]
    pairs = [(line, cast("Parse", p)) for line, result in zip(lines, results, strict=True) for p in result.hypotheses]
    tokens = [parse.derivations.output(parse.index) for _, parse in pairs]
    scores = iter(np.maximum(neural.score_tokens([line for line, _ in pairs], tokens), FLOOR).tolist())

    def combined(parse: Parse, score: float) -> CombinedParse:
        return CombinedParse(parse.output, weights[CHART] * parse.score + weights[FEATURE] * score, parse, score)

    lists = [[combined(cast("Parse", parse), next(scores)) for parse in result.hypotheses] for result in results]
    return [r._replace(hypotheses=sorted(ps, key=lambda p: -p.score)) for r, ps in zip(results, lists, strict=True)]


def fit_weight(chart: Parser, neural: NeuralParser, lines: Sequence[str], golds: Sequence[str], usual: float) -> float:
    """The network's weight with the most exact matches; of several, the nearest to the `usual` one."""
    right = np.zeros(len(TRIED_WEIGHTS))
    for result, gold in zip(rescored(chart, neural, lines, LISTED, {CHART: 1, FEATURE: 0}), golds, strict=True):
        if parses := cast("Sequence[CombinedParse]", result.hypotheses):
            scores = np.outer(TRIED_WEIGHTS, [parse.neural for parse in parses]) + [parse.score for parse in parses]
            right += np.array([chart.read_output(parse.output) == gold for parse in parses])[scores.argmax(1)]
    return max(zip(right, TRIED_WEIGHTS, strict=True), key=lambda tried: (tried[0], -abs(tried[1] - usual)))[1]


class CombinedParser(BatchedParser):
    """Its folder holds those of the two parsers, and the weights of their scores."""

    def _open(self) -> None:
        given = self.folder / WEIGHTS if self.options.weights is None else self.options.weights
        weights = given if isinstance(given, Mapping) else dict(read_weights(given).items())
        warn_of_unknown(weights, (CHART, FEATURE), "the weights")
        self.weights = {name: weights.get(name, 0) for name in (CHART, FEATURE)}
        chart, neural = self.folder / CHART_PART, self.folder / NEURAL_PART
        options = replace(self.options, weights=None)
        self.chart = Parser(chart, Manifest.load(chart), options)
        self.neural = NeuralParser(neural, Manifest.load(neural), options)
        self.language = self.chart.language

    @property
    def digest(self) -> str:
        return digest([self.chart.digest, self.neural.digest, repr(self.weights)])

    def _decode_all(self, lines: Sequence[str], k: int) -> list[Result]:
        results = rescored(self.chart, self.neural, lines, max(k, LISTED), self.weights)
        return [result._replace(hypotheses=result.hypotheses[:k]) for result in results]
