"""B2S for translation (Lawrence 2018, section 7.3.3): MERT, with logged outputs in place of references."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.errors import InputError
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.lesson import Defaults, Lesson
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.counterfactual.shards import Shard
from smtfb.learning.counterfactual.validation import dev_bleu
from smtfb.learning.examples import Example
from smtfb.learning.history import History
from smtfb.learning.log_linear import DerivedList, LogLinearPolicy
from smtfb.learning.metrics import METRICS
from smtfb.learning.reference.batch import BatchLearner
from smtfb.learning.reference.mert import Mert
from smtfb.learning.settings import TuneSettings
from smtfb.training.chart_model import ChartModel

ENTRIES = 2000
DEFAULTS = Defaults(epochs=6, patience=3, batch_size=ENTRIES, must_update=False)
"""The model that wrote a deterministic log gives these references already, and has nothing to update."""


class _ForestLists(LogLinearPolicy):
    def __init__(self, model: ChartModel[Any], forests: Mapping[Example, Forest]) -> None:
        super().__init__(lambda _example: model, model.weights, leave_one_out=False)
        self._model, self._forests = model, forests

    def candidates(self, example: Example, k: int, weights: Weights | None = None) -> DerivedList | None:
        found = kbest(self._forests[example], self.weights if weights is None else weights, k)
        return DerivedList(self._model, cast("Any", None), found, self.scale) if len(found) else None


def bandit_to_supervised(
    model: ChartModel[Any], lesson: Lesson, shards: Sequence[Shard], store: ForestStore
) -> tuple[dict[str, float], History]:
    if lesson.settings.features == "sparse":
        raise InputError("b2s is MERT, which moves dense weights only; leave out --features sparse")
    logbook, tuning = lesson.logbook, TuneSettings("mert")

    def example(number: int) -> Example:
        return Example(number, logbook[number].source, (model.read_output(logbook[number].output),))

    chosen = _chosen(lesson, lesson.training, ENTRIES)
    found = _forests(shards, logbook.sources[chosen], store, model.weights)
    forests = {example(number): found[logbook.sources[number]] for number in chosen.tolist()}
    held = _chosen(lesson, lesson.held_out, ENTRIES // 10) if len(lesson.held_out) else chosen
    dev = lesson.dev.examples if lesson.dev else list(map(example, held.tolist()))
    mert = Mert(model.dense_features, tuning.restarts, tuning.directions, lesson.jobs)
    learner = BatchLearner(
        _ForestLists(model, forests), list(forests), mert, METRICS["bleu"], tuning.kbest, lesson.jobs
    )
    is_own = all(
        kbest(forest, model.weights, 1).outputs() == [*e.references] for e, forest in forests.items() if forest
    )
    validation = dev_bleu(model, dev, lambda: (store, model.weights))
    return lesson.train(learner, validation, DEFAULTS._replace(converges=is_own))


def _chosen(lesson: Lesson, entries: Numbers, count: int) -> Numbers:
    order = np.random.default_rng(lesson.settings.seed).permutation(entries)
    if lesson.settings.b2s == "top":
        order = order[np.argsort(-lesson.logbook.rewards[order], kind="stable")]
    return np.sort(order[:count])


def _forests(shards: Sequence[Shard], sources: Numbers, store: ForestStore, weights: Weights) -> dict[int, Forest]:
    """From the whole shard's file if another run has left one, since they are the same."""
    found: dict[int, Forest] = {}
    for shard in shards:
        if not len(wanted := np.intersect1d(shard.sources, sources)):
            continue
        if not store.path(shard.model, weights, shard.texts()).exists():
            shard = Shard(shard.model, shard.logbook, wanted)
        stored = store.forests(shard.model, weights, shard.texts())
        found |= {source: stored[int(np.searchsorted(shard.sources, source))] for source in wanted.tolist()}
    return found
