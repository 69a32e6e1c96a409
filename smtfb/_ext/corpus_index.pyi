from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

PADDING: int
FIRST_SHARED_CODE: int

class CorpusIndex:
    arrays: Mapping[str, NDArray[Any]]
    sentence_count: int
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None: ...
    def positions_of(self, sentence: Sequence[int]) -> list[int]: ...
