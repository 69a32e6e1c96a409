"""One run of learning from a log: what each kind of model is given, and the loop that they share."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from smtfb.learning.counterfactual.learner import LoggedPolicy, LogLearner
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.counterfactual.settings import LearnSettings
from smtfb.learning.examples import ExampleSet
from smtfb.learning.history import History
from smtfb.learning.loop import Learner, Observer, Schedule, Validation, train
from smtfb.parallel import Workers
from smtfb.progress import Stopwatch

SPECIAL_OPTIONS = (
    *("features", "b2s", "forest_edges", "refresh", "policy_over", "policy_size", "alpha"),
    *("work_dir", "regressor", "stand_ins", "cluster"),
)
"""The options of `learn` that not every kind of model takes."""


class Defaults(NamedTuple):
    """A kind of model's choices for the settings that the user left open."""

    epochs: int
    patience: int | None
    batch_size: int
    must_update: bool = True
    converges: bool = False
    """As in `Schedule`."""


@dataclass(frozen=True)
class Lesson:
    logbook: Logbook
    settings: LearnSettings
    training: Numbers
    """The entries to learn from."""
    held_out: Numbers
    """The entries that pick the epoch. There are none if there is a dev set, or if the log is very small."""
    dev: ExampleSet | None
    """With references."""
    checkpoints: Path
    run: Mapping[str, Any]
    """Describes the run, for the new model's manifest."""
    workers: Workers = field(default_factory=Workers)
    on_epoch: Observer | None = None
    work_dir: Path | None = None
    """Where forests are kept beyond this run."""
    regressor: Any = None
    """An unfitted scikit-learn regressor, for the reward model."""
    stand_ins: Mapping[str, Any] = field(default_factory=dict)
    """By system, models that decode its entries in place of the one that learns."""

    def teach(
        self,
        policy: LoggedPolicy,
        validation: Validation,
        defaults: Defaults,
        clocks: Mapping[str, Stopwatch] | None = None,
    ) -> tuple[Any, History]:
        """Follow the settings' estimator. Returns the best epoch's `policy.weights()`."""
        batch_size = self.settings.batch_size or defaults.batch_size
        learner = LogLearner(policy, self.logbook, self.training, self.settings, batch_size)
        return self.train(learner, validation, defaults, clocks)

    def train(
        self,
        learner: Learner,
        validation: Validation,
        defaults: Defaults,
        clocks: Mapping[str, Stopwatch] | None = None,
    ) -> tuple[Any, History]:
        settings = self.settings
        epochs = (settings.epochs or defaults.epochs) * settings.validations
        schedule = Schedule(
            epochs, settings.patience or defaults.patience, settings.seed, defaults.must_update, defaults.converges
        )
        return train(learner, validation, schedule, self.checkpoints / "epoch.npz", clocks or {}, self.on_epoch)


class Backend(NamedTuple):
    """How one kind of model learns from logs."""

    learn: Callable[[Any, Lesson, Path], None]
    """From a model and a lesson, writes the new model's folder."""
    algorithms: tuple[str, ...]
    default: Callable[[Any, Logbook, str | None], str]
    """The algorithm for a model, a log and the option `--policy-over`, if the user names none."""
    options: Collection[str] = ()
    """Those of `SPECIAL_OPTIONS` that it takes."""
