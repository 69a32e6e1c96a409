"""What a stochastic log says that a policy would earn, how sure that is, and when it says nothing."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smtfb.learning.counterfactual import estimators
from smtfb.learning.counterfactual.estimators import Evidence, Values
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.counterfactual.settings import ESTIMATORS, Estimator
from smtfb.metrics.significance import CONFIDENCE

LEAST_SAMPLE = 100
"""An effective sample size below which percentile intervals are too narrow."""
LARGE_WEIGHT = 20
"""Above this, a small effective sample size is likely to be the work of a few entries."""
LEAST_COVERAGE = 0.5
"""Of the policy's probability, which must lie on outputs that the logger could have shown."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Appraisal:
    estimates: dict[str, Interval]
    """Only those that the log defines."""
    preferred: str
    log_mean: Interval
    gain: Interval | None
    """Of the preferred estimate over the log's mean."""
    effective_sample_size: float
    largest_weight: float
    mean_weight: float
    """About 1, less the share of the policy's probability that lies on outputs which the logger never shows."""
    clip: float | None
    clipped_share: float

    def doubts(self) -> list[str]:
        """Why the log cannot support a conclusion."""
        if not self.effective_sample_size:
            return ["the policy gives none of the logged outputs any probability"]
        doubts = []
        if self.effective_sample_size < LEAST_SAMPLE:
            remedy = "log more" + ", or limit the largest weights with --clip" * (self.largest_weight > LARGE_WEIGHT)
            doubts.append(f"the weights leave the worth of only {self.effective_sample_size:.0f} entries; {remedy}")
        if self.mean_weight < LEAST_COVERAGE:
            doubts.append(
                f"about {1 - self.mean_weight:.0%} of the policy's outputs are ones that the logging system does not "
                "show, so no rating speaks for them; log with a system that is closer to this one"
            )
        elif self.mean_weight > 1 / LEAST_COVERAGE:
            doubts.append(f"the mean weight is {self.mean_weight:.3g}, and should be near 1; check the propensities")
        return doubts


def appraise(evidence: Evidence, sources: Numbers, *, clip: float | None, resamples: int, seed: int) -> Appraisal:
    """`sources` numbers each entry's source. Weights above `clip` count as `clip`."""
    with np.errstate(over="ignore"):
        weights, limit = np.minimum(np.exp(evidence.log_weights), 1e100), math.log(clip or 1e100)
    evidence = evidence._replace(log_weights=np.minimum(evidence.log_weights, limit))
    names = ["ips", *["ips+r"] * bool(weights.any())]
    names += [] if evidence.expected is None else ["dm", "dr", "cdr", "blend"]
    preferred = names[-1]

    def values(sample: Evidence) -> list[float]:
        found = {name: _value(name, sample) for name in names}
        return [*found.values(), mean := float(sample.rewards.mean()), found[preferred] - mean]

    *estimates, log_mean, gain = intervals(values, evidence, sources, resamples, seed)
    return Appraisal(
        dict(zip(names, estimates, strict=True)),
        preferred,
        log_mean,
        gain if weights.any() else None,
        estimators.effective_sample_size(evidence.log_weights),
        float(weights.max()),
        float(weights.mean()),
        clip,
        float(np.mean(weights > (clip or math.inf))),
    )


def _value(name: str, evidence: Evidence) -> float:
    if name == "dm":
        return math.nan if evidence.expected is None else float(evidence.expected.mean())
    if name == "blend":  # DR corrects the direct method only for the share of the policy that the log covers.
        covered = min(float(np.exp(evidence.log_weights).mean()), 1)
        return covered * _value("dr", evidence) + (1 - covered) * _value("dm", evidence)
    return full_value(ESTIMATORS[name], evidence)


def full_value(estimator: Estimator, evidence: Evidence) -> float:
    """With its control fitted on the same entries; NaN for a ratio of zeros."""
    if estimator.reweighted and not estimator.control and np.isneginf(evidence.log_weights).all():
        return math.nan
    return estimators.value(estimator, evidence, estimators.control_of(estimator, evidence))


def intervals(
    values: Callable[[Evidence], list[float]], evidence: Evidence, sources: Numbers, resamples: int, seed: int
) -> list[Interval]:
    """Percentile intervals. Each resample works the values out afresh, with their ratios and controls."""
    drawn: Values = np.array([values(evidence.at(entries)) for entries in resampled(sources, resamples, seed)])
    lows, highs = np.nanquantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0).tolist()
    return [Interval(*(round(end, 12) for end in ends)) for ends in zip(values(evidence), lows, highs, strict=True)]


def resampled(sources: Numbers, resamples: int, seed: int) -> Iterator[Numbers]:
    """Sources are drawn with replacement, each with all of its entries."""
    random, (distinct, kinds) = np.random.default_rng(seed), np.unique(sources, return_inverse=True)
    for _ in range(resamples):
        times = np.bincount(random.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
        yield np.repeat(np.arange(len(sources)), times[kinds])
