"""Hypergraph re-decoding: keeps a log's forests and candidates close enough to weights that move.

A search costs some fifty times as much as listing candidates from its forest, and listing fifty times as much as
scoring the list again. So each is repeated only when a sample shows that what it gave has gone stale.
"""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.candidates import Columns
from smtfb.learning.counterfactual.estimators import Values, effective_sample_size
from smtfb.learning.counterfactual.forest_policy import ForestScorer
from smtfb.learning.counterfactual.forest_store import ForestStore, ensure
from smtfb.learning.counterfactual.learner import Scores, evidence_of
from smtfb.learning.counterfactual.lesson import Lesson
from smtfb.learning.counterfactual.listed_scorer import ListedScorer, Scorer
from smtfb.learning.counterfactual.listing import SAMPLED_SHARDS, Listing, Table, common_sparse_features, evenly
from smtfb.learning.counterfactual.reward_model import RewardModel
from smtfb.learning.counterfactual.shards import DecodedShard, Shard, decode_shards
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.progress import log
from smtfb.storage.arrays import save_array
from smtfb.storage.outputs import digest, replacing
from smtfb.training.chart_model import ChartModel

PROBED = 10
"""Sources of each sampled shard."""
STALE_LIST, STALE_FOREST = 0.75, 0.75
"""The mean by which the best output of a list may trail its forest's, and that a new search's, in weights' lengths."""
KEPT_SAMPLE = 0.8
"""The share of the effective sample size that new lists must keep."""


