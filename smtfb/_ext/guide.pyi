from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.fragments import Fragments
from smtfb._ext.parse_features import Template
from smtfb._ext.question import Question

STORED: np.dtype[Any]

class Guide:
    templates: frozenset[Template]
    def __init__(self, templates: Iterable[Template]) -> None: ...
    def to_array(self, least: float) -> NDArray[Any]: ...
    def squares(self) -> NDArray[Any]: ...
    @staticmethod
    def from_array(
        templates: Iterable[Template], stored: NDArray[Any], fragments: Fragments, squares: NDArray[Any] | None = None
    ) -> Guide: ...

class Trainer:
    def __init__(
        self,
        guide: Guide,
        fragments: Fragments,
        rate: float,
        option_rate: float,
        dropout: float,
        damping: float,
        seed: int,
    ) -> None: ...
    def learn(
        self, question: Question, fragments: Sequence[int], mentions: Sequence[int], slopes: Sequence[float] = ()
    ) -> None: ...
