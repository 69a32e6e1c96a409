"""The settings of tuning. Light enough for the command line to import."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from smtfb.decoding.limits import MAX_KBEST
from smtfb.errors import InputError
from smtfb.learning.algorithms import ALGORITHMS

if TYPE_CHECKING:
    from smtfb.learning.objective import Objective

METRIC_NAMES = ("bleu", "chrf", "ter", "exact")
OPTIMIZER_NAMES = ("sgd", "adagrad", "adadelta")
FEATURE_SETS = ("dense", "sparse")
FEEDBACK_TIMEOUT = 60.0


@dataclass(frozen=True)
class TuneSettings:
    algo: str
    own_objective: "Objective | None" = None
    """A user's, which `algo` then only names."""
    metric: str = "bleu"
    """What compares outputs with references."""
    features: str | None = None
    """`sparse` adds rule identities, bigrams and shapes. By default the batch tuners keep to what the model has, and
    the others add the sparse features, which is where a task's preferences are stored."""
    epochs: int = 10
    patience: int | None = None
    kbest: int = 100
    held_out: float = 0.1
    """The share that picks the epoch if there is no dev set; with 0, the tuning examples themselves do."""
    leave_one_out: bool = True
    adapt: bool = False
    """Also take the examples in as rules and language-model text."""
    seed: int = 1

    batch_size: int = 8
    optimizer: str = "adagrad"
    learning_rate: float | None = None
    """In `Units.step`. For `mira`, the largest step. Each optimiser has a default of its own."""
    average: bool = True
    l1: float = 0.0
    l2: float = 0.0
    """How hard the weights are pulled back to where they started. For `pro`, `l2` adds to the classifier's penalty."""
    exhaustive: bool = False
    """Search every whole list for a hope and a fear in every epoch, also where that has been in vain."""
    margin: float | None = None
    """Ramp losses leave a success alone once every failure's log probability is this far behind."""
    samples: int = 20
    sharpness: float = 2.0
    """MRT draws `samples` outputs from a softmax over scores, times `sharpness` for each `Units.score`."""

    restarts: int = 2
    directions: int = 4
    """For `mert`: random starting points, and random directions besides the axes."""

    def __post_init__(self) -> None:
        choices = {"metric": METRIC_NAMES, "features": FEATURE_SETS, "optimizer": OPTIMIZER_NAMES}
        check_settings(self, choices if self.own_objective else {"algo": ALGORITHMS, **choices}, _RANGES)
        if self.algo == "mert" and self.features == "sparse":
            raise InputError("mert moves dense weights only; use mira or pro with --features sparse")

    @property
    def batch(self) -> bool:
        return not self.own_objective and ALGORITHMS[self.algo].batch

    def objective(self) -> "Objective":
        return self.own_objective or ALGORITHMS[self.algo].objective()


def check_settings(
    settings: object, choices: Mapping[str, Collection[str]], ranges: Mapping[str, tuple[float, float]]
) -> None:
    """Of those that are not None."""
    for name, allowed in choices.items():
        if (value := getattr(settings, name)) is not None and value not in allowed:
            raise InputError(f"--{name.replace('_', '-')} must be one of {', '.join(allowed)}, not {value!r}")
    for name, (low, high) in ranges.items():
        if (number := getattr(settings, name)) is not None and not low <= number <= high:
            raise InputError(f"--{name.replace('_', '-')} must be from {low:g} to {high:g}, not {number}")


_RANGES = {
    "epochs": (1, 10**6),
    "patience": (1, 10**6),
    "kbest": (1, MAX_KBEST),
    "held_out": (0, 0.9),
    "seed": (0, math.inf),
    "batch_size": (1, 10**9),
    "learning_rate": (1e-12, 1e6),
    "l1": (0, 1e6),
    "l2": (0, 1e6),
    "margin": (0, math.inf),
    "samples": (1, MAX_KBEST),
    "sharpness": (1e-6, 1e6),
    "restarts": (0, 1000),
    "directions": (0, 1000),
}
