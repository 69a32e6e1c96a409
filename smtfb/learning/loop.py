"""The one training loop: epochs, validation, early stopping, checkpoints, seeds and reports."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import InputError
from smtfb.progress import Stopwatch, log
from smtfb.storage.outputs import replacing


class State(NamedTuple):
    plain: Any
    """Anything that JSON holds."""
    arrays: Mapping[str, NDArray[Any]]


class Learner(Protocol):
    def run_epoch(self, random: np.random.Generator) -> int:
        """Returns the number of updates."""

    def weights(self) -> dict[str, float]:
        """Those to validate and to keep."""

    def why_no_update(self) -> str: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


class Validation(NamedTuple):
    name: str
    score: Callable[[Mapping[str, float]], float]
    """Decodes the held-out examples under the weights; higher is better."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    patience: int | None
    """Stop after this many epochs without a better score."""
    seed: int


@dataclass
class History:
    metric: str
    epochs: list[dict[str, float]] = field(default_factory=list)
    """One row for each epoch. Row 0 is for the starting weights."""
    best_epoch: int = 0

    def improved_by(self, score: float) -> bool:
        """A tie goes to the later epoch, which has learnt from more; but never to one that scores nothing."""
        return not self.epochs or (score >= self.epochs[self.best_epoch]["score"] and score > 0)


def train(
    learner: Learner, validation: Validation, schedule: Schedule, clocks: Mapping[str, Stopwatch], checkpoint: Path
) -> tuple[dict[str, float], History]:
    """The weights of the best epoch, which may be the starting weights. Resumes from `checkpoint` if that exists."""
    history, best = _resume(learner, checkpoint) if checkpoint.exists() else (History(validation.name), {})
    log.info("epoch  updates  %s  seconds", f"held-out {validation.name}".rjust(20))
    for epoch in range(len(history.epochs), schedule.epochs + 1):
        if schedule.patience is not None and epoch - history.best_epoch > schedule.patience:
            break
        started, before = time.perf_counter(), {name: clock.seconds for name, clock in clocks.items()}
        updates = learner.run_epoch(np.random.default_rng([schedule.seed, epoch])) if epoch else 0
        if epoch == 1 and not updates:
            raise InputError(f"tuning made no update: {learner.why_no_update()}")
        weights = learner.weights()
        score = validation.score(weights)
        if history.improved_by(score) and (any(weights.values()) or not epoch):
            history.best_epoch, best = epoch, weights
        seconds = time.perf_counter() - started
        spent = {f"{name}_seconds": clock.seconds - before[name] for name, clock in clocks.items()}
        history.epochs.append({"epoch": epoch, "updates": updates, "score": score, "seconds": seconds, **spent})
        _save(learner, history, best, checkpoint)
        log.info("%5d  %7d  %20.2f  %7.1f", epoch, updates, score, seconds)
    if history.best_epoch:
        log.info("keeping epoch %d", history.best_epoch)
    else:
        log.warning("no epoch scored as well as the starting weights on held-out data, so those are kept")
    return best, history


def _save(learner: Learner, history: History, best: Mapping[str, float], checkpoint: Path) -> None:
    state = learner.state()
    plain = json.dumps({"history": asdict(history), "best": best, "learner": state.plain}).encode()
    with replacing(checkpoint) as draft, draft.open("wb") as stream:
        np.savez(stream, plain=np.frombuffer(plain, np.uint8), **state.arrays)  # type: ignore[arg-type]


def _resume(learner: Learner, checkpoint: Path) -> tuple[History, dict[str, float]]:
    with np.load(checkpoint, allow_pickle=False) as stored:
        arrays = dict(stored)
    plain = json.loads(arrays.pop("plain").tobytes())
    learner.restore(State(plain["learner"], arrays))
    return History(**plain["history"]), plain["best"]
