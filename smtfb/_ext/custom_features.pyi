from collections.abc import Callable, Iterable, Mapping, Sequence

from smtfb._ext.features import FeatureFunctions
from smtfb._ext.language_model import LanguageModel
from smtfb._ext.vocabulary import Vocabulary

class CustomFunctions(FeatureFunctions):
    def __init__(
        self,
        vocabulary: Vocabulary,
        language_models: Mapping[str, LanguageModel],
        functions: Iterable[str],
        names: Sequence[str],
        values: Callable[[tuple[str | int, ...], tuple[str | int, ...]], Iterable[tuple[str, float]]],
    ) -> None: ...
