"""Minibatch gradient ascent on any objective, for any policy."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS, Feedback
from smtfb.learning.loop import State
from smtfb.learning.metrics import METRICS
from smtfb.learning.objective import Memory, Objective, Trial
from smtfb.learning.policy import Candidate, Candidates, Policy, Term
from smtfb.learning.settings import TuneSettings
from smtfb.progress import Stopwatch, track


@dataclass
class Turn:
    """An example, with what the objective remembers of it."""

    number: int
    example: Example
    memory: Memory = field(default_factory=Memory)


@dataclass(frozen=True)
class Coach:
    """Applies the objective to one example's candidates. Threads may do that for different examples."""

    policy: Policy[Any]
    objective: Objective
    feedback: Feedback | None
    settings: TuneSettings
    asking: Stopwatch
    seed: int = 0
    """The epoch's."""

    def terms(self, turn: Turn, candidates: Candidates[Any]) -> list[Term[Any]]:
        def reward(candidate: Candidate) -> float | None:
            with self.asking:
                value = self.feedback.reward(turn.example, candidate.text) if self.feedback else None
            if (verdict := None if value is None else value >= SUCCESS) not in turn.memory.verdicts:
                turn.memory.verdicts.append(verdict)
            return value

        trial = Trial(
            turn.example,
            candidates,
            self.policy,
            reward,
            turn.memory,
            seed=(self.seed, turn.number),
            samples=self.settings.samples,
            metric=METRICS[self.settings.metric],
            exhaustive=self.settings.exhaustive,
            margin=self.settings.margin,
        )
        return self.objective(trial)


class Ascent(Protocol):
    """How one kind of policy follows terms. It owns the optimiser."""

    def step(self, turns: Sequence[Turn], coach: Coach, random: np.random.Generator) -> int:
        """List the examples' candidates under frozen weights, then move once. Returns how many gave a gradient."""

    def end_epoch(self) -> None: ...

    def weights(self) -> dict[str, Any]: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


class OnlineLearner:
    def __init__(self, ascent: Ascent, coach: Coach, examples: Sequence[Example]) -> None:
        self._ascent, self._coach = ascent, coach
        self._turns = [Turn(number, example) for number, example in enumerate(examples)]

    def run_epoch(self, random: np.random.Generator) -> int:
        order, size = [self._turns[n] for n in random.permutation(len(self._turns))], self._coach.settings.batch_size
        coach = replace(self._coach, seed=int(random.integers(2**63)))
        starts = track(range(0, len(order), size), "tuning")
        updates = sum(self._ascent.step(order[start : start + size], coach, random) for start in starts)
        self._ascent.end_epoch()
        return updates

    def weights(self) -> dict[str, Any]:
        return self._ascent.weights()

    def why_no_update(self) -> str:
        verdicts = {verdict for turn in self._turns for verdict in turn.memory.verdicts}
        if verdicts == {None}:
            return "the feedback gave no verdict on any output; gold answers that are empty give none"
        if verdicts and True not in verdicts:
            return (
                "no output succeeded, so there was no hope to move towards; check that the sources and the "
                f"feedback belong together (a success is a reward of at least {SUCCESS}), or raise --kbest"
            )
        if verdicts and False not in verdicts:
            return "every output succeeded, so there was no fear to move away from; tune on harder examples"
        return "no example had both a better and a worse output among its candidates; raise --kbest, or give more data"

    def state(self) -> State:
        ascent = self._ascent.state()
        return State([ascent.plain, [astuple(turn.memory) for turn in self._turns]], ascent.arrays)

    def restore(self, state: State) -> None:
        plain, memories = state.plain
        self._ascent.restore(State(plain, state.arrays))
        for turn, memory in zip(self._turns, memories, strict=True):
            turn.memory = Memory(*memory)
