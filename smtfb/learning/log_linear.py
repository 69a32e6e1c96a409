"""The log-linear policy: a chart model under weights that a learner moves."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.learning.examples import Example
from smtfb.learning.policy import Candidates, Term
from smtfb.progress import Stopwatch
from smtfb.training.model import Model, Prepared

CHART_BYTES = 1_000_000_000
"""Charts are kept between epochs up to this size, counting shared rules once for each chart. Others are made again."""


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
    def __init__(self, model: Model[Any], prepared: Prepared[Any], derivations: Derivations) -> None:
        self.model, self.prepared, self.derivations = model, prepared, derivations
        self.outputs = derivations.outputs()
        self.scores = np.array(derivations.scores)

    def __getitem__(self, index: int) -> Derived:
        return Derived(self.outputs[index], self, index)


class LogLinearPolicy:
    """Threads may ask for candidates while nobody changes `weights`."""

    def __init__(self, model: Model[Any], *, leave_one_out: bool = True) -> None:
        self.model = model
        self.weights = Weights(model.weights)
        self.decoding = Stopwatch()
        self._leave_one_out = leave_one_out
        self._charts: dict[Example, Prepared[Any]] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def prepared(self, example: Example) -> Prepared[Any]:
        if (prepared := self._charts.get(example)) is None:
            with self.decoding:
                prepared = self.model.prepare(example.source, example.line if self._leave_one_out else None)
            with self._lock:
                if self._bytes < CHART_BYTES:
                    self._bytes += prepared.chart.nbytes
                    self._charts[example] = prepared
        return prepared

    def candidates(self, example: Example, k: int, weights: Weights | None = None) -> DerivedList | None:
        prepared = self.prepared(example)
        with self.decoding:
            derivations = self.model.derive(prepared, self.weights if weights is None else weights, k)
            return DerivedList(self.model, prepared, derivations) if len(derivations) else None

    def reach(self, example: Example, outputs: Sequence[str]) -> Derived | None:
        prepared = self.prepared(example)
        with self.decoding:
            forced = [found for output in outputs if len(found := self.model.force(prepared, output, self.weights))]
        best = max(forced, key=lambda derivations: derivations.scores[0], default=None)
        return None if best is None else DerivedList(self.model, prepared, best).best

    def gradient(self, terms: Iterable[Term[Derived]]) -> dict[str, float]:
        """For one example's terms, whose coefficients sum to 0 so that the normaliser cancels."""
        gradient: defaultdict[str, float] = defaultdict(float)
        for candidate, coefficient in terms:
            for name, value in candidate.features.items():
                gradient[name] += coefficient * value
        # Rounding leaves dust where features cancel, and adaptive optimisers would take full steps on it.
        return {name: value for name, value in gradient.items() if abs(value) > 1e-4}
