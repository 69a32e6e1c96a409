from smtfb._ext.vocabulary import Vocabulary

class Forest:
    vocabulary: Vocabulary
    node_count: int
    edge_count: int
    def __init__(self, vocabulary: Vocabulary, templates: int) -> None: ...
    def __bool__(self) -> bool: ...
