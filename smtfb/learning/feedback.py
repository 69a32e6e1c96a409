"""Feedback: how well an output served its task."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from smtfb.errors import InputError, excerpt
from smtfb.learning.examples import Example

SUCCESS = 0.5
"""The least reward that counts as a success."""


class Feedback(ABC):
    """Threads share one. Outputs are text as the user would see it."""

    name = "mean reward"

    @abstractmethod
    def reward(self, example: Example, output: str) -> float | None:
        """From 0 to 1, or None if the output is neither to be promoted nor demoted."""

    def score(self, examples: Sequence[Example], outputs: Sequence[str]) -> float:
        """The quality of a system's outputs, from 0 to 100, under the measure called `name`."""
        return 100 * sum(self.reward(*pair) or 0 for pair in zip(examples, outputs, strict=True)) / len(examples)


class FunctionFeedback(Feedback):
    """A user's `function(source, output)`. It is called once for each pair, and by one thread at a time."""

    def __init__(self, function: Callable[[str, str], float | None]) -> None:
        self._function = function
        self._rewards: dict[tuple[str, str], float | None] = {}
        self._lock = threading.Lock()

    def reward(self, example: Example, output: str) -> float | None:
        with self._lock:
            if (example.source, output) not in self._rewards:
                self._rewards[example.source, output] = _checked(self._function(example.source, output), output)
            return self._rewards[example.source, output]


def _checked(given: float | None, output: str) -> float | None:
    if given is None:
        return None
    try:
        reward = math.nan if isinstance(given, str) else float(given)
    except (TypeError, ValueError):
        reward = math.nan
    if not 0 <= reward <= 1:
        raise InputError(f"the feedback for {excerpt(output)} is {given!r}; return a number from 0 to 1, or None")
    return reward
