import numpy as np
from numpy.typing import NDArray

class TranslationTable:
    def add_view(
        self,
        classes: NDArray[np.int32],
        sources: NDArray[np.int32],
        targets: NDArray[np.int32],
        counts: NDArray[np.float32],
        factors: NDArray[np.float32],
    ) -> None: ...
