"""Hierarchical rules, extracted from a corpus index when an input asks for them."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from smtfb._ext.corpus_index import CorpusIndex
from smtfb._ext.extraction import Extractor
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar import Grammar
from smtfb._ext.lattice import Lattice
from smtfb._ext.lexicon import Lexicon
from smtfb._ext.pattern_cache import PatternCache
from smtfb._ext.rule_scoring import FEATURES, LABEL, MARKS
from smtfb.spares import Spares
from smtfb.storage.arrays import Arrays
from smtfb.training.rule_settings import RuleSettings

CACHE_BYTES = 400_000_000
NAMES = (LABEL, *FEATURES, *MARKS)
"""What the vocabulary of the feature functions must hold."""


class RuleSource:
    """Threads may share one. Its cache is tied to one corpus and one set of feature functions."""

    def __init__(
        self,
        arrays: Arrays,
        functions: FeatureFunctions,
        settings: RuleSettings,
        cache_bytes: int = CACHE_BYTES,
        *,
        marked: bool = False,
    ) -> None:
        self.features = (*FEATURES, *MARKS) if marked else FEATURES
        self._index = index = CorpusIndex(arrays)
        self._vocabulary = functions.vocabulary
        lexicon, cache = Lexicon(arrays["lexicon"]), PatternCache(cache_bytes)
        self._extractors = Spares(
            lambda: Extractor(index, lexicon, cache, functions, **asdict(settings), marked=marked)
        )

    def grammar(self, lattice: Lattice, leave_out: int | None = None) -> Grammar:
        """The rules for an input, counted over all training pairs but number `leave_out`."""
        with self._extractors.borrow() as extractor:
            return extractor.extract(lattice, -1 if leave_out is None else leave_out)

    def knows(self, word: str) -> bool:
        """Whether the source side has the word."""
        starts, number = self._index.arrays["word_starts"], self._vocabulary.find(word)
        return bool(0 <= number < len(starts) - 1 and starts[number] < starts[number + 1])

    def pair_of(self, words: Sequence[str], likeliest: int) -> int | None:
        """The training pair with this source: number `likeliest` if that has it, else the first that does."""
        positions = self._index.positions_of([self._vocabulary.find(word) for word in words])
        pairs = np.searchsorted(self._index.arrays["sentence_starts"], positions).tolist() if positions else []
        return likeliest if likeliest in pairs else min(pairs, default=None)
