"""Weights that change during a run."""

from collections import deque
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from smtfb._ext.weights import Weights
from smtfb.parallel import Resident

REMEMBERED_MOVES = 64


class Changes(NamedTuple):
    version: int
    weights: Mapping[str, float] | Weights
    """The new values of some weights, or as `Weights`, of all."""


class MovingWeights(Resident):
    """A step moves few of many sparse weights, so a worker's copy is sent only those. Change them between maps only."""

    def __init__(self, weights: Mapping[str, float] | Weights) -> None:
        self.now = Weights(weights)
        self._moved: deque[list[str]] = deque(maxlen=REMEMBERED_MOVES)

    def replace(self, weights: Mapping[str, float] | Weights) -> None:
        self.now, self.version = Weights(weights), self.version + 1
        self._moved.clear()

    def move(self, steps: Mapping[str, float]) -> None:
        for name, step in steps.items():
            self.now[name] += step
        self.version += 1
        self._moved.append(list(steps))

    def changes_since(self, version: int) -> Changes:
        if (missed := self.version - version) > len(self._moved):
            return Changes(self.version, self.now)
        moves = islice(reversed(self._moved), missed)
        return Changes(self.version, {name: self.now[name] for names in moves for name in names})

    def catch_up(self, changes: Changes) -> None:
        if isinstance(changes.weights, Weights):
            self.now = changes.weights
        else:
            for name, weight in changes.weights.items():
                self.now[name] = weight
        self.version = changes.version
