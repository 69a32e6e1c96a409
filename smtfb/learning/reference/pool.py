"""The k-best lists of all epochs so far, merged into one sparse matrix, for the batch optimisers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from smtfb._ext.derivations import Derivations
from smtfb._ext.line_search import LineSearch
from smtfb.learning.loop import State
from smtfb.learning.metrics import TuningMetric

BACKGROUND = 50
"""Sentences. With fewer, BLEU's brevity penalty falls on every short candidate, even if the corpus is long enough."""


class Rows(NamedTuple):
    """One k-best list."""

    values: NDArray[np.float64]
    columns: NDArray[np.int32]
    starts: NDArray[np.int32]
    names: list[str]
    statistics: NDArray[np.float64]

    @classmethod
    def of(cls, derivations: Derivations, statistics: NDArray[np.float64]) -> "Rows":
        values, columns, starts, names = derivations.feature_rows()
        matrix = np.frombuffer(values), np.frombuffer(columns, np.int32), np.frombuffer(starts, np.int32)
        return cls(*matrix, names, statistics)


class Pool:
    """Rows `starts[i]:starts[i + 1]` are the candidates of one example, newest first, without repeats."""

    def __init__(self, names: Iterable[str], metric: TuningMetric, capacity: int) -> None:
        self.metric = metric
        self.columns = {name: column for column, name in enumerate(names)}
        self.features = sparse.csr_array((0, len(self.columns)), dtype=np.float32)
        self.statistics: NDArray[np.float64] = np.zeros((0, metric.columns))
        self._owners: NDArray[np.int64] = np.zeros(0, np.int64)
        self.starts: NDArray[np.int64] = np.zeros(1, np.int64)
        self._capacity = capacity  # rows for each example

    def best_rows(self, weights: NDArray[np.float64]) -> NDArray[np.int64]:
        """For each example, the first of its candidates that these weights prefer."""
        scores, firsts = self.features @ weights, self.starts[:-1]
        tops = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, firsts), np.diff(self.starts)))
        return tops[np.searchsorted(tops, firsts)]

    def score(self, weights: NDArray[np.float64]) -> float:
        return self.metric.score(self.statistics[self.best_rows(weights)])

    def gains(self, chosen: NDArray[np.int64]) -> NDArray[np.float64]:
        """What each candidate is worth beside the `chosen` rows (Chiang et al. 2008).

        It is the metric of a small corpus of average sentences with the candidate added, on the scale of a sentence.
        """
        background = BACKGROUND * self.statistics[chosen].mean(axis=0)
        return (BACKGROUND + 1) * self.metric.scores(self.statistics + background)

    def line_searches(self, columns: Sequence[int], weights: NDArray[np.float64]) -> Callable[[], LineSearch]:
        """Makes searches that start at `weights` and move the weights of `columns`."""
        features = np.ascontiguousarray(self.features[:, columns].T.toarray())
        return partial(LineSearch, features, self.statistics, self.starts, self.metric.formula, self.features @ weights)

    def vector(self, weights: Mapping[str, float]) -> NDArray[np.float64]:
        return np.array([weights.get(name, 0.0) for name in self.columns])

    def add(self, lists: Iterable[Rows | None]) -> None:
        """A list, or None, for each example in turn."""
        values, columns, sizes, statistics, owners = [], [], [], [], []
        for owner, rows in enumerate(lists):
            if rows is not None:
                numbers = np.array([self.columns.setdefault(name, len(self.columns)) for name in rows.names], np.int32)
                values.append(rows.values.astype(np.float32))
                columns.append(numbers[rows.columns])
                sizes.append(np.diff(rows.starts))
                statistics.append(rows.statistics)
                owners.append(np.full(len(rows.statistics), owner))
        if not owners:
            return
        starts = np.concatenate([[0], *sizes]).cumsum()
        shape = (len(starts) - 1, len(self.columns))
        fresh = sparse.csr_array((np.concatenate(values), np.concatenate(columns), starts), shape=shape)
        self.features.resize((len(self._owners), len(self.columns)))
        self.features = sparse.vstack([fresh, self.features], format="csr")
        self.statistics = np.concatenate([*statistics, self.statistics])
        self._owners = np.concatenate([*owners, self._owners])
        kept = self._worth_keeping()
        self.features, self.statistics, self._owners = self.features[kept], self.statistics[kept], self._owners[kept]
        self._find_starts()

    def _find_starts(self) -> None:
        self.starts = np.flatnonzero(np.diff(self._owners, prepend=-1, append=-1))

    def _worth_keeping(self) -> NDArray[np.int64]:
        """In order of example and then of age. Equal rows are found by a random projection."""
        random = np.random.default_rng(0)
        projected = self.features @ random.random(len(self.columns))
        projected += (self.statistics * random.random(self.statistics.shape[1])).sum(axis=1)
        order = np.lexsort((projected, self._owners))
        first = np.append(True, (np.diff(self._owners[order]) != 0) | (np.diff(projected[order]) > 1e-9))
        kept = np.sort(np.minimum.reduceat(order, np.flatnonzero(first)))
        kept = kept[np.argsort(self._owners[kept], kind="stable")]
        owners = self._owners[kept]
        return kept[np.arange(len(kept)) - np.searchsorted(owners, owners) < self._capacity]  # type: ignore[no-any-return]

    def state(self) -> State:
        matrix = {"values": self.features.data, "columns": self.features.indices, "starts": self.features.indptr}
        return State(list(self.columns), {**matrix, "statistics": self.statistics, "owners": self._owners})

    def restore(self, state: State) -> None:
        arrays = state.arrays
        self.columns = {name: column for column, name in enumerate(state.plain)}
        self.statistics, self._owners = arrays["statistics"], arrays["owners"]
        shape = (len(self._owners), len(self.columns))
        self.features = sparse.csr_array((arrays["values"], arrays["columns"], arrays["starts"]), shape=shape)
        self._find_starts()
