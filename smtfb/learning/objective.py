"""The shape of an objective. It sees one example under any policy, and returns the terms of its gradient."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS
from smtfb.learning.metrics import METRICS, TuningMetric
from smtfb.learning.policy import Candidates, Kind, Policy, Term


@dataclass
class Memory:
    """Outputs that an objective keeps for one example from epoch to epoch. Their features are worked out afresh."""

    hopes: list[str] = field(default_factory=list)
    fears: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Trial(Generic[Kind]):
    example: Example
    candidates: Candidates[Kind]
    policy: Policy[Kind]
    reward: Callable[[Kind], float | None]
    """Feedback is costly, so ask only as far as needed."""
    memory: Memory
    seed: Sequence[int] = (0,)
    """Of this example's random stream in this epoch."""
    samples: int = 1
    metric: TuningMetric = METRICS["bleu"]

    def succeeds(self, candidate: Kind) -> bool | None:
        """None if the feedback gives no verdict."""
        reward = self.reward(candidate)
        return None if reward is None else reward >= SUCCESS

    def first(self, values: NDArray[np.float64], *, succeeding: bool) -> Kind | None:
        """The candidate with the highest value among those that succeed, or among those that fail."""
        return next((found for found in self.candidates.ranked(values) if self.succeeds(found) is succeeding), None)

    def reach(self, outputs: Sequence[str]) -> Kind | None:
        return self.policy.reach(self.example, outputs) if outputs else None

    def sample(self) -> list[tuple[Kind, float]]:
        """The distinct outputs among `samples` draws from the policy, each with its log probability."""
        return self.candidates.sample(self.samples, np.random.default_rng(self.seed))

    def cost(self, references: Sequence[str]) -> NDArray[np.float64]:
        """Each candidate's 1 - BLEU+1, or the like under another metric."""
        return 1 - self.metric.sentence_scores(self.candidates.outputs, references)


Objective: TypeAlias = Callable[[Trial[Any]], list[Term[Any]]]


def hope_and_fear(hope: Kind | None, fear: Kind | None) -> list[Term[Kind]]:
    """The ramp loss (Lawrence 2018, eq. 5.6): towards the hope and away from the fear, if there are both."""
    if hope is None or fear is None or hope.output == fear.output:
        return []
    return [Term(hope, 1.0), Term(fear, -1.0)]
