import numpy as np
from numpy.typing import NDArray

class Lexicon:
    array: NDArray[np.uint8]
    def __init__(self, array: NDArray[np.uint8]) -> None: ...
    @staticmethod
    def build(
        sources: NDArray[np.int32],
        targets: NDArray[np.int32],
        target_given_source: NDArray[np.float32],
        source_given_target: NDArray[np.float32],
    ) -> Lexicon: ...
