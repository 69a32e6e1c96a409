"""Hypergraph re-decoding: keeps a log's forests and candidates close enough to weights that move.

A search costs some fifty times as much as listing candidates from its forest, and listing fifty times as much as
scoring the list again. So each is repeated only when a sample shows that what it gave has gone stale.
"""

import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.candidates import Columns
from smtfb.learning.counterfactual.estimators import Values, effective_sample_size
from smtfb.learning.counterfactual.forest_policy import ForestScorer
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.learner import Scores, evidence_of
from smtfb.learning.counterfactual.lesson import Lesson
from smtfb.learning.counterfactual.listed_scorer import ListedScorer, Scorer
from smtfb.learning.counterfactual.listing import SAMPLED_SHARDS, Table, common_sparse_features, evenly, list_candidates
from smtfb.learning.counterfactual.reward_model import RewardModel
from smtfb.learning.counterfactual.shards import DecodedShard, Shard, decode_shards
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.parallel import ordered_map
from smtfb.progress import log
from smtfb.storage.outputs import replacing
from smtfb.training.chart_model import ChartModel

PROBED = 10
"""Sources of each sampled shard."""
STALE_LIST, STALE_FOREST = 0.75, 0.75
"""The mean by which the best output of a list may trail its forest's, and that a new search's, in weights' lengths."""
KEPT_SAMPLE = 0.8
"""The share of the effective sample size that new lists must keep."""


