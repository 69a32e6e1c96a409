"""A log's sources in shards, each with the forests of its sources and of its logged outputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights
from smtfb.decoding.forests import StoredForests, kbest, prune
from smtfb.learning.counterfactual.candidates import Candidates, Columns, Listed
from smtfb.learning.counterfactual.forest_store import SHARD, ForestStore, empty_forest
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.learning.logs.outputs import force_text, restrict_to_text
from smtfb.progress import track
from smtfb.storage.outputs import digest
from smtfb.training.chart_model import ChartModel

_LOGGED_EDGES = 100


@dataclass(frozen=True)
class Shard:
    model: ChartModel[Any]
    logbook: Logbook
    sources: Numbers

    @property
    def entries(self) -> Numbers:
        """Source by source."""
        return np.concatenate([self.logbook.entries_of(source) for source in self.sources.tolist()])

    def texts(self) -> list[str]:
        return [self.logbook.source(source) for source in self.sources.tolist()]


def shards_of(logbook: Logbook, model: ChartModel[Any], stand_ins: Mapping[str, ChartModel[Any]]) -> list[Shard]:
    """A source goes to the stand-in for the system that logged it first."""
    first_systems = logbook.systems[np.unique(logbook.sources, return_index=True)[1]]
    decoders = [stand_ins.get(system or "", model) for system in logbook.system_names]
    digests = [decoder.manifest.digest for decoder in decoders]
    groups = np.array([digests.index(own) for own in digests])[first_systems]
    return [
        Shard(decoders[group], logbook, sources[start : start + SHARD])
        for group in np.unique(groups).tolist()
        for sources in [np.flatnonzero(groups == group)]
        for start in range(0, len(sources), SHARD)
    ]


@dataclass(frozen=True)
class DecodedShard:
    """Pruning never loses a logged output, because each has a small forest of its own beside its source's."""

    shard: Shard
    forests_path: Path
    logged_path: Path

    def forests(self) -> StoredForests:
        return StoredForests(self.forests_path, self.shard.model.decoder.vocabulary)

    def each_source(self) -> Iterator[tuple[int, Forest, list[Forest]]]:
        """Its number, its forest, and for each of its entries the derivations of the output, if it has any."""
        forests, logged = self.forests(), StoredForests(self.logged_path, self.shard.model.decoder.vocabulary)
        end = 0
        for place, source in enumerate(self.shard.sources.tolist()):
            start, end = end, end + len(self.shard.logbook.entries_of(source))
            yield source, forests[place], [logged[entry] for entry in range(start, end)]

    def candidates(self, weights: Weights, definition: PolicyDefinition, columns: Columns) -> Candidates:
        """The policy's set for each source, and the logged outputs that it lacks."""

        def listed(source: int, forest: Forest, logged: list[Forest]) -> Listed:
            lists = [kbest(forest, weights, definition.k, definition.distinct)]
            known, outputs = set(lists[0].outputs()), []
            for best in (kbest(derivations, weights, 1) for derivations in logged):
                outputs.append(best.output(0) if len(best) else None)
                if len(best) and outputs[-1] not in known:
                    known.add(best.output(0))
                    lists.append(best)
            return Listed.of(lists, columns, len(self.shard.logbook.source(source).split()), outputs)

        return Candidates.of((listed(*found) for found in self.each_source()), columns)


def decode_shards(shards: list[Shard], store: ForestStore, weights: Weights) -> list[DecodedShard]:
    paths = [store.path(shard.model, weights, shard.texts()) for shard in shards]
    store.check_room(sum(len(shard.sources) for shard, path in zip(shards, paths, strict=True) if not path.exists()))
    return [_decoded(shard, store, weights) for shard in track(shards, "decoding the log")]


def _decoded(shard: Shard, store: ForestStore, weights: Weights) -> DecodedShard:
    model, logbook, sources = shard.model, shard.logbook, shard.texts()
    outputs = [
        (place, logbook[entry].output)
        for place, source in enumerate(shard.sources.tolist())
        for entry in logbook.entries_of(source).tolist()
    ]
    forests, path = store.forests(model, weights, sources), store.path(model, weights, sources)
    prepared = lru_cache(8)(model.prepare)

    @lru_cache(64)
    def derivations(logged: tuple[int, str]) -> Forest:
        place, text = logged
        forest = forests[place]
        if forest and not (found := restrict_to_text(model, forest, text)):
            found = force_text(model, prepared(sources[place]), text, weights).forest
        return prune(found, weights, _LOGGED_EDGES) if forest and found else empty_forest(model.decoder.vocabulary)

    logged_path = path.with_name(f"{path.stem}-{digest(map(repr, outputs))[:16]}.forests")
    store.filled(logged_path, model, derivations, outputs)
    return DecodedShard(shard, path, logged_path)
