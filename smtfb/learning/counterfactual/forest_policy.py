"""Exact probabilities of logged outputs, and their gradients, for a distribution over all derivations of a forest.

    log pi(output) = log Z(the output's derivations) - log Z(all derivations)

and its gradient is alpha times the difference of the two sets' expected features, which inside-outside gives. A
reward model's prediction does not decompose over edges, so estimators that need one are left to the listed policies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from smtfb._ext.forest import Forest
from smtfb.decoding.forests import Distribution, Weights, kbest, keep
from smtfb.learning.counterfactual.candidates import Columns
from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.learner import Scores
from smtfb.learning.counterfactual.shards import DecodedShard


class Source(NamedTuple):
    forest: Forest
    """It holds every logged output that the model can produce, so no probability is above 1."""
    outputs: list[tuple[Forest, list[int]]]
    """For each of those outputs, its part of the forest and the places in the shard of the entries that have it."""


@dataclass(frozen=True)
class ForestScorer:
    """A `Scorer`. The store's weights pick the derivations that are added, and weigh the features that do not move."""

    shards: Sequence[DecodedShard]
    store: ForestStore
    columns: Columns
    alpha: float

    def score(self, weights: Values) -> Scores:
        log_probabilities = np.empty(sum(len(decoded.shard.entries) for decoded in self.shards))
        found = self.store.workers.map(self._policy(weights).log_probabilities, self.shards, home=DecodedShard.home)
        for decoded, own in zip(self.shards, found, strict=True):
            log_probabilities[decoded.shard.entries] = own
        return Scores(log_probabilities)

    def gradient(self, weights: Values, outputs: Values, expected: Values) -> Values:
        """`expected` must be all zeros."""
        slopes = ((decoded, outputs[decoded.shard.entries]) for decoded in self.shards)
        parts = self.store.workers.map(self._policy(weights).gradient, slopes, home=lambda own: own[0].home())
        return self.alpha * sum(parts, np.zeros(len(weights)))

    def _policy(self, weights: Values) -> "_Policy":
        moved = dict(zip(self.columns.names, weights.tolist(), strict=True))
        return _Policy(Weights(dict(self.store.weights.items()) | moved), self.store, self.columns, self.alpha)


class _Policy(NamedTuple):
    """On one shard at a time."""

    weights: Weights
    store: ForestStore
    columns: Columns
    alpha: float

    def log_probabilities(self, decoded: DecodedShard) -> Values:
        found = np.full(len(decoded.shard.entries), -np.inf)
        for source in self._sources(decoded):
            total = Distribution(source.forest, self.weights, self.alpha).log_partition
            for own, entries in source.outputs:
                found[entries] = Distribution(own, self.weights, self.alpha).log_partition - total
        return found

    def gradient(self, shard_and_slopes: tuple[DecodedShard, Values]) -> Values:
        """Divided by alpha."""
        decoded, slopes = shard_and_slopes
        gradient, numbers = [0.0] * len(self.columns), self.columns.numbers
        for source in self._sources(decoded, slopes):
            terms = [(own, float(slopes[entries].sum())) for own, entries in source.outputs]
            for forest, slope in (*terms, (source.forest, -sum(slope for _, slope in terms))):
                for name, value in Distribution(forest, self.weights, self.alpha).expected_features().items():
                    if name in numbers:
                        gradient[numbers[name]] += slope * value
        return np.array(gradient)

    def _sources(self, decoded: DecodedShard, slopes: Values | None = None) -> Iterator[Source]:
        """With `slopes`, only those that have one."""
        for forest, logged in decoded.each_source():
            if slopes is not None and not slopes[list(logged)].any():
                continue
            outputs: dict[str, tuple[Forest, list[int]]] = {}
            for entry, derivations in logged.items():
                if derivations:
                    best = partial(kbest, derivations, self.store.weights, 1)
                    if (output := best().output(0)) not in outputs:
                        forest, own = keep(forest, output, best)
                        outputs[output] = own, []
                    outputs[output][1].append(entry)
            yield Source(forest, list(outputs.values()))
