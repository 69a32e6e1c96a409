"""Rules that turn a sparse gradient into steps. Each feature's state moves only when the feature is seen."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping


class Optimizer(ABC):
    default_rate: float

    def __init__(self, rate: float | None = None) -> None:
        self.rate = self.default_rate if rate is None else rate
        self.state: dict[str, list[float]] = {}

    def steps(self, gradient: Mapping[str, float]) -> dict[str, float]:
        """What to add to each weight to go uphill."""
        return {name: self.rate * self._direction(name, slope) for name, slope in gradient.items()}

    @abstractmethod
    def _direction(self, name: str, slope: float) -> float: ...


class Sgd(Optimizer):
    default_rate = 1.0

    def _direction(self, name: str, slope: float) -> float:
        return slope


class Adagrad(Optimizer):
    """Duchi et al. (2011)."""

    default_rate = 4.0

    def _direction(self, name: str, slope: float) -> float:
        squares = self.state.setdefault(name, [0.0])
        squares[0] += slope * slope
        return slope / math.sqrt(squares[0] + 1e-12)


class Adadelta(Optimizer):
    """Zeiler (2012), with the paper's decay and epsilon."""

    default_rate = 500.0
    DECAY, EPSILON = 0.95, 1e-6

    def _direction(self, name: str, slope: float) -> float:
        means = self.state.setdefault(name, [0.0, 0.0])  # of the squared slopes and the squared steps
        means[0] = self.DECAY * means[0] + (1 - self.DECAY) * slope * slope
        step = slope * math.sqrt((means[1] + self.EPSILON) / (means[0] + self.EPSILON))
        means[1] = self.DECAY * means[1] + (1 - self.DECAY) * step * step
        return step


OPTIMIZERS: dict[str, type[Optimizer]] = {"sgd": Sgd, "adagrad": Adagrad, "adadelta": Adadelta}
