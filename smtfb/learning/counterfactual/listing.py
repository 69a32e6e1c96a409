"""The candidates of a whole log under one set of weights, on disk, a table for each shard."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.decoding.weights import is_sparse
from smtfb.learning.counterfactual.candidates import Candidates, Columns
from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.forest_store import ForestStore, ensure
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.counterfactual.shards import DecodedShard
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.parallel import Resident, Workers
from smtfb.progress import track
from smtfb.storage.outputs import digest

Item = TypeVar("Item")
Result = TypeVar("Result")

SAMPLED_SHARDS = 10
MOST_SPARSE, LEAST_SOURCES = 20_000, 5
"""The sparse features that learn, and in how many sampled sources one must tell candidates apart."""


@dataclass(frozen=True)
class Table:
    """Like forests, a table is named by what it depends on, and made wherever it is needed and missing."""

    folder: Path
    sources: Numbers
    entries: Numbers
    """The logbook's numbers for the table's."""
    make: Callable[[], Candidates] | None = None
    """None for one that has been saved already."""
    home: str = ""
    predictions: Callable[[], Values] | None = None
    """The reward model's, for each row."""

    def store(self) -> None:
        if make := self.make:
            ensure(self.folder, lambda: make().save(self.folder))

    def load(self) -> Candidates:
        self.store()
        return Candidates.load(self.folder)


def map_tables(workers: Workers, function: Callable[[Table], Result], tables: Sequence[Table]) -> Iterator[Result]:
    return workers.map(function, tables, home=lambda table: table.home)


@dataclass(frozen=True)
class Listing(Resident):
    weights: Weights
    definition: PolicyDefinition
    columns: Columns

    def tables(self, shards: Sequence[DecodedShard], folder: Path, workers: Workers) -> list[Table]:
        listed = sorted(self.weights.items()), self.definition.k, self.definition.distinct
        key = digest([repr(listed), *self.columns.names])[:16]

        def table(decoded: DecodedShard) -> Table:
            path, shard = folder / f"{decoded.logged.path.stem}-{key}", decoded.shard
            return Table(path, shard.sources, shard.entries, partial(self._candidates, decoded), decoded.home())

        tables = list(map(table, shards))
        list(track(map_tables(workers, Table.store, tables), "listing candidates", len(tables)))
        return tables

    def _candidates(self, shard: DecodedShard) -> Candidates:
        return shard.candidates(self.weights, self.definition, self.columns)


def common_sparse_features(shards: Sequence[DecodedShard], store: ForestStore, k: int) -> list[str]:
    """One rating says little, so only features that are often at stake can be learnt. A sample shows which."""
    counts: Counter[str] = Counter()
    for own in store.workers.map(partial(_at_stake, store, k), evenly(shards, SAMPLED_SHARDS), home=DecodedShard.home):
        counts.update(own)
    common = sorted((-count, name) for name, count in counts.items() if count >= LEAST_SOURCES and is_sparse(name))
    return [name for _, name in common[:MOST_SPARSE]]


def _at_stake(store: ForestStore, k: int, shard: DecodedShard) -> Counter[str]:
    """For each feature, the sources where some of the k best outputs have it and some do not."""
    counts: Counter[str] = Counter()
    for forest, _ in shard.each_source():
        derivations = kbest(forest, store.weights, k)
        _, columns, _, names = derivations.feature_rows()
        rows = np.bincount(np.frombuffer(columns, np.int32), minlength=len(names))
        counts.update(names[column] for column in np.flatnonzero(rows < len(derivations)).tolist())
    return counts


def evenly(items: Sequence[Item], count: int) -> list[Item]:
    return [items[number * len(items) // count] for number in range(count)] if len(items) > count else list(items)
