from smtfb._ext.corpus_index import CorpusIndex
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar import Grammar
from smtfb._ext.lattice import Lattice
from smtfb._ext.lexicon import Lexicon
from smtfb._ext.pattern_cache import PatternCache

class Extractor:
    def __init__(
        self,
        index: CorpusIndex,
        lexicon: Lexicon,
        cache: PatternCache,
        functions: FeatureFunctions,
        *,
        max_span: int,
        max_symbols: int,
        max_gaps: int,
        looseness: int,
        sample_size: int,
        marked: bool = False,
    ) -> None: ...
    def extract(self, lattice: Lattice, leave_out: int = -1) -> Grammar: ...
