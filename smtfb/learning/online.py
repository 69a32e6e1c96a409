"""Minibatch gradient ascent on any objective, for any policy."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np

from smtfb.learning.examples import Example
from smtfb.learning.feedback import SUCCESS, Feedback
from smtfb.learning.loop import State
from smtfb.learning.metrics import METRICS
from smtfb.learning.objective import Memory, Objective, Trial
from smtfb.learning.policy import Candidate, Candidates, Policy, Term
from smtfb.learning.settings import TuneSettings
from smtfb.progress import Stopwatch, track

TermsOf: TypeAlias = Callable[[Example, Candidates[Any]], list[Term[Any]]]
"""Threads may call it for different examples."""


class Ascent(Protocol):
    """How one kind of policy follows terms. It owns the optimiser."""

    def step(self, examples: Sequence[Example], terms_of: TermsOf, random: np.random.Generator) -> int:
        """List the examples' candidates under frozen weights, then move once. Returns how many gave a gradient."""

    def end_epoch(self) -> None: ...

    def weights(self) -> dict[str, Any]: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


class OnlineLearner:
    def __init__(
        self,
        policy: Policy[Any],
        ascent: Ascent,
        examples: Sequence[Example],
        objective: Objective,
        feedback: Feedback | None,
        settings: TuneSettings,
        asking: Stopwatch,
    ) -> None:
        self._policy, self._ascent, self._examples, self._objective = policy, ascent, examples, objective
        self._feedback, self._settings, self._asking = feedback, settings, asking
        self._numbers = {example: number for number, example in enumerate(examples)}
        self._memories = [Memory() for _ in examples]
        self._verdicts: set[bool | None] = set()

    def run_epoch(self, random: np.random.Generator) -> int:
        order, size = [self._examples[n] for n in random.permutation(len(self._examples))], self._settings.batch_size
        terms_of = partial(self._terms, int(random.integers(2**63)))
        starts = track(range(0, len(order), size), "tuning")
        updates = sum(self._ascent.step(order[start : start + size], terms_of, random) for start in starts)
        self._ascent.end_epoch()
        return updates

    def _terms(self, seed: int, example: Example, candidates: Candidates[Any]) -> list[Term[Any]]:
        number, settings = self._numbers[example], self._settings

        def reward(candidate: Candidate) -> float | None:
            with self._asking:
                value = self._feedback.reward(example, candidate.text) if self._feedback else None
            self._verdicts.add(None if value is None else value >= SUCCESS)
            return value

        trial = Trial(
            example,
            candidates,
            self._policy,
            reward,
            self._memories[number],
            (seed, number),
            settings.samples,
            METRICS[settings.metric],
            settings.exhaustive,
            settings.margin,
        )
        return self._objective(trial)

    def weights(self) -> dict[str, Any]:
        return self._ascent.weights()

    def why_no_update(self) -> str:
        if self._verdicts == {None}:
            return "the feedback gave no verdict on any output; gold answers that are empty give none"
        if self._verdicts and True not in self._verdicts:
            return (
                "no output succeeded, so there was no hope to move towards; check that the sources and the "
                f"feedback belong together (a success is a reward of at least {SUCCESS}), or raise --kbest"
            )
        if self._verdicts and False not in self._verdicts:
            return "every output succeeded, so there was no fear to move away from; tune on harder examples"
        return "no example had both a better and a worse output among its candidates; raise --kbest, or give more data"

    def state(self) -> State:
        ascent = self._ascent.state()
        return State([ascent.plain, list(map(astuple, self._memories))], ascent.arrays)

    def restore(self, state: State) -> None:
        plain, memories = state.plain
        self._ascent.restore(State(plain, state.arrays))
        self._memories = [Memory(*memory) for memory in memories]
