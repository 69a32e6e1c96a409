"""The candidates of a whole log under one set of weights, on disk, a table for each shard."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from filelock import FileLock

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.decoding.weights import is_sparse
from smtfb.learning.counterfactual.candidates import Candidates, Columns
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.counterfactual.shards import DecodedShard
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.parallel import ordered_map
from smtfb.progress import track
from smtfb.storage.outputs import digest

Item = TypeVar("Item")

SAMPLED_SHARDS = 10
MOST_SPARSE, LEAST_SOURCES = 20_000, 5
"""The sparse features that learn, and in how many sampled sources one must tell candidates apart."""


class Table(NamedTuple):
    folder: Path
    sources: Numbers
    entries: Numbers
    """The logbook's numbers for the table's."""

    def load(self) -> Candidates:
        return Candidates.load(self.folder)


def list_candidates(
    shards: Sequence[DecodedShard],
    weights: Weights,
    definition: PolicyDefinition,
    columns: Columns,
    folder: Path,
    jobs: int | None,
) -> list[Table]:
    """Like forests, tables are named by what they depend on, and made only if they are not there."""
    key = digest([repr((sorted(weights.items()), definition.k, definition.distinct)), *columns.names])[:16]
    folder.mkdir(parents=True, exist_ok=True)

    def table(shard: DecodedShard) -> Table:
        path = folder / f"{shard.logged_path.stem}-{key}"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                shard.candidates(weights, definition, columns).save(path)
        return Table(path, shard.shard.sources, shard.shard.entries)

    return list(track(ordered_map(table, shards, jobs), "listing candidates", len(shards)))


def common_sparse_features(shards: Sequence[DecodedShard], weights: Weights, k: int) -> list[str]:
    """One rating says little, so only features that are often at stake can be learnt. A sample shows which."""
    counts: Counter[str] = Counter()
    for shard in evenly(shards, SAMPLED_SHARDS):
        for _, forest, _ in shard.each_source():
            derivations = kbest(forest, weights, k)
            _, columns, _, names = derivations.feature_rows()
            rows = np.bincount(np.frombuffer(columns, np.int32), minlength=len(names))
            counts.update(names[column] for column in np.flatnonzero(rows < len(derivations)).tolist())
    common = sorted((-count, name) for name, count in counts.items() if count >= LEAST_SOURCES and is_sparse(name))
    return [name for _, name in common[:MOST_SPARSE]]


def evenly(items: Sequence[Item], count: int) -> list[Item]:
    return [items[number * len(items) // count] for number in range(count)] if len(items) > count else list(items)
