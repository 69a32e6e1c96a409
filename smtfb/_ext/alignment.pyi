import numpy as np
from numpy.typing import NDArray

from smtfb._ext.translation_table import TranslationTable
from smtfb.text.corpus import Corpus

JUMP_WIDTHS: NDArray[np.int64]

class Expectations:
    @property
    def jumps(self) -> NDArray[np.float32]: ...

class PairCounts:
    def __init__(self, classes: NDArray[np.int32]) -> None: ...
    def add(self, batch: Expectations) -> None: ...
    def columns(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]: ...

class Model:
    def __init__(
        self,
        source: Corpus,
        target: Corpus,
        table: TranslationTable,
        nulls: NDArray[np.float32],
        jumps: NDArray[np.float32] | None,
    ) -> None: ...
    def expect(self, first: int, last: int, least: float, geometric: bool) -> Expectations: ...
    def decode(
        self, first: int, last: int, least: float, reverse: NDArray[np.uint8], forward: NDArray[np.uint8]
    ) -> None: ...
