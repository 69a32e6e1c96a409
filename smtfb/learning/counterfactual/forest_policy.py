"""Exact probabilities of logged outputs, and their gradients, for a distribution over all derivations of a forest.

    log pi(output) = log Z(the output's derivations) - log Z(all derivations)

and its gradient is alpha times the difference of the two sets' expected features, which inside-outside gives. A
reward model's prediction does not decompose over edges, so estimators that need one are left to the listed policies.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from smtfb._ext.forest import Forest
from smtfb.decoding.forests import Distribution, Weights, kbest, keep
from smtfb.learning.counterfactual.candidates import Columns
from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.learner import Scores
from smtfb.learning.counterfactual.shards import DecodedShard
from smtfb.parallel import ordered_map


class Source(NamedTuple):
    forest: Forest
    """It holds every logged output that the model can produce, so no probability is above 1."""
    outputs: list[tuple[Forest, list[int]]]
    """For each of those outputs, its part of the forest and the entries that have it."""


class ForestScorer:
    """A `Scorer`. `decoded_under` picks the derivations that are added, and weighs the features that do not move."""

    def __init__(
        self, shards: Sequence[DecodedShard], decoded_under: Weights, columns: Columns, alpha: float, jobs: int | None
    ) -> None:
        self._shards, self._decoded_under, self._columns = shards, decoded_under, columns
        self._alpha, self._jobs = alpha, jobs

    def score(self, weights: Values) -> Scores:
        log_probabilities = np.full(len(self._shards[0].shard.logbook), -np.inf)
        for found in ordered_map(partial(self._log_probabilities, self._named(weights)), self._shards, self._jobs):
            log_probabilities[list(found)] = list(found.values())
        return Scores(log_probabilities)

    def gradient(self, weights: Values, outputs: Values, expected: Values) -> Values:
        """`expected` must be all zeros."""
        parts = ordered_map(partial(self._gradient, self._named(weights), outputs), self._shards, self._jobs)
        return self._alpha * sum(parts, np.zeros(len(weights)))

    def _log_probabilities(self, weights: Weights, shard: DecodedShard) -> dict[int, float]:
        found: dict[int, float] = {}
        for source in self._sources(shard):
            total = Distribution(source.forest, weights, self._alpha).log_partition
            for own, entries in source.outputs:
                found |= dict.fromkeys(entries, Distribution(own, weights, self._alpha).log_partition - total)
        return found

    def _gradient(self, weights: Weights, slopes: Values, shard: DecodedShard) -> Values:
        gradient, numbers = [0.0] * len(self._columns), self._columns.numbers
        for source in self._sources(shard, slopes):
            terms = [(own, float(slopes[entries].sum())) for own, entries in source.outputs]
            for forest, slope in (*terms, (source.forest, -sum(slope for _, slope in terms))):
                for name, value in Distribution(forest, weights, self._alpha).expected_features().items():
                    if name in numbers:
                        gradient[numbers[name]] += slope * value
        return np.array(gradient)

    def _sources(self, shard: DecodedShard, slopes: Values | None = None) -> Iterator[Source]:
        """With `slopes`, only those that have one."""
        for number, forest, logged in shard.each_source():
            entries = shard.shard.logbook.entries_of(number)
            if slopes is not None and not slopes[entries].any():
                continue
            outputs: dict[str, tuple[Forest, list[int]]] = {}
            for entry, derivations in zip(entries.tolist(), logged, strict=True):
                if derivations:
                    best = partial(kbest, derivations, self._decoded_under, 1)
                    if (output := best().output(0)) not in outputs:
                        forest, own = keep(forest, output, best)
                        outputs[output] = own, []
                    outputs[output][1].append(entry)
            yield Source(forest, list(outputs.values()))

    def _named(self, weights: Values) -> Weights:
        return Weights(
            dict(self._decoded_under.items()) | dict(zip(self._columns.names, weights.tolist(), strict=True))
        )
