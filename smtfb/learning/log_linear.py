"""The log-linear policy: a softmax over the k best distinct outputs of a chart model, under weights that move."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from smtfb.decoding.weights import is_sparse
from smtfb.learning.charts import Charts, Found
from smtfb.learning.examples import Example
from smtfb.learning.moving_weights import MovingWeights
from smtfb.learning.policy import Candidates, Term, softmax
from smtfb.parallel import Workers

_RANK, _SAMPLE = 10, 100


class Units(NamedTuple):
    """Settings in these units suit any model, whatever the scale of its weights and the number of its features."""

    score: float
    """How far the tenth output is typically behind the first."""
    step: float
    """The length of the dense weights, shared out among the features in which those two outputs differ."""
    usual: Mapping[str, float]
    """Each feature's mean absolute value in a first output."""


@dataclass(frozen=True)
class Derived:
    """A candidate. Its text and features are worked out only if they are asked for."""

    output: str
    found: Found
    index: int

    @property
    def text(self) -> str:
        return self.found.text(self.index)

    @property
    def features(self) -> dict[str, float]:
        return self.found.derivations.features(self.index)


class DerivedList(Candidates[Derived]):
    def __init__(self, found: Found, scale: float) -> None:
        self._found, self.outputs = found, found.derivations.outputs()
        self.scores = scale * np.array(found.derivations.scores)

    def __getitem__(self, index: int) -> Derived:
        return Derived(self.outputs[index], self._found, index)

    def expected_features(self) -> dict[str, float]:
        values, columns, starts, names = self._found.derivations.feature_rows()
        bounds = np.frombuffer(starts, np.int32)
        shares = np.repeat(softmax(self.scores), bounds[1:] - bounds[:-1])
        sums = np.bincount(np.frombuffer(columns, np.int32), shares * np.frombuffer(values))
        return dict(zip(names, sums.tolist(), strict=True))


@dataclass
class LogLinearPolicy:
    """Threads may ask for candidates while nobody changes `weights` or `scale`."""

    charts: Charts
    weights: MovingWeights
    scale: float = 1.0
    """A probability is proportional to exp(scale * score)."""

    def candidates(self, example: Example, k: int) -> DerivedList | None:
        found = self.charts.search(example, self.weights.now, k)
        return DerivedList(found, self.scale) if found else None

    def reach(self, example: Example, outputs: Sequence[str]) -> Derived | None:
        found = self.charts.force(example, self.weights.now, outputs)
        return DerivedList(found, self.scale).best if found else None

    def units(self, examples: Sequence[Example], workers: Workers) -> Units:
        """From the first and the tenth output of some of the examples."""

        sample = examples[:: max(1, len(examples) // _SAMPLE)]
        gaps, differing, usual = [], [], Counter[str]()
        for gap, count, features in workers.map(self._contrast, sample, home=self.charts.home):
            gaps.append(gap)
            differing.append(count)
            usual.update({name: abs(value) / len(sample) for name, value in features.items()})
        length = math.hypot(*(weight for name, weight in sorted(self.weights.now.items()) if not is_sparse(name)))
        return Units(_typical(gaps), (length or 1) / _typical(differing), usual)

    def _contrast(self, example: Example) -> tuple[float, int, dict[str, float]]:
        """The gap in score, the number of features that differ, and the first output's features."""
        if (found := self.candidates(example, _RANK)) is None:
            return 0, 0, {}
        gradient = self.gradient(found, [Term(found.best, 1), Term(found[len(found.outputs) - 1], -1)])
        return (found.scores[0] - found.scores[-1]) / self.scale, len(gradient), found.best.features

    def gradient(self, candidates: DerivedList, terms: Sequence[Term[Derived]]) -> dict[str, float]:
        """Of one example's terms, divided by `scale`."""
        weighted = [(term.candidate.features, term.coefficient) for term in terms]
        if abs(total := sum(term.coefficient for term in terms)) > 1e-9:  # Otherwise the normaliser cancels.
            weighted.append((candidates.expected_features(), -total))
        gradient: defaultdict[str, float] = defaultdict(float)
        for features, coefficient in weighted:
            for name, value in features.items():
                gradient[name] += coefficient * value
        # Rounding leaves dust where features cancel, and adaptive optimisers would take full steps on it.
        return {name: value for name, value in gradient.items() if abs(value) > 1e-4}


def _typical(values: Sequence[float]) -> float:
    return float(median([value for value in values if value > 1e-9] or [1]))
