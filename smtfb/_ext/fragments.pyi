from collections.abc import Iterable, Sequence

from smtfb._ext.vocabulary import Vocabulary

class Fragments:
    vocabulary: Vocabulary
    def __init__(
        self,
        vocabulary: Vocabulary,
        fragments: Iterable[tuple[list[str], str, str, list[str], int, str, bool]],
        states: Iterable[tuple[str, str, int, int, int]],
        choices: Sequence[Iterable[tuple[int, int]]],
        successors: Iterable[Iterable[int]],
    ) -> None: ...
