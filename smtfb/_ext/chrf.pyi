from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def fill_statistics(outputs: Sequence[str], reference: str, statistics: NDArray[np.float64]) -> None: ...
