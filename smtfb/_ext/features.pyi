from collections.abc import Iterable, Mapping

from smtfb._ext.language_model import LanguageModel
from smtfb._ext.vocabulary import Vocabulary

FUNCTIONS: tuple[str, ...]

class FeatureFunctions:
    vocabulary: Vocabulary
    language_models: dict[str, LanguageModel]
    names: tuple[str, ...]
    def __init__(
        self, vocabulary: Vocabulary, language_models: Mapping[str, LanguageModel], functions: Iterable[str]
    ) -> None: ...
