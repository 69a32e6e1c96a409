"""The value of a policy on a log, and its slopes (Lawrence 2018, table 7.1 and equations 8.2 to 8.4).

With w the policy's probability of a logged output, over the logger's if that is known, every estimator is

    sum of share * (reward - control * predicted) + control * mean of expected

where an entry's share is w / n, or w / (sum of w) if the estimator reweights.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.learning.counterfactual.settings import Estimator

Values: TypeAlias = NDArray[np.float64]

FULLY_CORRECT = 1 - 1e-9


class Evidence(NamedTuple):
    """One value for each entry of a log."""

    rewards: Values
    log_weights: Values
    """Minus infinity where the policy cannot produce the output."""
    predicted: Values | None = None
    """The reward model's guess for the logged output; NaN where it has none."""
    expected: Values | None = None
    """The mean of its guesses over the policy's outputs for the entry's source."""

    def at(self, entries: NDArray[np.int64] | NDArray[np.bool_]) -> "Evidence":
        return Evidence(*(None if values is None else values[entries] for values in self))  # type: ignore[arg-type]


class Slopes(NamedTuple):
    """An objective's gradient is these numbers times the gradients of what they name, summed over a batch."""

    outputs: Values
    """For each entry, on log pi(logged output)."""
    expected: float = 0.0
    """On each entry's expected prediction."""
    tokens: Sequence[Values] | None = None
    """For each entry, on each token's log probability. `outputs` is then all zeros."""


def shares(estimator: Estimator, log_weights: Values) -> Values:
    if not estimator.reweighted:
        return np.exp(log_weights) / len(log_weights)
    if np.isneginf(largest := log_weights.max()):
        return np.zeros(len(log_weights))
    weights: Values = np.exp(log_weights - largest)
    return weights / weights.sum()  # type: ignore[no-any-return]


def control_of(estimator: Estimator, evidence: Evidence) -> float:
    if estimator.control != "fitted" or evidence.predicted is None:
        return float(estimator.control == "one")
    known = ~np.isnan(evidence.predicted)
    return fitted_control(evidence.rewards[known], evidence.predicted[known])


def fitted_control(rewards: Values, predicted: Values) -> float:
    """Cov(reward, predicted) / Var(predicted), which leaves the least variance (equation 7.17)."""
    if len(predicted) < 2 or (variance := predicted.var()) < 1e-12:
        return 0.0
    return float(np.mean((predicted - predicted.mean()) * (rewards - rewards.mean())) / variance)


def value(estimator: Estimator, evidence: Evidence, control: float) -> float:
    direct = control * evidence.expected.mean() if control and evidence.expected is not None else 0.0
    return float(shares(estimator, evidence.log_weights) @ _residuals(evidence, control) + direct)


def slopes(estimator: Estimator, evidence: Evidence, control: float) -> Slopes:
    """Of `value`."""
    weights, residuals = shares(estimator, evidence.log_weights), _residuals(evidence, control)
    if estimator.reweighted:
        residuals = residuals - weights @ residuals
        residuals[abs(residuals) < 1e-12] = 0  # Equal rewards leave rounding dust, which a step would blow up.
    return Slopes(weights * residuals, control / len(weights))


def output_likelihood_slopes(evidence: Evidence) -> Slopes:
    """Bandit to supervised: of the mean log probability, counting only outputs that are fully correct."""
    return Slopes(((evidence.rewards >= FULLY_CORRECT) & np.isfinite(evidence.log_weights)) / len(evidence.rewards))


def token_likelihood_slopes(token_rewards: Sequence[Values]) -> Slopes:
    """Of equation 8.3."""
    return Slopes(np.zeros(len(token_rewards)), tokens=[rewards / len(token_rewards) for rewards in token_rewards])


def divided(found: Slopes, denominator: float) -> Slopes:
    tokens = None if found.tokens is None else [values / denominator for values in found.tokens]
    return Slopes(found.outputs / denominator, found.expected / denominator, tokens)


def effective_sample_size(log_weights: Values) -> float:
    """How many equally weighted entries would give a mean of the same variance."""
    weights = shares(Estimator(reweighted=True), log_weights)
    return float(1 / (weights @ weights)) if weights.any() else 0.0


def _residuals(evidence: Evidence, control: float) -> Values:
    if not control or evidence.predicted is None:
        return evidence.rewards
    return evidence.rewards - control * np.nan_to_num(evidence.predicted)
