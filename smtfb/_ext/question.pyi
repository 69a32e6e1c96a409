from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.fragments import Fragments
from smtfb._ext.vocabulary import Vocabulary

class Question:
    vocabulary: Vocabulary
    def __init__(
        self,
        fragments: Fragments,
        words: Iterable[tuple[str, str, str, float, float]],
        cues: Iterable[tuple[str, int, float]],
        mentions: Iterable[tuple[int, int, int, str, str, dict[str, float], list[str]]],
        rows: list[int],
        starts: NDArray[np.int32],
        associations: NDArray[Any],
    ) -> None: ...
