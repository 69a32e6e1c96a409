"""A policy's distribution over the outputs for one source: drawing from it, and the probability of a logged text."""

import hashlib
import re
import sys
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from smtfb.decoding.results import Result
from smtfb.learning.policy import softmax
from smtfb.training.model import Model

_NOT_LETTERS = re.compile(r"[\W_]+")


class Draw(NamedTuple):
    result: Result
    """With the drawn output as its one hypothesis."""
    propensity: float


class Choices(ABC):
    """Texts that the model reads as the same tokens are one output, because a log cannot tell them apart."""

    result: Result
    """Of decoding the source. Without a hypothesis, the policy's one output is the empty text."""

    @abstractmethod
    def probability(self, text: str) -> float:
        """Of an output as the user saw it; 0 outside the policy's set."""

    @abstractmethod
    def _pick(self, random: np.random.Generator) -> Result: ...

    def draw(self, random: np.random.Generator) -> Draw:
        if not self.result.hypotheses:
            return Draw(self.result, 1.0)
        picked = self._pick(random)
        return Draw(picked, min(max(self.probability(picked.output), sys.float_info.min), 1.0))


class ListedChoices(Choices):
    """The softmax over a k-best list, such as `model.decode(source, definition.k, distinct=definition.distinct)`."""

    def __init__(self, model: Model[Any], result: Result, alpha: float) -> None:
        self._model, self.result = model, result
        self.probabilities = softmax(alpha * np.array([listed.score for listed in result.hypotheses], np.float64))

    def probability(self, text: str) -> float:
        if not self.result.hypotheses:
            return float(not text.strip())
        return float(self.probabilities[self.places(text)].sum())

    def places(self, text: str) -> list[int]:
        """Where the list holds this output."""
        alike = self._by_letters.get(letters(text), {})
        return sorted(place for same in same_outputs(self._model, list(alike), text) for place in alike[same])

    def _pick(self, random: np.random.Generator) -> Result:
        drawn = self.result.hypotheses[random.choice(len(self.probabilities), p=self.probabilities)]
        return self.result._replace(hypotheses=[drawn])

    @cached_property
    def _by_letters(self) -> dict[str, dict[str, list[int]]]:
        """Tokenising is slow, and only texts with the same letters can have the same tokens."""
        places: dict[str, list[int]] = {}
        for place, listed in enumerate(self.result.hypotheses):
            places.setdefault(listed.output, []).append(place)
        groups: dict[str, dict[str, list[int]]] = {}
        for text, found in places.items():
            groups.setdefault(letters(text), {})[text] = found
        return groups


def same_outputs(model: Model[Any], texts: Sequence[str], text: str) -> list[str]:
    """Those of `texts` that the model reads as it reads `text`."""
    if all(other == text for other in texts):
        return list(texts)
    tokens = tokens_of(model, text)
    return [other for other in texts if other == text or (tokens is not None and tokens_of(model, other) == tokens)]


def tokens_of(model: Model[Any], text: str) -> str | None:
    """None for a text that is not in a parser's language."""
    try:
        return model.read_output(text)
    except ValueError:
        return None


def letters(text: str) -> str:
    """What no tokenising or case folding changes."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", text).casefold())


def random_stream(*keys: object) -> np.random.Generator:
    """The same for the same keys, on any thread and in any order."""
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(repr(keys).encode(), digest_size=16).digest()))
