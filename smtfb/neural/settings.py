"""How a neural parser is built and trained. Free of PyTorch, so that the command line can import it."""

import math
from dataclasses import dataclass

from smtfb.errors import InputError
from smtfb.learning.settings import check_settings

BACKEND, COMBINED = "neural", "combined"
HEADS = 4
BEAM = 12
"""The default for `--pop-limit`."""
MARGIN = 5.0
"""How far a prefix's log probability may be behind the best one's, when only the best parse is wanted."""
LEARNING_MARGIN = 8.0
"""The same for the candidates of a tuner."""
FEEDBACK_RATE = 0.002
"""Adam's, in `tune` and in `learn`."""
REWEIGHTED_RATE = 0.0001
"""An estimator that reweights within a minibatch is content to make every logged parse unlikely, and at the usual rate
it does."""
TUNING = {"epochs": 3, "kbest": 10, "batch_size": 80, "margin": 4.0, "samples": 10}
"""What `tune` takes in place of the log-linear defaults. The sizes are those of Lawrence (2018), section 6.2."""
LOG_LINEAR_ONLY = ("features", "adapt", "leave_one_out", "optimizer", "l1", "l2", "sharpness", "restarts", "directions")
NEURAL_WEIGHT = 0.5
"""In a combination, beside 1 for the chart parser's score."""


@dataclass(frozen=True)
class NeuralSettings:
    hidden_size: int = 128
    embedding_size: int = 96
    epochs: int | None = None
    """By default, fewer for a larger corpus."""
    batch_size: int = 48
    learning_rate: float = 0.004
    """Adam's, at its peak."""
    dropout: float = 0.2

    def __post_init__(self) -> None:
        sizes = {"hidden_size": (HEADS, 2048), "embedding_size": (1, 2048), "epochs": (1, 10**6)}
        rates = {"batch_size": (1, 4096), "learning_rate": (1e-9, 1), "dropout": (0, 0.9)}
        check_settings(self, {}, sizes | rates)
        if self.hidden_size % HEADS:
            raise InputError(f"--hidden-size must be a multiple of {HEADS}, not {self.hidden_size}")

    def epochs_for(self, pairs: int) -> int:
        return self.epochs or round(170 / math.pow(pairs, 0.2))