class Redecoding:
    """What the starting weights give goes in the store's folder, where other runs can use it. The rest is scratch."""

    def __init__(
        self,
        model: ChartModel[Any],
        lesson: Lesson,
        shards: list[Shard],
        definition: PolicyDefinition,
        store: ForestStore,
    ) -> None:
        self._model, self._lesson, self._shards, self._workers = model, lesson, shards, lesson.workers
        self.definition, self._folder = definition, store.folder
        self._scratch = store.folder / f"run-{digest([str(lesson.checkpoints), repr(lesson.run)])[:16]}"
        self._listed = PolicyDefinition(alpha=definition.alpha) if definition.over == "forest" else definition
        self.store, self._decoded = store, decode_shards(shards, store)
        """Of the forests that are in use."""
        sparse = lesson.settings.features == "sparse"
        found = common_sparse_features(self._decoded, store, self._listed.k) if sparse else []
        self.columns = Columns([*model.dense_features, *found])
        self.start = np.array([model.weights[name] for name in self.columns.names])
        self.decoded_under = self.listed_under = self.start
        tables, self.reward_model = self._list(self._decoded, self.start), None
        if lesson.settings.estimator.control:
            choices = {"regressor": lesson.regressor, "seed": lesson.settings.seed}
            self.reward_model = RewardModel(lesson.logbook, tables, lesson.training, lesson.workers, **choices)
        self.tables = list(map(self._with_predictions, tables))

    def named(self, weights: Values) -> dict[str, float]:
        """With the model's weights that do not move."""
        moving = zip(self.columns.names, weights.tolist(), strict=True)
        return dict(self._model.weights.items()) | {n: w for n, w in moving if w or n in self._model.weights}

    @property
    def listed_scorer(self) -> ListedScorer:
        return self._scorer_of(self.tables, self.listed_under)

    @property
    def scorer(self) -> Scorer:
        if self.definition.over != "forest":
            return self.listed_scorer
        return ForestScorer(self._decoded, self.store, self.columns, self.definition.alpha)

    def covers(self, weights: Values, length: float) -> bool:
        """Whether the lists hold the outputs that these weights prefer. `length` is the weights' own, in nats."""
        lags = partial(_list_lags, Weights(self.named(weights)), weights - self.listed_under)
        return self._mean_lag(lags, 5 * PROBED) <= STALE_LIST * length

    def renew(self, weights: Values, length: float) -> bool:
        """List again, and decode again if need be; unless the log would have little to say about the new lists.

        Among outputs that are all unlike the logged ones, only the reward model would steer, and it is easily misled.
        """
        place = len(self._decoded) // 2
        old = self._sample_size(self.tables[place], self.listed_under, weights)
        if self._sample_size(self._list([self._decoded[place]], weights)[0], weights, weights) < KEPT_SAMPLE * old:
            return False
        refresh = self._lesson.settings.refresh and self._forest_lag(weights) > STALE_FOREST * length
        log.info("the weights have moved far: %s again", "decoding" if refresh else "listing candidates")
        for part in ("tables", "forests") if refresh else ("tables",):
            self._remove(self._scratch / part)
        self.move_to(weights if refresh else self.decoded_under, weights)
        return True

    def move_to(self, decoded_under: Values, listed_under: Values) -> None:
        if not np.array_equal(decoded_under, self.decoded_under):
            self.store = self.store.under(Weights(self.named(decoded_under)), self._scratch / "forests")
            self.decoded_under, self._decoded = decoded_under, decode_shards(self._shards, self.store)
        self.listed_under = listed_under
        self.tables = list(map(self._with_predictions, self._list(self._decoded, listed_under)))

    def clean_up(self) -> None:
        self._remove(self._scratch)

    def _remove(self, folder: Path) -> None:
        self._workers.on_each(partial(shutil.rmtree, folder, ignore_errors=True))

    def _list(self, shards: list[DecodedShard], weights: Values) -> list[Table]:
        folder = self._folder if np.array_equal(weights, self.start) else self._scratch / "tables"
        return Listing(Weights(self.named(weights)), self._listed, self.columns).tables(shards, folder, self._workers)

    def _with_predictions(self, table: Table) -> Table:
        if not self.reward_model:
            return table
        path = self._scratch / "tables" / f"{table.folder.name}.npy"
        return replace(table, predictions=partial(_stored, path, self.reward_model.predictor(table)))

    def _scorer_of(self, tables: list[Table], listed_under: Values) -> ListedScorer:
        return ListedScorer(tables, len(self._lesson.logbook), listed_under, self.definition.alpha, self._workers)

    def _sample_size(self, table: Table, listed_under: Values, weights: Values) -> float:
        scores = Scores(self._scorer_of([table], listed_under).score(weights).log_probabilities[table.entries])
        evidence = evidence_of(self._lesson.logbook, table.entries, scores, self._lesson.settings)
        return effective_sample_size(evidence.log_weights)

    def _forest_lag(self, weights: Values) -> float:
        each = PROBED * SAMPLED_SHARDS // min(len(self._decoded), SAMPLED_SHARDS)
        return self._mean_lag(partial(_forest_lags, Weights(self.named(weights))), each)

    def _mean_lag(self, lags_of: Callable[["_Probe"], list[float]], sources_each: int) -> float:
        """Over some sources of some shards, in nats."""
        probes = [
            _Probe(decoded, table, evenly(range(len(table.sources)), sources_each))
            for decoded, table in evenly(list(zip(self._decoded, self.tables, strict=True)), SAMPLED_SHARDS)
        ]
        found = self._workers.map(lags_of, probes, home=lambda probe: probe.table.home)
        return self.definition.alpha * float(np.mean([lag for lags in found for lag in lags] or [0]))


class _Probe(NamedTuple):
    decoded: DecodedShard
    table: Table
    places: list[int]
    """Of some of the shard's sources."""


def _list_lags(weights: Weights, change: Values, probe: _Probe) -> list[float]:
    """How far the best of each list is behind the best of its forest."""
    rows, forests = probe.table.load(), probe.decoded.forests.open()
    listed = np.maximum.reduceat(rows.rescored(change), rows.starts[:-1])
    return [max(best - listed[place], 0) for place in probe.places for best in kbest(forests[place], weights, 1).scores]


def _forest_lags(weights: Weights, probe: _Probe) -> list[float]:
    """How far the best of each forest is behind the best of a new search."""
    sources, forests = probe.decoded.shard.texts, probe.decoded.forests.open()
    model, texts = sources.model, sources.read()

    def lag(place: int) -> float:
        if not (stored := kbest(forests[place], weights, 1).scores):
            return 0
        return max(model.derive(model.prepare(texts[place]), weights, 1).scores[0] - stored[0], 0)

    return list(map(lag, probe.places))


def _stored(path: Path, predict: Callable[[], Values]) -> Values:
    """Predictions never change, so they are made once for each table."""

    def write() -> None:
        with replacing(path) as draft:
            save_array(draft, predict())

    ensure(path, write)
    return np.load(path)  # type: ignore[no-any-return]
