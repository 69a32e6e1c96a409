"""The algorithms and settings of tuning. Light enough for the command line to import."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from smtfb.decoding.limits import MAX_KBEST
from smtfb.errors import InputError


class Needs(NamedTuple):
    references: bool
    feedback: bool


ALGORITHMS = {
    "mira": Needs(references=True, feedback=False),
    "rampion": Needs(references=True, feedback=False),
    "ramp": Needs(references=False, feedback=True),
    "rebol": Needs(references=True, feedback=True),
}
OPTIMIZER_NAMES = ("sgd", "adagrad", "adadelta")
FEATURE_SETS = ("dense", "sparse")


@dataclass(frozen=True)
class TuneSettings:
    algo: str
    features: str | None = None
    """`sparse` adds rule identities, bigrams and shapes. By default `mira` tunes what the model has, and the others
    add the sparse features, which is where a task's preferences are stored."""
    epochs: int = 10
    patience: int | None = None
    kbest: int = 100
    batch_size: int = 8
    optimizer: str = "adagrad"
    learning_rate: float | None = None
    """For `mira`, the largest step. Each optimiser has a default of its own."""
    average: bool = True
    held_out: float = 0.1
    """The share that picks the epoch if there is no dev set; with 0, the tuning examples themselves do."""
    leave_one_out: bool = True
    seed: int = 1

    def __post_init__(self) -> None:
        for option, value, allowed in (
            ("algo", self.algo, tuple(ALGORITHMS)),
            ("features", self.features or "dense", FEATURE_SETS),
            ("optimizer", self.optimizer, OPTIMIZER_NAMES),
        ):
            if value not in allowed:
                raise InputError(f"--{option} must be one of {', '.join(allowed)}, not {value!r}")
        for option, number, low, high in (
            ("epochs", self.epochs, 1, 10**6),
            ("patience", 1 if self.patience is None else self.patience, 1, 10**6),
            ("kbest", self.kbest, 1, MAX_KBEST),
            ("batch-size", self.batch_size, 1, 10**9),
            ("learning-rate", 1 if self.learning_rate is None else self.learning_rate, 1e-12, 1e6),
            ("held-out", self.held_out, 0, 0.9),
            ("seed", self.seed, 0, math.inf),
        ):
            if not low <= number <= high:
                raise InputError(f"--{option} must be from {low:g} to {high:g}, not {number}")
