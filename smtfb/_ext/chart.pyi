from smtfb._ext.features import FeatureFunctions
from smtfb._ext.vocabulary import Vocabulary

class Chart:
    vocabulary: Vocabulary
    functions: FeatureFunctions
    nbytes: int
    def __bool__(self) -> bool: ...
