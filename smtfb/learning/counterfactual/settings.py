"""The algorithms and settings of learning from a log. Light enough for the command line to import."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from smtfb.learning.settings import FEATURE_SETS, check_settings


class Estimator(NamedTuple):
    """How the estimators of Lawrence (2018), chapters 7 and 8, differ from DPM."""

    propensities: bool = False
    """Probabilities are divided by the logging policy's."""
    reweighted: bool = False
    """The weights are scaled to sum to one."""
    control: Literal["one", "fitted"] | None = None
    """The factor of the reward model's predictions, if they are used."""
    late: bool = False
    """It is divided by the mean weight over the whole log, under earlier parameters."""
    likelihood: Literal["outputs", "tokens", "sets"] | None = None
    """It sums log probabilities: of the fully correct outputs, of all tokens times their rewards, or of the set of
    outputs that the policy finds to agree with each entry."""


ESTIMATORS = {
    "b2s": Estimator(likelihood="outputs"),
    "dpm": Estimator(),
    "dpm+r": Estimator(reweighted=True),
    "dpm+osl": Estimator(late=True),
    "dpm+t": Estimator(likelihood="tokens"),
    "dpm+t+osl": Estimator(likelihood="tokens", late=True),
    "statements": Estimator(likelihood="sets"),
    "dc": Estimator(reweighted=True, control="one"),
    "cdc": Estimator(reweighted=True, control="fitted"),
    "ips": Estimator(propensities=True),
    "ips+r": Estimator(propensities=True, reweighted=True),
    "dr": Estimator(propensities=True, reweighted=True, control="one"),
    "cdr": Estimator(propensities=True, reweighted=True, control="fitted"),
}
ALGORITHMS = tuple(ESTIMATORS)
OSL_SCHEDULES = ("once", "epoch", "validation", "minibatch")
B2S_CHOICES = ("top", "random")
VALUED_POLICIES = ("sampling", "best")
RESAMPLES, MOST_RESAMPLES = 1000, 100_000


@dataclass(frozen=True)
class LearnSettings:
    """Where a setting is None, the kind of model chooses."""

    algo: str
    features: str | None = None
    epochs: int | None = None
    patience: int | None = None
    held_out: float = 0.1
    """The share of the log's sources that picks the epoch if there is no dev set."""
    batch_size: int | None = None
    learning_rate: float | None = None
    least_propensity: float = 0.05
    """Smaller ones count as this (Strehl et al. 2010), or a few unlikely outputs would outweigh the log."""
    osl: str = "validation"
    """When the one-step-late denominator is worked out again."""
    validations: int = 1
    """For each pass over the log. Each part of a pass counts as an epoch."""
    b2s: str = "top"
    """Which entries of a translator's log stand in for references."""
    policy_over: str | None = None
    policy_size: int | None = None
    alpha: float | None = None
    """A translator's `PolicyDefinition`, in place of its own."""
    forest_edges: int = 2000
    refresh: bool = True
    """Whether a translator decodes the log again when its forests have gone stale."""
    seed: int = 1

    def __post_init__(self) -> None:
        choices = {"algo": ALGORITHMS, "features": FEATURE_SETS, "osl": OSL_SCHEDULES, "b2s": B2S_CHOICES}
        check_settings(self, choices, _RANGES)

    @property
    def estimator(self) -> Estimator:
        return ESTIMATORS[self.algo]


_RANGES = {
    "epochs": (1, 10**6),
    "patience": (1, 10**6),
    "held_out": (0, 0.9),
    "batch_size": (1, 10**9),
    "learning_rate": (1e-12, 1e6),
    "least_propensity": (0, 1),
    "validations": (1, 1000),
    "forest_edges": (1, 10**7),
    "seed": (0, math.inf),
}
