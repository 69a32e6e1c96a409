from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def fill_statistics(outputs: Sequence[str], references: Sequence[str], statistics: NDArray[np.float64]) -> None: ...
def fill_scores(statistics: NDArray[np.float64], scores: NDArray[np.float64], by_sentence: bool) -> None: ...
