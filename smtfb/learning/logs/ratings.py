"""Simulated ratings: a judge compares an output with references, and a rater blurs its verdict as people would."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import InputError, excerpt
from smtfb.metrics.bleu import bleu_statistics, sentence_bleu

Judge: TypeAlias = Callable[[str, Sequence[str], np.random.Generator], dict[str, Any]]
"""From an output and its references, all in the model's tokens, to an entry's `reward` and other fields.

A judge who makes mistakes draws them from the generator.
"""

SCALES = ("continuous", "stars", "thumbs")


def judge_by_bleu(output: str, references: Sequence[str], _random: object = None) -> dict[str, Any]:
    return {"reward": float(bleu_rewards([output], references)[0])}


def bleu_rewards(outputs: Sequence[str], references: Sequence[str]) -> NDArray[np.float64]:
    """Sentence BLEU as in Nakov et al. (2012), but 1 for a reference itself.

    BLEU+1 adds a matching n-gram, which favours short outputs. Adding a word to the reference's length undoes that.
    """
    statistics = bleu_statistics(outputs, references)
    statistics[:, -1] += 1
    return np.where([output in references for output in outputs], 1.0, sentence_bleu(statistics))


def judge_by_position(output: str, references: Sequence[str], _random: object = None) -> dict[str, Any]:
    """Lawrence (2018), section 8.3.2: exact match, and 1 for each token that the gold parse has in the same place."""
    tokens = output.split()
    rewards = max((_same_places(tokens, gold.split()) for gold in references), key=sum)
    return {"reward": float(output in references), "token_rewards": rewards}


def _same_places(tokens: Sequence[str], gold: Sequence[str]) -> list[int]:
    return [int(place < len(gold) and token == gold[place]) for place, token in enumerate(tokens)]


@dataclass(frozen=True)
class Rater:
    """Adds normal noise and clips to [0, 1]. Five stars then round to quarters; a thumb is up with that probability."""

    noise: float = 0.0
    scale: str = "continuous"

    def __post_init__(self) -> None:
        if not 0 <= self.noise < math.inf:
            raise InputError(f"--noise is a standard deviation of at least 0, not {self.noise}")
        if self.scale not in SCALES:
            raise InputError(f"--scale takes {', '.join(SCALES)}, not {excerpt(str(self.scale))}")

    def rate(self, reward: float, random: np.random.Generator) -> float:
        if self.noise:
            reward = min(1.0, max(0.0, reward + random.normal(0, self.noise)))
        if self.scale == "stars":
            return math.floor(4 * reward + 0.5) / 4
        return float(random.random() < reward) if self.scale == "thumbs" else reward

    def blur(self, judged: dict[str, Any], random: np.random.Generator) -> dict[str, Any]:
        """A judge's fields, with the reward and each token's rated on its own."""
        blurred = judged | {"reward": self.rate(judged["reward"], random)}
        if "token_rewards" in judged:
            blurred["token_rewards"] = [self.rate(reward, random) for reward in judged["token_rewards"]]
        return blurred
