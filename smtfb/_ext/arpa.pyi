import numpy as np
from numpy.typing import NDArray

from smtfb._ext.vocabulary import Vocabulary

class SectionReader:
    @property
    def lines(self) -> int: ...
    def __init__(self, vocabulary: Vocabulary, order: int, highest: bool) -> None: ...
    def read(self, block: bytes, offset: int) -> int: ...
    def columns(self) -> tuple[bytearray, bytearray, bytearray]: ...

def format_ngrams(
    vocabulary: Vocabulary,
    grams: NDArray[np.int32],
    log_probs: NDArray[np.float32],
    backoffs: NDArray[np.float32] | None,
) -> bytes: ...
