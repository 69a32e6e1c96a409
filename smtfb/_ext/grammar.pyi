from collections.abc import Iterable, Mapping, Sequence

from smtfb._ext.features import FeatureFunctions
from smtfb._ext.lattice import Lattice
from smtfb._ext.vocabulary import Vocabulary

class Grammar:
    vocabulary: Vocabulary
    functions: FeatureFunctions
    max_span: int
    anchored: bool
    nbytes: int
    def __init__(
        self, functions: FeatureFunctions, vocabulary: Vocabulary, max_span: int = 0, anchored: bool = False
    ) -> None: ...
    def __len__(self) -> int: ...
    def first_feature_names(self) -> set[str]: ...
    def add_rules(
        self, rules: Iterable[tuple[str, Sequence[str | tuple[str]], Sequence[str | int], Mapping[str, float]]]
    ) -> None: ...
    def add_pass_through(self, lattice: Lattice, label: str) -> None: ...
