"""Probabilities of logged outputs, and gradients, for a softmax over listed candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from smtfb.learning.counterfactual.candidates import UNREACHED, Candidates
from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.learner import Scores
from smtfb.learning.counterfactual.listing import SAMPLED_SHARDS, Table, evenly, map_tables
from smtfb.parallel import Resident, Workers


class Scorer(Protocol):
    """Weights are a vector over the columns. Arrays have a value for each entry of the log."""

    def score(self, weights: Values) -> Scores: ...

    def gradient(self, weights: Values, outputs: Values, expected: Values) -> Values:
        """Of the sum of `outputs` times the log probabilities, and `expected` times the expected predictions."""


class Spread(NamedTuple):
    """How much alpha times the features vary among a source's candidates, on average: the Fisher information."""

    dense: Values
    """Covariances."""
    sparse: Values
    """Variances."""
    times: Callable[[Values], Values]
    """The product of the whole matrix with a vector."""


@dataclass(frozen=True)
class ListedScorer:
    """Each table is scored where it is stored, and the results are put together in the tables' order."""

    tables: Sequence[Table]
    entries: int
    listed_under: Values
    alpha: float
    workers: Workers

    def score(self, weights: Values) -> Scores:
        scores = np.zeros((3 if self.tables[0].predictions else 1, self.entries))
        found = map_tables(self.workers, self._softmax(weights).scores, self.tables)
        for table, own in zip(self.tables, found, strict=True):
            scores[:, table.entries] = own
        return Scores(*scores)

    def gradient(self, weights: Values, outputs: Values, expected: Values) -> Values:
        slopes = (_Slopes(table, outputs[table.entries], expected[table.entries]) for table in self.tables)
        parts = self.workers.map(self._softmax(weights).gradient, slopes, home=lambda own: own.table.home)
        return self.alpha * sum(parts, np.zeros(len(weights)))

    def spread(self, weights: Values) -> Spread:
        """From a sample of the tables."""
        sample, tables = _Sample(self._softmax(weights)), evenly(self.tables, SAMPLED_SHARDS)
        scale = self.alpha**2 / sum(len(table.sources) for table in tables)
        dense, sparse = zip(*map_tables(self.workers, sample.variances, tables), strict=True)

        def times(vector: Values) -> Values:
            return scale * sum(map_tables(self.workers, partial(sample.times, vector), tables), np.zeros(len(vector)))

        return Spread(scale * np.sum(dense, axis=0), scale * np.maximum(np.sum(sparse, axis=0), 0), times)

    def _softmax(self, weights: Values) -> "_Softmax":
        return _Softmax(weights - self.listed_under, self.alpha)


class _Slopes(NamedTuple):
    table: Table
    outputs: Values
    expected: Values


class _Softmax(NamedTuple):
    """The policy, on one table at a time."""

    change: Values
    """Of the weights, since the candidates were listed."""
    alpha: float

    def over(self, table: Table) -> tuple[Candidates, Values]:
        """Its rows, and their log probabilities."""
        rows = table.load()
        return rows, rows.log_softmax(self.alpha * rows.rescored(self.change))

    def scores(self, table: Table) -> list[Values]:
        """The fields of `Scores`."""
        rows, log_probabilities = self.over(table)
        found = [rows.of_logged(_by_string(rows, log_probabilities), -np.inf)]
        if table.predictions:
            predictions = table.predictions()
            expected = rows.by_source(np.exp(log_probabilities) * predictions)
            found += [rows.of_logged(predictions, np.nan), expected[rows.askers]]
        return found

    def gradient(self, slopes: _Slopes) -> Values:
        """Divided by alpha."""
        rows, log_probabilities = self.over(slopes.table)
        probabilities, reached = np.exp(log_probabilities), rows.logged != UNREACHED
        by_row = np.bincount(rows.logged[reached], slopes.outputs[reached], len(probabilities))
        within_string = np.exp(log_probabilities - _by_string(rows, log_probabilities)[rows.strings])
        coefficients: Values = within_string * by_row[rows.strings]
        if slopes.table.predictions:
            askers = np.bincount(rows.askers, slopes.expected, len(rows.counts))
            coefficients += rows.by_row(askers) * probabilities * slopes.table.predictions()
        coefficients -= rows.by_row(rows.by_source(coefficients)) * probabilities
        return rows.sum_features(coefficients, len(self.change))


@dataclass(frozen=True)
class _Sample(Resident):
    """Keeps a few tables open under fixed weights, since a step takes dozens of products with them."""

    softmax: _Softmax
    opened: dict[Path, tuple[Candidates, Values]] = field(default_factory=dict)

    def variances(self, table: Table) -> tuple[Values, Values]:
        """Summed over its sources: the dense features' covariances, and the sparse ones' variances."""
        rows, probabilities = self._probabilities(table)
        centred = rows.dense - rows.by_row(rows.by_source(probabilities[:, None] * rows.dense))
        sparse = rows.sparse(len(self.softmax.change) - centred.shape[1])
        means = rows.source_sums(probabilities) @ sparse
        variances = probabilities @ sparse.power(2) - means.power(2).sum(axis=0)
        return np.einsum("ij,ik->jk", centred, probabilities[:, None] * centred), variances

    def times(self, vector: Values, table: Table) -> Values:
        rows, probabilities = self._probabilities(table)
        changes = probabilities * (rows.rescored(vector) - rows.scores)
        return rows.sum_features(changes - probabilities * rows.by_row(rows.by_source(changes)), len(vector))

    def _probabilities(self, table: Table) -> tuple[Candidates, Values]:
        if table.folder not in self.opened:
            rows, log_probabilities = self.softmax.over(table)
            self.opened[table.folder] = rows, np.exp(log_probabilities)
        return self.opened[table.folder]


def _by_string(rows: Candidates, log_probabilities: Values) -> Values:
    """At each output's first row, the logarithm of the sum of its rows."""
    repeats = np.flatnonzero(rows.strings != np.arange(len(rows.strings)))
    sums = log_probabilities.copy()
    np.logaddexp.at(sums, rows.strings[repeats], log_probabilities[repeats])
    return sums
