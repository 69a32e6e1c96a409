"""The log-linear policy: a softmax over the k best distinct outputs of a chart model, under weights that move."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.weights import is_sparse
from smtfb.learning.examples import Example
from smtfb.learning.policy import Candidates, Term, softmax
from smtfb.parallel import ordered_map
from smtfb.progress import Stopwatch
from smtfb.training.chart_model import ChartModel, Prepared

CHART_BYTES = 1_000_000_000
"""Charts are kept between epochs up to this size, counting shared rules once for each chart. Others are made again."""
_RANK, _SAMPLE = 10, 100


class Units(NamedTuple):
    """Settings in these units suit any model, whatever the scale of its weights and the number of its features."""

    score: float
    """How far the tenth output is typically behind the first."""
    step: float
    """The length of the dense weights, shared out among the features in which those two outputs differ."""


@dataclass(frozen=True)
class Derived:
    """A candidate. Its text and features are worked out only if they are asked for."""

    output: str
    among: "DerivedList"
    index: int

    @property
    def text(self) -> str:
        return self.among.model.write(self.among.prepared, self.among.derivations, self.index)

    @property
    def features(self) -> dict[str, float]:
        return self.among.derivations.features(self.index)


class DerivedList(Candidates[Derived]):
    def __init__(self, model: ChartModel[Any], prepared: Prepared[Any], derivations: Derivations, scale: float) -> None:
        self.model, self.prepared, self.derivations = model, prepared, derivations
        self.outputs = derivations.outputs()
        self.scores = scale * np.array(derivations.scores)

    def __getitem__(self, index: int) -> Derived:
        return Derived(self.outputs[index], self, index)

    def expected_features(self) -> dict[str, float]:
        values, columns, starts, names = self.derivations.feature_rows()
        bounds = np.frombuffer(starts, np.int32)
        shares = np.repeat(softmax(self.scores), bounds[1:] - bounds[:-1])
        sums = np.bincount(np.frombuffer(columns, np.int32), shares * np.frombuffer(values))
        return dict(zip(names, sums.tolist(), strict=True))


class LogLinearPolicy:
    """Threads may ask for candidates while nobody changes `weights` or `scale`."""

    def __init__(
        self, model_of: Callable[[Example], ChartModel[Any]], weights: Weights, *, leave_one_out: bool
    ) -> None:
        """The models of different examples differ at most in their training data."""
        self.weights = Weights(weights)
        self.scale = 1.0
        """A probability is proportional to exp(scale * score)."""
        self.decoding = Stopwatch()
        self._model_of, self._leave_one_out = model_of, leave_one_out
        self._charts: dict[Example, Prepared[Any]] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def prepared(self, example: Example) -> Prepared[Any]:
        if (prepared := self._charts.get(example)) is None:
            with self.decoding:
                pair = example.line if self._leave_one_out else None
                prepared = self._model_of(example).prepare(example.source, pair)
            with self._lock:
                if self._bytes < CHART_BYTES:
                    self._bytes += prepared.chart.nbytes
                    self._charts[example] = prepared
        return prepared

    def candidates(self, example: Example, k: int, weights: Weights | None = None) -> DerivedList | None:
        model, prepared = self._model_of(example), self.prepared(example)
        with self.decoding:
            try:
                derivations = model.derive(prepared, self.weights if weights is None else weights, k)
            except OverflowError:  # A line that `translate` would refuse must not end a long run.
                return None
            return DerivedList(model, prepared, derivations, self.scale) if len(derivations) else None

    def reach(self, example: Example, outputs: Sequence[str]) -> Derived | None:
        model, prepared = self._model_of(example), self.prepared(example)
        with self.decoding:
            try:
                forced = [found for output in outputs if len(found := model.force(prepared, output, self.weights))]
            except OverflowError:
                return None
        best = max(forced, key=lambda derivations: derivations.scores[0], default=None)
        return None if best is None else DerivedList(model, prepared, best, self.scale).best

    def units(self, examples: Sequence[Example], jobs: int | None) -> Units:
        """From the first and the tenth output of some of the examples."""

        def contrast(example: Example) -> tuple[float, int]:
            if (found := self.candidates(example, _RANK)) is None:
                return 0, 0
            gradient = self.gradient(found, [Term(found.best, 1), Term(found[len(found.outputs) - 1], -1)])
            return (found.scores[0] - found.scores[-1]) / self.scale, len(gradient)

        contrasts = ordered_map(contrast, examples[:: max(1, len(examples) // _SAMPLE)], jobs)
        gap, features = (median([v for v in values if v > 1e-9] or [1]) for values in zip(*contrasts, strict=True))
        length = math.hypot(*(weight for name, weight in sorted(self.weights.items()) if not is_sparse(name)))
        return Units(float(gap), (length or 1) / features)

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
