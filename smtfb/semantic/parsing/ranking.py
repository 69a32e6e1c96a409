"""Learns a parser's weights: the conditional likelihood of each gold parse among the parses of its chart."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from smtfb._ext.derivations import Derivations
from smtfb.decoding.weights import is_sparse

UNTRAINED = {"Guide": 1.0}
DENSE_PENALTY = 1.0
LEAST_WEIGHT = 0.002
ITERATIONS = 60


class Contest(NamedTuple):
    """A chart's derivations. Their features are less those of the first, which leaves few."""

    features: Any
    names: list[str]
    right: NDArray[np.bool_]


def contest(derivations: Derivations, gold: str) -> Contest | None:
    """None if there is nothing to learn, because all outputs are right or none is."""
    right = np.array([output == gold for output in derivations.outputs()])
    if right.all() or not right.any():
        return None
    values, columns, starts, names = derivations.feature_rows()
    arrays = np.frombuffer(values), np.frombuffer(columns, np.int32), np.frombuffer(starts, np.int32)
    rows = sparse.csr_array(arrays, shape=(len(right), len(names)))
    rows = rows - rows[np.zeros(len(right), np.intp)]
    used, columns_used = np.unique(rows.indices, return_inverse=True)
    features = rows.data.astype(np.float32), columns_used.astype(np.int32), rows.indptr
    return Contest(features, [names[column] for column in used.tolist()], right)


class Contests:
    def __init__(self, contests: Iterable[Contest]) -> None:
        self.columns = dict.fromkeys(UNTRAINED, 0)
        values, columns, sizes, right = [np.zeros(0, np.float32)], [np.zeros(0, np.int32)], [[0]], []
        for (data, indices, starts), names, verdicts in contests:
            numbers = np.array([self.columns.setdefault(name, len(self.columns)) for name in names], np.int32)
            values.append(data)
            columns.append(numbers[indices])
            sizes.append(np.diff(starts))
            right.append(verdicts)
        self.sizes = np.array([len(verdicts) for verdicts in right], np.intp)
        self.right = np.concatenate([np.zeros(0, bool), *right])
        arrays = np.concatenate(values), np.concatenate(columns), np.cumsum(np.concatenate(sizes))
        self.features = sparse.csr_array(arrays, shape=(len(self.right), len(self.columns)))

    def fit(self, penalty: float) -> dict[str, float]:
        """Weights are drawn towards those that follow the guide."""
        if not len(self.sizes):
            return dict(UNTRAINED)
        prior = np.array([UNTRAINED.get(name, 0) for name in self.columns])
        penalties = np.array([penalty if is_sparse(name) else DENSE_PENALTY for name in self.columns])
        # Each weight is searched in units of its own curvature, which takes a fraction of the iterations.
        squares = np.bincount(self.features.indices, self.features.data**2, len(prior))
        units = 1 / np.sqrt(penalties + 0.2 * squares / self.sizes.mean())

        def objective(scaled: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            change = scaled * units
            loss, gradient = self.loss(prior + change)
            return loss + 0.5 * (penalties * change**2).sum(), (gradient + penalties * change) * units

        options = {"maxiter": ITERATIONS, "ftol": 1e-4, "maxcor": 5}
        weights = (
            prior + units * optimize.minimize(objective, 0 * prior, jac=True, method="L-BFGS-B", options=options).x
        )
        named = zip(self.columns, weights.round(4).tolist(), strict=True)
        return {name: weight for name, weight in named if abs(weight) >= LEAST_WEIGHT or not is_sparse(name)}

    def loss(self, weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = (self.features @ weights.astype(np.float32)).astype(np.float64)
        of_all, shares = self._softmax(scores)
        of_right, right_shares = self._softmax(np.where(self.right, scores, -np.inf))
        return of_all - of_right, (shares - right_shares).astype(np.float32) @ self.features

    def _softmax(self, scores: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        """The sum of the contests' log partition functions, and each derivation's probability."""
        starts = np.cumsum(self.sizes) - self.sizes
        tops = np.maximum.reduceat(scores, starts)
        powers = np.exp(scores - np.repeat(tops, self.sizes))
        totals = np.add.reduceat(powers, starts)
        return (tops + np.log(totals)).sum(), powers / np.repeat(totals, self.sizes)
