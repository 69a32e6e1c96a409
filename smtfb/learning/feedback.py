"""Feedback: how well an output served its task."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from smtfb.errors import InputError, excerpt
from smtfb.learning.examples import Example
from smtfb.learning.journal import Journal
from smtfb.parallel import AtHome, Resident

SUCCESS = 0.5
"""The least reward that counts as a success."""


class Feedback(Resident, ABC):
    """Threads share one. Outputs are text as the user would see it."""

    name = "mean reward"
    journals: Sequence[Journal[Any]] = ()

    @abstractmethod
    def reward(self, example: Example, output: str) -> float | None:
        """From 0 to 1, or None if the output is neither to be promoted nor demoted."""

    def outcome(self, example: Example, output: str) -> Any:
        """What `score` needs to know of an output."""
        return self.reward(example, output)

    def score(self, examples: Sequence[Example], outcomes: Sequence[Any]) -> float:
        """The quality of a system's outputs, from 0 to 100, under the measure called `name`."""
        return 100 * fmean([reward for reward in outcomes if reward is not None] or [0])

    @contextmanager
    def in_use(self, checkpoints: Path) -> Iterator[None]:
        """Around a run. What the journals learn is kept in `checkpoints`, so a resumed run does not ask again."""
        for number, journal in enumerate(self.journals):
            journal.keep_in(checkpoints / f"feedback{number}.jsonl")
        try:
            yield
        finally:
            for journal in self.journals:
                journal.keep_in(None)


class FunctionFeedback(Feedback):
    """A user's `function(source, output)`. It is called once for each pair, and by one thread at a time.

    It never leaves this process: a worker's copy asks the original.
    """

    def __init__(self, function: Callable[[str, str], float | None]) -> None:
        self._rewards = Journal(lambda source, output: checked_reward(function(source, output), output))
        self.journals = [self._rewards]
        self._lock = threading.Lock()

    def reward(self, example: Example, output: str) -> float | None:
        return self.judge(example.source, output)

    def judge(self, source: str, output: str) -> float | None:
        with self._lock:
            return self._rewards(source, output)

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionFeedback, (AtHome(self.judge),)


def checked_reward(given: Any, output: str) -> float | None:
    if given is None:
        return None
    try:
        reward = math.nan if isinstance(given, str) else float(given)
    except (TypeError, ValueError, OverflowError):
        reward = math.nan
    if not 0 <= reward <= 1:
        problem = f"the feedback for {excerpt(output)} is {excerpt(str(given))}"
        raise InputError(f"{problem}; give a number from 0 to 1, or None (null) for no verdict")
    return reward
