"""The one training loop: epochs, validation, early stopping, checkpoints, seeds and reports."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import InputError
from smtfb.learning.history import History
from smtfb.progress import Stopwatch, log
from smtfb.storage.outputs import replacing

IDLE_EPOCHS = 3
"""A run that starts with so many epochs without an update is given up."""
_BEST = "best/"


class State(NamedTuple):
    plain: Any
    """Anything that JSON holds."""
    arrays: Mapping[str, NDArray[Any]]


class Learner(Protocol):
    def run_epoch(self, random: np.random.Generator) -> int:
        """Returns the number of updates."""

    def weights(self) -> dict[str, Any]:
        """Those to validate and to keep: numbers, or arrays that later steps leave alone."""

    def why_no_update(self) -> str: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


class Validation(NamedTuple):
    name: str
    score: Callable[[Mapping[str, Any]], float]
    """Decodes the held-out examples under the weights; higher is better."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    patience: int | None
    """Stop after this many epochs without a better score."""
    seed: int
    must_update: bool = True
    """Whether a run without any update is an error."""
    converges: bool = False
    """Whether an epoch without an update is the last, because the next would be the same."""


Observer: TypeAlias = Callable[[Mapping[str, float]], object]
"""Is given each epoch's row of the history once that is saved, with its timings."""


def train(
    learner: Learner,
    validation: Validation,
    schedule: Schedule,
    checkpoint: Path,
    clocks: Mapping[str, Stopwatch],
    on_epoch: Observer | None = None,
) -> tuple[dict[str, Any], History]:
    """The weights of the best epoch, which may be the starting weights. Resumes from `checkpoint` if that exists."""
    history, best = _resume(learner, checkpoint) if checkpoint.exists() else (History(validation.name), {})
    table = _Table(validation.name, clocks)
    for epoch in range(len(history.epochs), schedule.epochs + 1):
        if schedule.patience is not None and epoch - history.best_epoch > schedule.patience:
            break
        if epoch > IDLE_EPOCHS and not history.has_updates:
            break
        updates = learner.run_epoch(np.random.default_rng([schedule.seed, epoch])) if epoch else 0
        if schedule.converges and epoch and not updates:
            break
        weights = learner.weights()
        score = validation.score(weights)
        if history.improved_by(score) and (any(map(np.any, weights.values())) or not epoch):
            history.best_epoch, best = epoch, weights
        history.epochs.append({"epoch": epoch, "updates": updates, "score": score})
        _save(learner, history, best, checkpoint)
        row = table.show(history.epochs[-1])
        if on_epoch:
            on_epoch(row)
    if schedule.must_update and not history.has_updates:
        raise InputError(f"tuning made no update: {learner.why_no_update()}")
    if history.best_epoch:
        log.info("keeping epoch %d", history.best_epoch)
    else:
        log.warning("no epoch improved on the starting weights, so those are kept")
    return best, history


class _Table:
    def __init__(self, measure: str, clocks: Mapping[str, Stopwatch]) -> None:
        self._clocks, self._width = clocks, len(measure)
        self._last = {"seconds": time.perf_counter()}  # The first row also takes the clocks' time before the loop.
        log.info("epoch  updates  %s  seconds%s", measure, "".join(f"  {name} CPU" for name in clocks))

    def show(self, row: Mapping[str, float]) -> dict[str, float]:
        now = {"seconds": time.perf_counter(), **{f"{name}_seconds": c.seconds for name, c in self._clocks.items()}}
        spent, self._last = {name: value - self._last.get(name, 0) for name, value in now.items()}, now
        split = "".join(f"{spent[f'{name}_seconds']:{len(name) + 6}.1f}" for name in self._clocks)
        log.info(
            "%5d  %7d  %*.2f  %7.1f%s", row["epoch"], row["updates"], self._width, row["score"], spent["seconds"], split
        )
        return {**row, **spent}


def _save(learner: Learner, history: History, best: Mapping[str, Any], checkpoint: Path) -> None:
    state = learner.state()
    numbers = {name: value for name, value in best.items() if not isinstance(value, np.ndarray)}
    arrays = {_BEST + name: value for name, value in best.items() if name not in numbers}
    plain = json.dumps({"history": asdict(history), "best": numbers, "learner": state.plain}).encode()
    with replacing(checkpoint) as draft, draft.open("wb") as stream:
        np.savez(stream, plain=np.frombuffer(plain, np.uint8), **arrays, **state.arrays)  # type: ignore[arg-type]


def _resume(learner: Learner, checkpoint: Path) -> tuple[History, dict[str, Any]]:
    with np.load(checkpoint, allow_pickle=False) as stored:
        arrays = dict(stored)
    plain = json.loads(arrays.pop("plain").tobytes())
    best = {name.removeprefix(_BEST): arrays.pop(name) for name in list(arrays) if name.startswith(_BEST)}
    learner.restore(State(plain["learner"], arrays))
    return History(**plain["history"]), plain["best"] | best
