"""B2S for translation (Lawrence 2018, section 7.3.3): MERT, with logged outputs in place of references."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.forests import StoredForests, kbest
from smtfb.errors import InputError
from smtfb.learning.counterfactual.forest_store import ForestFile, ForestStore, Sources
from smtfb.learning.counterfactual.lesson import Defaults, Lesson
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.counterfactual.shards import Shard
from smtfb.learning.counterfactual.validation import dev_bleu
from smtfb.learning.examples import Example
from smtfb.learning.history import History
from smtfb.learning.metrics import METRICS
from smtfb.learning.reference.batch import BatchLearner
from smtfb.learning.reference.mert import Mert
from smtfb.learning.settings import TuneSettings
from smtfb.parallel import Resident
from smtfb.training.chart_model import ChartModel

ENTRIES = 2000
DEFAULTS = Defaults(epochs=6, patience=3, batch_size=ENTRIES, must_update=False)
"""The model that wrote a deterministic log gives these references already, and has nothing to update."""


@dataclass(frozen=True)
class _StoredLists(Resident):
    """A `Lister`."""

    store: ForestStore
    places: Mapping[Example, tuple[ForestFile, int]]
    opened: dict[Path, StoredForests] = field(default_factory=dict)

    def home(self, example: Example) -> str:
        return self.places[example][0].home()

    def derive(self, example: Example, weights: Weights, k: int) -> Derivations | None:
        file, place = self.places[example]
        if file.path not in self.opened:
            self.opened[file.path] = file.open()
        return kbest(self.opened[file.path][place], weights, k) or None

    def gives_already(self, example: Example) -> bool:
        """Whether the starting weights prefer the logged output."""
        best = self.derive(example, self.store.weights, 1)
        return best is None or best.output(0) in example.references


def bandit_to_supervised(
    model: ChartModel[Any], lesson: Lesson, shards: Sequence[Shard], store: ForestStore
) -> tuple[dict[str, float], History]:
    if lesson.settings.features == "sparse":
        raise InputError("b2s is MERT, which moves dense weights only; leave out --features sparse")
    logbook, workers, tuning = lesson.logbook, lesson.workers, TuneSettings("mert")

    def example(number: int) -> Example:
        return Example(number, logbook[number].source, (model.read_output(logbook[number].output),))

    chosen = _chosen(lesson, lesson.training, ENTRIES)
    places = dict(_places(logbook, shards, logbook.sources[chosen], store))
    lists = _StoredLists(store, {example(number): places[logbook.sources[number]] for number in chosen.tolist()})
    examples = list(lists.places)
    held = _chosen(lesson, lesson.held_out, ENTRIES // 10) if len(lesson.held_out) else chosen
    dev = lesson.dev.examples if lesson.dev else list(map(example, held.tolist()))
    mert = Mert(model.dense_features, tuning.restarts, tuning.directions, workers.jobs)
    learner = BatchLearner(lists, model.weights, examples, mert, METRICS["bleu"], tuning.kbest, workers)
    is_own = all(list(workers.map(lists.gives_already, examples, home=lists.home)))
    return lesson.train(learner, dev_bleu(model, dev, lambda: store), DEFAULTS._replace(converges=is_own))


def _chosen(lesson: Lesson, entries: Numbers, count: int) -> Numbers:
    order = np.random.default_rng(lesson.settings.seed).permutation(entries)
    if lesson.settings.b2s == "top":
        order = order[np.argsort(-lesson.logbook.rewards[order], kind="stable")]
    return np.sort(order[:count])


def _places(
    logbook: Logbook, shards: Sequence[Shard], sources: Numbers, store: ForestStore
) -> Iterator[tuple[int, tuple[ForestFile, int]]]:
    """Each source's file and its place there. Only these sources are decoded, unless another run has left a shard."""
    missing = {file.sources.name for file in store.missing(store.file(shard.texts) for shard in shards)}
    files = []
    for shard in shards:
        if not len(wanted := shard.sources[np.isin(shard.sources, sources)]):
            continue
        if shard.texts.name in missing:
            files.append((store.file(Sources.of(shard.texts.model, partial(logbook.source_texts, wanted))), wanted))
        else:
            files.append((store.file(shard.texts), shard.sources))
    list(store.workers.map(lambda file: len(file.open()), [f for f, _ in files], home=ForestFile.home, large=True))
    for file, numbers in files:
        yield from ((source, (file, place)) for place, source in enumerate(numbers.tolist()))
