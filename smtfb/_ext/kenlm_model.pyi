from collections.abc import Callable

from smtfb._ext.language_model import LanguageModel

class KenlmModel(LanguageModel):
    def __init__(self, model: object, new_state: Callable[[], object]) -> None: ...
