"""Learns a parser's weights: the conditional likelihood of each gold parse among the parses of its chart."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from smtfb._ext.derivations import Derivations
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.weights import is_sparse

Vector: TypeAlias = NDArray[np.float64]

UNTRAINED = {"Guide": 1.0}
DENSE_PENALTY = 1.0
LEAST_WEIGHT = 0.002
_SEARCH = {"maxiter": 60, "ftol": 1e-4, "maxcor": 5}


class Contest(NamedTuple):
    """A chart's derivations. Their features are less those of the first, which leaves few."""

    features: Any
    names: str
    """Of the columns, one a line."""
    right: NDArray[np.bool_]


def contest(derivations: Derivations, gold: str) -> Contest | None:
    """None if there is nothing to learn, because all outputs are right or none is."""
    right = np.array([output == gold for output in derivations.outputs()])
    if right.all() or not right.any():
        return None
    values, columns, starts, names = derivations.feature_rows()
    arrays = np.frombuffer(values), np.frombuffer(columns, np.int32), np.frombuffer(starts, np.int32)
    rows = sparse.csr_array(arrays, shape=(len(right), len(names)))
    rows = (rows - rows[np.zeros(len(right), np.intp)]).astype(np.float32)
    return Contest(rows, "\n".join(names), right)


class Contests:
    def __init__(self) -> None:
        self._names = Vocabulary()
        self._names.add_sentences([UNTRAINED])
        self._blocks: list[_Block] = []

    def add(self, contests: Iterable[Contest]) -> None:
        if listed := list(contests):
            self._blocks.append(_Block(listed, self._names))

    def loss(self, weights: Vector) -> tuple[float, Vector]:
        """The negative log likelihood and its gradient."""
        total, gradient = 0.0, np.zeros(len(weights))
        for block in self._blocks:
            loss, part = block.loss(weights[: block.features.shape[1]].astype(np.float32))
            total += loss
            gradient[: len(part)] += part
        return total, gradient

    def fit(self, penalty: float) -> dict[str, float]:
        """Weights are drawn towards those that follow the guide."""
        names = self._names.to_bytes().decode().split("\n")[:-1]
        prior, curvature = np.zeros(len(names)), np.zeros(len(names))
        prior[: len(UNTRAINED)] = list(UNTRAINED.values())
        penalties = np.where(list(map(is_sparse, names)), penalty, DENSE_PENALTY)
        for block in self._blocks:
            squares = np.bincount(block.features.indices, block.features.data**2, len(names))
            curvature += 0.2 * squares / block.sizes.mean()
        # Each weight is searched in units of its own curvature, which takes a fraction of the iterations.
        units = 1 / np.sqrt(penalties + curvature)

        def objective(scaled: Vector) -> tuple[float, Vector]:
            change = scaled * units
            loss, gradient = self.loss(prior + change)
            return loss + 0.5 * (penalties * change**2).sum(), (gradient + penalties * change) * units

        found = optimize.minimize(objective, np.zeros(len(names)), jac=True, method="L-BFGS-B", options=_SEARCH)
        weights = (prior + units * found.x).round(4)
        kept = np.flatnonzero((abs(weights) >= LEAST_WEIGHT) | (prior != 0))
        return {names[column]: float(weights[column]) for column in kept}


class _Block:
    """Several contests in one matrix."""

    def __init__(self, contests: list[Contest], names: Vocabulary) -> None:
        columns = []
        for features, own, _ in contests:
            numbers = np.frombuffer(names.add_sentences([own.split("\n")])[0], np.int32)
            columns.append(numbers[features.indices])
        self.sizes = np.array([len(contest.right) for contest in contests])
        self.right = np.concatenate([contest.right for contest in contests])
        values = np.concatenate([contest.features.data for contest in contests])
        starts = np.cumsum(np.concatenate([[0], *(np.diff(contest.features.indptr) for contest in contests)]))
        arrays = values, np.concatenate(columns), starts.astype(np.int32 if len(values) < 2**31 else np.int64)
        self.features = sparse.csr_array(arrays, shape=(len(self.right), len(names)))

    def loss(self, weights: NDArray[np.float32]) -> tuple[float, Vector]:
        scores = (self.features @ weights).astype(np.float64)
        of_all, shares = self._softmax(scores)
        of_right, right_shares = self._softmax(np.where(self.right, scores, -np.inf))
        return of_all - of_right, (shares - right_shares).astype(np.float32) @ self.features

    def _softmax(self, scores: Vector) -> tuple[float, Vector]:
        """The sum of the contests' log partition functions, and each derivation's probability."""
        starts = np.cumsum(self.sizes) - self.sizes
        tops = np.maximum.reduceat(scores, starts)
        powers = np.exp(scores - np.repeat(tops, self.sizes))
        totals = np.add.reduceat(powers, starts)
        return (tops + np.log(totals)).sum(), powers / np.repeat(totals, self.sizes)