class Redecoding:
    """What the starting weights give goes in `store`, where other runs can use it. The rest goes in `scratch`."""

    def __init__(
        self,
        model: ChartModel[Any],
        lesson: Lesson,
        shards: list[Shard],
        definition: PolicyDefinition,
        store: ForestStore,
        scratch: Path,
    ) -> None:
        self._model, self._lesson, self._shards = model, lesson, shards
        self.definition, self._store, self._scratch = definition, store, scratch
        self._listed = PolicyDefinition(alpha=definition.alpha) if definition.over == "forest" else definition
        self._decoded = decode_shards(shards, store, model.weights)
        sparse = lesson.settings.features == "sparse"
        found = common_sparse_features(self._decoded, model.weights, self._listed.k) if sparse else []
        self.columns = Columns([*model.dense_features, *found])
        self.start = np.array([model.weights[name] for name in self.columns.names])
        self.decoded_under = self.listed_under = self.start
        self.tables = self._first_tables = self._list(self.start)

    def named(self, weights: Values) -> dict[str, float]:
        """With the model's weights that do not move."""
        moving = zip(self.columns.names, weights.tolist(), strict=True)
        return dict(self._model.weights.items()) | {n: w for n, w in moving if w or n in self._model.weights}

    @property
    def store(self) -> ForestStore:
        """Of the forests that are in use."""
        if np.array_equal(self.decoded_under, self.start):
            return self._store
        return ForestStore(self._scratch / "forests", self._store.edges, self._lesson.jobs)

    @property
    def listed_scorer(self) -> ListedScorer:
        predictions = self._predictions if self._lesson.settings.estimator.control else None
        entries, alpha = len(self._lesson.logbook), self.definition.alpha
        return ListedScorer(self.tables, entries, self.listed_under, alpha, predictions, self._lesson.jobs)

    @property
    def scorer(self) -> Scorer:
        if self.definition.over != "forest":
            return self.listed_scorer
        decoded_under = Weights(self.named(self.decoded_under))
        return ForestScorer(self._decoded, decoded_under, self.columns, self.definition.alpha, self._lesson.jobs)

    @cached_property
    def reward_model(self) -> RewardModel:
        lesson = self._lesson
        choices = {"regressor": lesson.regressor, "seed": lesson.settings.seed, "jobs": lesson.jobs}
        return RewardModel(lesson.logbook, self._first_tables, lesson.training, **choices)

    def covers(self, weights: Values, length: float) -> bool:
        """Whether the lists hold the outputs that these weights prefer. `length` is the weights' own, in nats."""
        return self._list_lag(weights, Weights(self.named(weights))) <= STALE_LIST * length

    def renew(self, weights: Values, length: float) -> bool:
        """List again, and decode again if need be; unless the log would have little to say about the new lists.

        Among outputs that are all unlike the logged ones, only the reward model would steer, and it is easily misled.
        """
        named, place = Weights(self.named(weights)), len(self._decoded) // 2
        tried = list_candidates([self._decoded[place]], named, self._listed, self.columns, self._scratch / "tables", 1)
        old = self._sample_size(self.tables[place], self.listed_under, weights)
        if self._sample_size(tried[0], weights, weights) < KEPT_SAMPLE * old:
            return False
        refresh = self._lesson.settings.refresh and self._forest_lag(named) > STALE_FOREST * length
        log.info("the weights have moved far: %s again", "decoding" if refresh else "listing candidates")
        for part in ("tables", "forests") if refresh else ("tables",):
            shutil.rmtree(self._scratch / part, ignore_errors=True)
        self.move_to(weights if refresh else self.decoded_under, weights)
        return True

    def move_to(self, decoded_under: Values, listed_under: Values) -> None:
        if not np.array_equal(decoded_under, self.decoded_under):
            self.decoded_under = decoded_under
            self._decoded = decode_shards(self._shards, self.store, Weights(self.named(decoded_under)))
        self.listed_under, self.tables = listed_under, self._list(listed_under)

    def _list(self, weights: Values) -> list[Table]:
        folder = self._store.folder if np.array_equal(weights, self.start) else self._scratch / "tables"
        named = Weights(self.named(weights))
        return list_candidates(self._decoded, named, self._listed, self.columns, folder, self._lesson.jobs)

    def _predictions(self, table: Table) -> Values:
        """They never change, so they are made once for each table."""
        path = self._scratch / "tables" / f"{table.folder.name}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                np.save(draft, self.reward_model.predict(table))
        return np.load(path)  # type: ignore[no-any-return]

    def _sample_size(self, table: Table, listed_under: Values, weights: Values) -> float:
        logbook = self._lesson.logbook
        scorer = ListedScorer([table], len(logbook), listed_under, self.definition.alpha, None, 1)
        scores = Scores(scorer.score(weights).log_probabilities[table.entries])
        evidence = evidence_of(logbook, table.entries, scores, self._lesson.settings)
        return effective_sample_size(evidence.log_weights)

    def _list_lag(self, weights: Values, named: Weights) -> float:
        lags = []
        for shard, table in evenly(list(zip(self._decoded, self.tables, strict=True)), SAMPLED_SHARDS):
            rows, forests = table.load(), shard.forests()
            listed = np.maximum.reduceat(rows.rescored(weights - self.listed_under), rows.starts[:-1])
            for place in evenly(range(len(forests)), 5 * PROBED):
                lags += [max(score - listed[place], 0) for score in kbest(forests[place], named, 1).scores]
        return self.definition.alpha * float(np.mean(lags or [0]))

    def _forest_lag(self, named: Weights) -> float:
        def lag(probe: tuple[DecodedShard, int]) -> float:
            shard, place = probe
            if not (stored := kbest(shard.forests()[place], named, 1).scores):
                return 0
            model, source = shard.shard.model, self._lesson.logbook.source(shard.shard.sources[place])
            return max(model.derive(model.prepare(source), named, 1).scores[0] - stored[0], 0)

        shards = evenly(self._decoded, SAMPLED_SHARDS)
        places = (evenly(range(len(s.shard.sources)), PROBED * SAMPLED_SHARDS // len(shards)) for s in shards)
        probes = [(shard, place) for shard, own in zip(shards, places, strict=True) for place in own]
        return self.definition.alpha * float(np.mean(list(ordered_map(lag, probes, self._lesson.jobs))))
