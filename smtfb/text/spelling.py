"""What to try for an unknown word before it is copied: other spellings of it, then its parts."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.vocabulary import Vocabulary
from smtfb.storage.arrays import column, load_arrays, save_arrays
from smtfb.text.word_table import WordTable

LONGEST_WORD = 64  # A longer token is neither respelt nor split.
# Shorter or rarer parts are mostly articles, endings and the accidental pieces of names.
SHORTEST_PART = 4
LEAST_PART_COUNT = 3
LINKS = ("", "s", "es", "n", "en")  # What may stand between the parts of a compound: Arbeit-s-platz.
CACHED_WORDS = 1 << 14

_ACCENTS = re.compile("[\u0300-\u036f]")
_AFTER_VOWEL = re.compile("(?<=[aou])e+")
_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "æ": "ae", "œ": "oe", "ø": "oe"})
_UNACCENTED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})


def _without_case(word: str) -> str:
    return unicodedata.normalize("NFC", word.lower())


def _with_digraphs(word: str) -> str:
    return _without_accents(_without_case(word).translate(_DIGRAPHS))


def _without_accents(word: str) -> str:
    word = word.casefold()  # This also spells ß as ss.
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_UNACCENTED)


def skeleton(word: str) -> str:
    """The same for all spellings of a word, and for a few other words."""
    return _AFTER_VOWEL.sub("", _without_accents(word))


class Spellings:
    """The source words of a model. Threads may share one."""

    def __init__(self, vocabulary: Vocabulary, counts: NDArray[np.int64], by_skeleton: WordTable) -> None:
        self._vocabulary = vocabulary
        self._counts = counts
        self._by_skeleton = by_skeleton
        self._cached_split = lru_cache(CACHED_WORDS)(self._split)

    @classmethod
    def learn(cls, vocabulary: Vocabulary, counts: NDArray[Any]) -> "Spellings":
        """`counts` is by word id; a word whose count is 0 or missing is not a source word."""
        counts = np.asarray(counts, np.int64)
        frequent_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        words = [word for word in map(vocabulary.__getitem__, frequent_first.tolist()) if len(word) <= LONGEST_WORD]
        return cls(vocabulary, counts, WordTable.build(words, skeleton))

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"counts": self._counts, **self._by_skeleton.arrays})

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> "Spellings":
        arrays = load_arrays(folder)
        return cls(vocabulary, column(arrays, "counts", np.int64), WordTable(arrays))

    def knows(self, word: str) -> bool:
        return self._count(word) > 0

    def respell(self, word: str) -> str | None:
        """The most frequent of the closest known spellings. A known word is its own."""
        if self.knows(word):
            return word
        return next(self._other_spellings(word), None) if len(word) <= LONGEST_WORD else None

    def split(self, word: str) -> list[str] | None:
        """The known words that make up a compound, without its hyphens and linking elements."""
        return (list(self._cached_split(word)) or None) if len(word) <= LONGEST_WORD else None

    def _count(self, word: str) -> int:
        index = self._vocabulary.find(word)
        return self._counts.item(index) if 0 <= index < len(self._counts) else 0

    def _other_spellings(self, word: str) -> Iterator[str]:
        """Closest first: `Schon` is `schon` before it is `schön`. An umlaut may be added, but never taken away."""
        if candidates := list(self._by_skeleton.candidates(skeleton(word))):
            lowered, plain = _without_case(word), _with_digraphs(word)
            yield from (known for known in candidates if _without_case(known) == lowered)
            yield from (known for known in candidates if _with_digraphs(known) == plain)
            yield from (known for known in candidates if _without_accents(known) == plain)

    def _split(self, word: str) -> tuple[str, ...]:
        if "-" not in word:
            return self._compound(word)
        parts: list[str] = []
        for piece in filter(None, word.split("-")):
            found = (known,) if (known := self.respell(piece)) else self._compound(piece)
            if not found:
                return ()
            parts += found
        return tuple(parts)

    def _compound(self, word: str) -> tuple[str, ...]:
        """The fewest parts, and of those the most frequent by their geometric mean (Koehn and Knight 2003)."""

        @cache
        def best_from(start: int) -> tuple[str, ...]:
            if start and (last := self._part(word[start:])):
                return (last,)
            return min(splits_from(start), key=self._cost, default=())

        def splits_from(start: int) -> Iterator[tuple[str, ...]]:
            for end in range(start + SHORTEST_PART, len(word) - SHORTEST_PART + 1):
                if first := self._part(word[start:end]):
                    for link in LINKS:
                        if word[end : end + len(link)].lower() == link and (rest := best_from(end + len(link))):
                            yield (first, *rest)

        return best_from(0) if word.isalpha() else ()

    def _part(self, text: str) -> str | None:
        part = self.respell(text) if len(text) >= SHORTEST_PART else None
        return part if part and self._count(part) >= LEAST_PART_COUNT else None

    def _cost(self, parts: tuple[str, ...]) -> tuple[int, int]:
        return len(parts), -math.prod(map(self._count, parts))
