"""A log's sources in shards, each with the forests of its sources and of its logged outputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest, prune
from smtfb.learning.counterfactual.candidates import Candidates, Columns, Listed
from smtfb.learning.counterfactual.forest_store import SHARD, ForestFile, ForestStore, Sources, empty_forest
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.learning.logs.outputs import force_text, restrict_to_text
from smtfb.parallel import AtHome
from smtfb.progress import track
from smtfb.storage.outputs import digest
from smtfb.training.chart_model import ChartModel

_LOGGED_EDGES = 100


@dataclass(frozen=True)
class Shard:
    texts: Sources
    sources: Numbers
    entries: Numbers
    """The logbook's numbers. Entries come source by source."""
    starts: Numbers
    """Where each source's entries start, and the last one's end."""
    outputs: Numbers
    """For each entry, the number of its output. A source that is often rated has the same few again and again."""
    read_outputs: Callable[[], Sequence[str]]
    outputs_name: str

    @classmethod
    def of(cls, model: ChartModel[Any], logbook: Logbook, sources: Numbers) -> "Shard":
        by_source = list(map(logbook.entries_of, sources.tolist()))
        entries, starts = np.concatenate(by_source), np.cumsum([0, *map(len, by_source)])
        pairs = list(zip(logbook.sources[entries].tolist(), logbook.output_texts(entries), strict=True))
        numbers = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
        outputs = np.array([numbers[pair] for pair in pairs])
        read_outputs = partial(logbook.output_texts, entries[np.unique(outputs, return_index=True)[1]])
        name = digest(map(repr, (starts.tolist(), *(text for _, text in pairs), len(numbers))))[:16]
        texts = Sources.of(model, partial(logbook.source_texts, sources))
        return cls(texts, sources, entries, starts, outputs, AtHome(read_outputs), name)


def shards_of(logbook: Logbook, model: ChartModel[Any], stand_ins: Mapping[str, ChartModel[Any]]) -> list[Shard]:
    """A source goes to the stand-in for the system that logged it first."""
    first_systems = logbook.systems[np.unique(logbook.sources, return_index=True)[1]]
    decoders = [stand_ins.get(system or "", model) for system in logbook.system_names]
    digests = [decoder.manifest.digest for decoder in decoders]
    groups = np.array([digests.index(own) for own in digests])[first_systems]
    return [
        Shard.of(decoders[group], logbook, sources[start : start + SHARD])
        for group in np.unique(groups).tolist()
        for sources in [np.flatnonzero(groups == group)]
        for start in range(0, len(sources), SHARD)
    ]


@dataclass(frozen=True)
class DecodedShard:
    """Pruning never loses a logged output, because each has a small forest of its own beside its source's."""

    shard: Shard
    forests: ForestFile
    logged: ForestFile

    @classmethod
    def of(cls, shard: Shard, store: ForestStore) -> "DecodedShard":
        forests = store.file(shard.texts)
        path = forests.path.with_stem(f"{forests.path.stem}-{shard.outputs_name}")
        return cls(shard, forests, ForestFile(path, shard.texts, partial(_logged_forests, shard, forests, store)))

    def home(self) -> str:
        return self.forests.home()

    def decode(self) -> None:
        self.forests.open()
        self.logged.open()

    def each_source(self) -> Iterator[tuple[Forest, dict[int, Forest]]]:
        """Its forest, and by each of its entries' places in the shard the derivations of the output, if it has any."""
        forests, logged = self.forests.open(), self.logged.open()
        for place, (start, end) in enumerate(pairwise(self.shard.starts.tolist())):
            outputs = self.shard.outputs[start:end].tolist()
            derivations = {output: logged[output] for output in set(outputs)}
            yield forests[place], {entry: derivations[output] for entry, output in enumerate(outputs, start)}

    def candidates(self, weights: Weights, definition: PolicyDefinition, columns: Columns) -> Candidates:
        """The policy's set for each source, and the logged outputs that it lacks."""

        def listed(text: str, forest: Forest, logged: Mapping[int, Forest]) -> Listed:
            lists = [kbest(forest, weights, definition.k, definition.distinct)]
            known, outputs = set(lists[0].outputs()), []
            for best in (kbest(derivations, weights, 1) for derivations in logged.values()):
                outputs.append(best.output(0) if len(best) else None)
                if len(best) and outputs[-1] not in known:
                    known.add(best.output(0))
                    lists.append(best)
            return Listed.of(lists, columns, len(text.split()), outputs)

        found = zip(self.shard.texts.read(), self.each_source(), strict=True)
        return Candidates.of((listed(text, *forests) for text, forests in found), columns)


def decode_shards(shards: Sequence[Shard], store: ForestStore) -> list[DecodedShard]:
    decoded = [DecodedShard.of(shard, store) for shard in shards]
    store.check_room(sum(file.sources.count for file in store.missing(shard.forests for shard in decoded)))
    done = store.workers.map(DecodedShard.decode, decoded, home=DecodedShard.home, large=True)
    list(track(done, "decoding the log", len(shards)))
    return decoded


def _logged_forests(shard: Shard, file: ForestFile, store: ForestStore) -> Iterable[Forest]:
    model, texts, forests = shard.texts.model, shard.texts.read(), file.open()
    prepared = lru_cache(8)(model.prepare)

    def derivations(logged: tuple[int, str]) -> Forest:
        place, output = logged
        forest = forests[place]
        if forest and not (found := restrict_to_text(model, forest, output)):
            found = force_text(model, prepared(texts[place]), output, store.weights).forest
        return prune(found, store.weights, _LOGGED_EDGES) if forest and found else empty_forest(model)

    places = np.repeat(np.arange(len(texts)), np.diff(shard.starts))
    firsts = np.unique(shard.outputs, return_index=True)[1]
    return store.each(model, derivations, zip(places[firsts].tolist(), shard.read_outputs(), strict=True))
