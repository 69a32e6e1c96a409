"""The shape of an objective. It sees one example under any policy, and returns the terms of its gradient."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS
from smtfb.learning.metrics import METRICS, TuningMetric
from smtfb.learning.policy import Candidates, Kind, Policy, Term

SHALLOW = 10
"""Candidates that a search still tries while it rests."""


@dataclass
class Memory:
    """Outputs that an objective keeps for one example from epoch to epoch. Their features are worked out afresh."""

    hopes: list[str] = field(default_factory=list)
    fears: list[str] = field(default_factory=list)
    misses: list[int] = field(default_factory=lambda: [0, 0])
    """How many searches in a row have found no failure, and no success."""
    verdicts: list[bool | None] = field(default_factory=list)
    """Which of success, failure and no verdict its outputs have had."""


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
    exhaustive: bool = True
    margin: float | None = None
    """A failure is no fear if its log probability is more than this behind the best output's."""

    def succeeds(self, candidate: Kind) -> bool | None:
        """None if the feedback gives no verdict."""
        reward = self.reward(candidate)
        return None if reward is None else reward >= SUCCESS

    def first(self, values: NDArray[np.float64], *, succeeding: bool) -> Kind | None:
        """The candidate with the highest value among those that succeed, or among those that fail.

        Most feedback is spent on lists that hold none, epoch after epoch. Unless `exhaustive`, such a search rests:
        it goes through the whole list only in its 1st, 4th, 16th, 64th ... epoch.
        """
        misses = self.memory.misses[succeeding]
        deep = self.exhaustive or math.log2(misses + 1) % 2 == 0
        tried: Iterable[Kind] = islice(self.candidates.ranked(values), None if deep else SHALLOW)
        if not succeeding and self.margin is not None:
            scores = self.candidates.scores
            close = set(self.candidates.outputs[: int(np.sum(scores >= scores[0] - self.margin))])
            tried = (candidate for candidate in tried if candidate.output in close)
        found = next((candidate for candidate in tried if self.succeeds(candidate) is succeeding), None)
        self.memory.misses[succeeding] = misses + 1 if found is None else 0
        return found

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
