"""From a model and a definition of its policy to its choices for each source."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest
from smtfb.decoding.forests import Distribution, Weights, kbest, prune
from smtfb.decoding.results import Hypothesis, Result
from smtfb.learning.logs.choices import Choices, ListedChoices
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.learning.logs.outputs import restrict_to_text
from smtfb.parallel import Workers
from smtfb.training.chart_model import ChartModel, Prepared
from smtfb.training.model import Model, RefusedError


class HasSource(Protocol):
    @property
    def source(self) -> str: ...


Item = TypeVar("Item", bound=HasSource)
Mapped = TypeVar("Mapped")


def choices_for(model: Model[Any], definition: PolicyDefinition, source: str) -> Choices:
    if definition.over != "forest":
        return ListedChoices(model, model.decode(source, definition.k, distinct=definition.distinct), definition.alpha)
    translator = cast("ChartModel[Any]", model)
    try:
        return ForestChoices(translator, translator.prepare(source), definition)
    except (RefusedError, OverflowError) as error:
        return ListedChoices(model, Result(refusal=str(error)), definition.alpha)


def map_choices(
    model: Model[Any],
    definition: PolicyDefinition,
    function: Callable[[Item, Choices], Mapped],
    items: Iterable[Item],
    workers: Workers,
) -> Iterator[Mapped]:
    """A function of each item and the choices for its source."""
    if isinstance(model, ChartModel):
        return workers.map(lambda item: function(item, choices_for(model, definition, item.source)), items)
    # `stream` lets a neural parser decode in batches.
    items, ahead = tee(items)
    sources = (item.source for item in ahead)
    results = model.stream(sources, definition.k, distinct=definition.distinct, jobs=workers.jobs)
    return map(function, items, (ListedChoices(model, result, definition.alpha) for result in results))


def pruned_forest(model: ChartModel[Any], prepared: Prepared[Any], weights: Weights, edges: int) -> Forest:
    """The set of the forest policy."""
    return prune(model.decoder.forest(prepared.chart, weights, 0, edges), weights, edges)


class ForestChoices(Choices):
    """A text's probability is the inside score of its own derivations over that of the whole forest."""

    def __init__(self, model: ChartModel[Any], prepared: Prepared[Any], definition: PolicyDefinition) -> None:
        self._model, self._prepared, self._alpha = model, prepared, definition.alpha
        self.forest = pruned_forest(model, prepared, model.weights, definition.k)
        self._distribution = Distribution(self.forest, model.weights, definition.alpha)
        self.result = self._result(kbest(self.forest, model.weights, 1))

    def probability(self, text: str) -> float:
        if not self.forest:
            return float(not text.strip())
        own = restrict_to_text(self._model, self.forest, text, self._prepared)
        inside = Distribution(own, self._model.weights, self._alpha).log_partition
        return math.exp(min(inside - self._distribution.log_partition, 0.0))

    def _pick(self, random: np.random.Generator) -> Result:
        return self._result(self._distribution.sample(1, int(random.integers(2**63))))

    def _result(self, found: Derivations) -> Result:
        prepared = self._prepared
        listed = [Hypothesis(self._model.write(prepared, found, 0), score, found, 0) for score in found.scores]
        return Result(listed, prepared.words, prepared.unknown_words)
