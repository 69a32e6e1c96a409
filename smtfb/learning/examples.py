"""What is learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtfb.errors import InputError


@dataclass(frozen=True)
class Example:
    line: int
    """Its place in its file, from 0."""
    source: str
    references: tuple[str, ...] = ()
    """In the model's tokens."""
    gold: str | None = None
    """What the feedback compares with, such as the right answer."""


@dataclass(frozen=True)
class ExampleSet:
    name: str
    examples: Sequence[Example]


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """The examples to train on and those held out. All with one source fall on the same side."""
    sources = list(dict.fromkeys(example.source for example in examples))
    if len(sources) < 2:
        raise InputError("one sentence is too few to hold some out; give more, or give --dev-source")
    count = min(max(1, round(share * len(sources))), len(sources) - 1)
    held = {sources[index] for index in np.random.default_rng(seed).permutation(len(sources))[:count]}
    return [e for e in examples if e.source not in held], [e for e in examples if e.source in held]
