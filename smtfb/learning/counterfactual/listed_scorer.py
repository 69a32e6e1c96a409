"""Probabilities of logged outputs, and gradients, for a softmax over listed candidates."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from smtfb.learning.counterfactual.candidates import UNREACHED, Candidates
from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.learner import Scores
from smtfb.learning.counterfactual.listing import SAMPLED_SHARDS, Table, evenly
from smtfb.parallel import ordered_map

Result = TypeVar("Result")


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


class ListedScorer:
    def __init__(
        self,
        tables: Sequence[Table],
        entries: int,
        listed_under: Values,
        alpha: float,
        predictions: Callable[[Table], Values] | None,
        jobs: int | None,
    ) -> None:
        self._tables, self._listed_under, self._alpha = tables, listed_under, alpha
        self._entries, self._predictions, self._jobs = entries, predictions, jobs

    def score(self, weights: Values) -> Scores:
        def score(table: Table, rows: Candidates, log_probabilities: Values) -> list[Values]:
            found = [rows.of_logged(_by_string(rows, log_probabilities), -np.inf)]
            if self._predictions:
                predictions = self._predictions(table)
                expected = rows.by_source(np.exp(log_probabilities) * predictions)
                found += [rows.of_logged(predictions, np.nan), expected[rows.askers]]
            return found

        scores = np.zeros((3 if self._predictions else 1, self._entries))
        for table, found in zip(self._tables, self._each(score, weights, self._tables), strict=True):
            scores[:, table.entries] = found
        return Scores(*scores)

    def gradient(self, weights: Values, outputs: Values, expected: Values) -> Values:
        def gradient(table: Table, rows: Candidates, log_probabilities: Values) -> Values:
            probabilities, reached = np.exp(log_probabilities), rows.logged != UNREACHED
            slopes = np.bincount(rows.logged[reached], outputs[table.entries][reached], len(probabilities))
            within_string = np.exp(log_probabilities - _by_string(rows, log_probabilities)[rows.strings])
            coefficients: Values = within_string * slopes[rows.strings]
            if self._predictions:
                askers = np.bincount(rows.askers, expected[table.entries], len(rows.counts))
                coefficients += rows.by_row(askers) * probabilities * self._predictions(table)
            coefficients -= rows.by_row(rows.by_source(coefficients)) * probabilities
            return rows.sum_features(coefficients, len(weights))

        return self._alpha * sum(self._each(gradient, weights, self._tables), np.zeros(len(weights)))

    def spread(self, weights: Values) -> Spread:
        """From a sample of the tables."""

        def spread(_table: Table, rows: Candidates, log_probabilities: Values) -> tuple[Values, Values]:
            probabilities = np.exp(log_probabilities)
            centred = rows.dense - rows.by_row(rows.by_source(probabilities[:, None] * rows.dense))
            sparse = rows.sparse(len(weights) - centred.shape[1])
            means = rows.source_sums(probabilities) @ sparse
            variances = probabilities @ sparse.power(2) - means.power(2).sum(axis=0)
            return np.einsum("ij,ik->jk", centred, probabilities[:, None] * centred), variances

        tables = evenly(self._tables, SAMPLED_SHARDS)
        scale = self._alpha**2 / sum(len(table.sources) for table in tables)
        dense, sparse = zip(*self._each(spread, weights, tables), strict=True)
        sample = [(rows, np.exp(logs)) for rows, logs in self._each(lambda _table, *found: found, weights, tables)]

        def times(vector: Values) -> Values:
            product = np.zeros(len(vector))
            for rows, probabilities in sample:
                changes = probabilities * (rows.rescored(vector) - rows.scores)
                product += rows.sum_features(
                    changes - probabilities * rows.by_row(rows.by_source(changes)), len(vector)
                )
            return scale * product

        return Spread(scale * np.sum(dense, axis=0), scale * np.maximum(np.sum(sparse, axis=0), 0), times)

    def _each(
        self, function: Callable[[Table, Candidates, Values], Result], weights: Values, tables: Sequence[Table]
    ) -> Iterator[Result]:
        change = weights - self._listed_under

        def call(table: Table) -> Result:
            rows = table.load()
            return function(table, rows, rows.log_softmax(self._alpha * rows.rescored(change)))

        return ordered_map(call, tables, self._jobs)


def _by_string(rows: Candidates, log_probabilities: Values) -> Values:
    """At each output's first row, the logarithm of the sum of its rows."""
    repeats = np.flatnonzero(rows.strings != np.arange(len(rows.strings)))
    sums = log_probabilities.copy()
    np.logaddexp.at(sums, rows.strings[repeats], log_probabilities[repeats])
    return sums
