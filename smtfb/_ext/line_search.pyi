import numpy as np
from numpy.typing import NDArray

def fill_scores(formula: int, statistics: NDArray[np.float64], scores: NDArray[np.float64]) -> None: ...

class LineSearch:
    def __init__(
        self,
        features: NDArray[np.float32],
        statistics: NDArray[np.float64],
        starts: NDArray[np.int64],
        formula: int,
        scores: NDArray[np.float64],
    ) -> None: ...
    def best_step(self, direction: NDArray[np.float64], low: float, high: float) -> tuple[float, float]: ...
    def move(self, direction: NDArray[np.float64], step: float) -> None: ...
