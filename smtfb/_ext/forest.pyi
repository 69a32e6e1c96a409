from smtfb._ext.vocabulary import Vocabulary

class Forest:
    vocabulary: Vocabulary
    node_count: int
    edge_count: int
    def __bool__(self) -> bool: ...
