"""The direct method: a regressor from a candidate's features to its reward (Lawrence 2018, section 7.3.1).

It is cross-fitted by source, so no prediction comes from a regressor that has seen a rating for the same source.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor

from smtfb.errors import InputError
from smtfb.learning.counterfactual.candidates import UNREACHED, Candidates
from smtfb.learning.counterfactual.estimators import Values, fitted_control
from smtfb.learning.counterfactual.listing import Table
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.parallel import Resident, Workers, ordered_map

FOLDS = 5
MOST_ROWS = 25_000
"""To fit on. Past that, errors hardly fall, and memory stays flat."""


class Errors(NamedTuple):
    micro: float
    macro: float
    """Equations 7.27 and 7.28."""
    control: float
    """The factor that suits its predictions best."""


def default_regressor() -> RandomForestRegressor:
    return RandomForestRegressor(16, min_samples_leaf=20, max_features=1 / 3)


def per_word(rows: Candidates) -> NDArray[np.float32]:
    """Sums of features mostly tell how long a sentence is. Means, with the ratio of lengths, tell how good."""
    source_words, words = np.maximum(rows.by_row(rows.source_words), 1), np.maximum(rows.words, 1)
    return np.column_stack([rows.dense / words[:, None], words / source_words]).astype(np.float32)


def contrasts(rows: Candidates, first: Candidates) -> NDArray[np.float32]:
    """What the source's candidates in its `first` list are like on average, and how each row differs from that.

    Easy sources have good features and good ratings. Given the features alone, a regressor would take that for an
    effect of choosing among candidates.
    """
    usual = rows.by_row(first.by_source(per_word(first)) / first.counts[:, None])
    return np.column_stack([per_word(rows) - usual, usual, rows.by_row(rows.source_words)]).astype(np.float32)


INPUTS: dict[str, Callable[[Candidates, Candidates], NDArray[np.float32]]] = {
    "sums": lambda rows, _first: rows.dense,
    "per word": lambda rows, _first: np.column_stack([per_word(rows), rows.by_row(rows.source_words)]),
    "contrasts": contrasts,
}


class RewardModel:
    def __init__(
        self,
        logbook: Logbook,
        tables: Sequence[Table],
        entries: Numbers,
        workers: Workers,
        *,
        regressor: Any = None,
        seed: int = 1,
        inputs: str = "contrasts",
        cross_fitted: bool = True,
    ) -> None:
        """Fits on those `entries` whose outputs have features."""
        self._first = {table.sources[0]: table for table in tables}
        self._folds = logbook.folds(FOLDS if cross_fitted else 1, seed)
        chosen = np.zeros(len(logbook), np.bool_)
        chosen[np.random.default_rng(seed).permutation(entries)[:MOST_ROWS]] = True
        wanted = [(table, chosen[table.entries]) for table in tables]
        found = workers.map(partial(_logged, inputs), wanted, home=lambda own: own[0].home)
        used, rows = map(np.concatenate, zip(*found, strict=True))
        rewards, folds = logbook.rewards[used], self._folds[logbook.sources[used]]

        def fit(fold: int) -> Any:
            others = (folds != fold) | (not cross_fitted)
            if not others.any():
                return DummyRegressor(strategy="constant", constant=logbook.rewards[entries].mean()).fit([[0]], [0])
            return _fresh(regressor, seed).fit(rows[others], rewards[others])

        self._fitted = _Fitted(inputs, list(ordered_map(fit, range(FOLDS if cross_fitted else 1), workers.jobs)))
        predicted = self._fitted.predict(rows, folds)
        misses, control = rewards - predicted, fitted_control(rewards, predicted)
        by_fold = [abs(misses[folds == fold].mean()) for fold in np.unique(folds)]
        self.errors = Errors(float(abs(misses).mean()), float(np.mean(by_fold)), control) if len(used) else None

    def predictor(self, table: Table) -> Callable[[], Values]:
        """It predicts a reward for each row, and any worker can call it."""
        return partial(self._fitted.predict_table, table, self._first[table.sources[0]], self._folds[table.sources])


@dataclass(frozen=True)
class _Fitted(Resident):
    inputs: str
    regressors: Sequence[Any]
    """For each fold."""

    def predict_table(self, table: Table, first: Table, folds: Numbers) -> Values:
        rows = table.load()
        return self.predict(INPUTS[self.inputs](rows, first.load()), rows.by_row(folds))

    def predict(self, rows: NDArray[np.float32], folds: Numbers) -> Values:
        predictions = np.zeros(len(rows))
        for fold in np.unique(folds).tolist():
            predictions[folds == fold] = self.regressors[fold].predict(rows[folds == fold])
        return predictions


def _logged(inputs: str, wanted: tuple[Table, NDArray[np.bool_]]) -> tuple[Numbers, NDArray[np.float32]]:
    """Those of a table's chosen entries whose outputs have features, and the regressor's inputs for them."""
    table, chosen = wanted
    rows = table.load()
    used = chosen & (rows.logged != UNREACHED)
    return table.entries[used], INPUTS[inputs](rows, rows)[rows.logged[used]]


def check_regressor(regressor: Any) -> None:
    if regressor is not None and not all(hasattr(regressor, name) for name in ("fit", "predict", "get_params")):
        raise InputError(f"regressor must be a scikit-learn regressor such as Ridge(), not {regressor!r}")


def _fresh(regressor: Any, seed: int) -> Any:
    """Folds and tables are spread over threads here. A regressor's own threads would sum in order of completion."""
    fresh = default_regressor() if regressor is None else clone(regressor)
    for name, value in fresh.get_params().items():
        if name.endswith("random_state") and value is None:
            fresh.set_params(**{name: seed % 2**32})
        elif name.endswith("n_jobs") and value is not None:
            fresh.set_params(**{name: 1})
    return fresh
