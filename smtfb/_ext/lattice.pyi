from collections.abc import Mapping, Sequence

from smtfb._ext.vocabulary import Vocabulary

class Lattice:
    vocabulary: Vocabulary
    size: int
    def __init__(
        self,
        vocabulary: Vocabulary,
        positions: Sequence[str | Sequence[tuple[str, int, str | None, Mapping[str, float]]]],
    ) -> None: ...
