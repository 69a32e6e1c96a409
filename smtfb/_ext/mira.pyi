import numpy as np
from numpy.typing import NDArray

class Mira:
    def __init__(
        self,
        values: NDArray[np.float32],
        columns: NDArray[np.int32],
        row_starts: NDArray[np.int64],
        gains: NDArray[np.float64],
        starts: NDArray[np.int64],
        weights: NDArray[np.float64],
        largest_step: float,
    ) -> None: ...
    def run_pass(self, order: NDArray[np.int64]) -> int: ...
    def averaged(self) -> NDArray[np.float64]: ...
