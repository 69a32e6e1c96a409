from collections.abc import Callable

class LanguageModel: ...

class ScorerModel(LanguageModel):
    def __init__(
        self, order: int, knows: Callable[[str], bool], log_prob: Callable[[tuple[str, ...], str], float]
    ) -> None: ...
