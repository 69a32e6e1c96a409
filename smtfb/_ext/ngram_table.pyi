from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.language_model import LanguageModel
from smtfb._ext.vocabulary import Vocabulary

class NGramTable(LanguageModel):
    vocabulary: Vocabulary
    array: NDArray[np.uint8]
    def __init__(self, vocabulary: Vocabulary, array: NDArray[np.uint8]) -> None: ...
    @staticmethod
    def build(ngrams: Any) -> NGramTable: ...
