"""The shape of an objective. It sees one example under any policy, and returns the terms of its gradient."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS
from smtfb.learning.policy import Candidates, Kind, Policy, Term
from smtfb.metrics.bleu import bleu_statistics, sentence_bleu


@dataclass(frozen=True)
class Trial(Generic[Kind]):
    example: Example
    candidates: Candidates[Kind]
    policy: Policy[Kind]
    reward: Callable[[Kind], float | None]
    """Feedback is costly, so ask only as far as needed."""
    memory: list[str]
    """Outputs that the objective keeps for this example from epoch to epoch."""

    def succeeds(self, candidate: Kind) -> bool | None:
        """None if the feedback gives no verdict."""
        reward = self.reward(candidate)
        return None if reward is None else reward >= SUCCESS

    def first(self, values: NDArray[np.float64], *, succeeding: bool) -> Kind | None:
        """The candidate with the highest value among those that succeed, or among those that fail."""
        return next((found for found in self.candidates.ranked(values) if self.succeeds(found) is succeeding), None)

    def reach(self, outputs: Sequence[str]) -> Kind | None:
        return self.policy.reach(self.example, outputs)

    def cost(self, references: Sequence[str]) -> NDArray[np.float64]:
        """Each candidate's 1 - BLEU+1."""
        return 1 - sentence_bleu(bleu_statistics(self.candidates.outputs, references))


Objective: TypeAlias = Callable[[Trial[Any]], list[Term[Any]]]


def hope_and_fear(hope: Kind | None, fear: Kind | None) -> list[Term[Kind]]:
    """The ramp loss (Lawrence 2018, eq. 5.6): towards the hope and away from the fear, if there are both."""
    if hope is None or fear is None or hope.output == fear.output:
        return []
    return [Term(hope, 1.0), Term(fear, -1.0)]
