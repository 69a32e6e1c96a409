"""What an objective may know of a model: its candidates for an example, and whether it can reach an output."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from smtfb.learning.examples import Example


class Candidate(Protocol):
    @property
    def output(self) -> str:
        """In the model's tokens."""

    @property
    def text(self) -> str:
        """As the user would see it."""


Kind = TypeVar("Kind", bound=Candidate)


class Candidates(ABC, Generic[Kind]):
    """Distinct outputs, best first; at least one."""

    outputs: Sequence[str]
    scores: NDArray[np.float64]
    """Log probabilities, but for a constant."""

    @abstractmethod
    def __getitem__(self, index: int) -> Kind: ...

    @property
    def best(self) -> Kind:
        return self[0]

    @cached_property
    def scaled_scores(self) -> NDArray[np.float64]:
        """From 0 for the last to 1 for the first; all 0 if they tie."""
        spread = self.scores[0] - self.scores[-1]
        scaled: NDArray[np.float64] = (self.scores - self.scores[-1]) / (spread if spread > 1e-9 else np.inf)
        return scaled

    def ranked(self, values: NDArray[np.float64]) -> Iterator[Kind]:
        """From the highest value down; the model's order settles ties."""
        return (self[index] for index in np.argsort(-values, kind="stable").tolist())

    def sample(self, count: int, random: np.random.Generator) -> list[tuple[Kind, float]]:
        """The distinct outputs among `count` draws, with their scores. A policy may draw from beyond its list."""
        drawn = np.flatnonzero(random.multinomial(count, softmax(self.scores))).tolist()
        return [(self[index], self.scores[index]) for index in drawn]


def softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    powers = np.exp(scores - scores.max(initial=-np.inf))
    return powers / powers.sum()  # type: ignore[no-any-return]


class Term(NamedTuple, Generic[Kind]):
    """An objective's gradient is a sum of these: `coefficient` times the gradient of log pi(candidate)."""

    candidate: Kind
    coefficient: float
    tokens: Sequence[float] | None = None
    """A further factor for each token's own log probability. A policy that has no such thing ignores it."""


class Policy(Protocol[Kind]):
    def candidates(self, example: Example, k: int) -> Candidates[Kind] | None:
        """None if the model has no output for the example."""

    def reach(self, example: Example, outputs: Sequence[str]) -> Kind | None:
        """The likeliest of these outputs that the model can produce."""
