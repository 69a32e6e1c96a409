"""The charts of the examples that are tuned on. They do not depend on the weights, so an epoch only searches them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.results import Result
from smtfb.learning.examples import Example
from smtfb.parallel import Resident
from smtfb.progress import Stopwatch
from smtfb.training.chart_model import ChartModel, Prepared
from smtfb.training.model import RefusedError

CHART_BYTES = 1_000_000_000
"""A process keeps charts up to this size, counting shared rules once for each chart. Others are made again."""


class Found(NamedTuple):
    model: ChartModel[Any]
    prepared: Prepared[Any]
    derivations: Derivations

    def text(self, index: int) -> str:
        """An output as the user would see it."""
        return self.model.write(self.prepared, self.derivations, index)


class Charts(Resident):
    """Threads may share one. `stand_ins` decode the examples that the model has learnt by heart."""

    def __init__(
        self,
        model: ChartModel[Any],
        stand_ins: Mapping[Example, ChartModel[Any]] | None = None,
        *,
        leave_one_out: bool,
    ) -> None:
        self.decoding = Stopwatch()
        self._model, self._stand_ins, self._leave_one_out = model, stand_ins or {}, leave_one_out
        self._kept: dict[Example, Prepared[Any]] = {}
        self._bytes = 0

    def home(self, example: Example) -> Example:
        """Each example goes back to the worker that has its chart."""
        return example

    def look_at(self, example: Example) -> Result:
        """Its words, or why it is refused."""
        try:
            prepared = self._prepared(example)
        except (RefusedError, OverflowError) as error:
            return Result(refusal=str(error))
        return Result((), prepared.words, prepared.unknown_words)

    def derive(self, example: Example, weights: Weights, k: int) -> Derivations | None:
        found = self.search(example, weights, k)
        return found.derivations if found else None

    def search(self, example: Example, weights: Weights, k: int) -> Found | None:
        """The k best distinct outputs, if there are any."""
        model, prepared = self._model_of(example), self._prepared(example)
        with self.decoding:
            try:
                derivations = model.derive(prepared, weights, k)
            except OverflowError:  # A line that `translate` would refuse must not end a long run.
                return None
        return Found(model, prepared, derivations) if derivations else None

    def force(self, example: Example, weights: Weights, outputs: Sequence[str]) -> Found | None:
        """The best derivation of any of these outputs."""
        model, prepared = self._model_of(example), self._prepared(example)
        with self.decoding:
            try:
                forced = [found for output in outputs if (found := model.force(prepared, output, weights))]
            except OverflowError:
                return None
        return Found(model, prepared, max(forced, key=lambda found: found.scores[0])) if forced else None

    def _model_of(self, example: Example) -> ChartModel[Any]:
        return self._stand_ins.get(example, self._model)

    def _prepared(self, example: Example) -> Prepared[Any]:
        if (prepared := self._kept.get(example)) is None:
            with self.decoding:
                pair = example.line if self._leave_one_out else None
                prepared = self._model_of(example).prepare(example.source, pair)
            if self._bytes < CHART_BYTES:
                self._bytes += prepared.chart.nbytes
                self._kept[example] = prepared
        return prepared
