"""A question's words. Every punctuation mark is one, so that raw and tokenised text give the same words."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import snowballstemmer

from smtfb.text.conventions import language_code
from smtfb.text.form import unescape
from smtfb.text.spelling import LONGEST_WORD, skeleton
from smtfb.text.tokenizer import composed, normalize

Span: TypeAlias = tuple[int, int]
"""The first word, and the one after the last."""

STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nl": "dutch_porter", "no": "norwegian", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip

_WORD = re.compile(r"[0-9]+(?:\.[0-9]+)?|[^\W0-9_]+|\S")
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")
_CACHED_WORDS = 1 << 16


class Word(NamedTuple):
    spelling: str
    folded: str
    """The same whatever the case, and however accents are written."""
    stem: str
    shape: str
    """`a`, `Aa` or `AA` by its capitals; `0` for a number, and `.` for a mark."""


class Words(NamedTuple):
    text: str
    bounds: Sequence[tuple[int, int]]
    words: Sequence[Word]

    def between(self, start: int, end: int) -> str:
        """Words start..end as they were written."""
        return self.text[self.bounds[start][0] : self.bounds[end - 1][1]]

    def key(self, start: int = 0, end: int | None = None) -> str:
        return " ".join([word.folded for word in self.words[start:end]])

    @property
    def cased(self) -> bool:
        """Whether capitals can tell its names apart. One at the start does not."""
        rest = self.text[1:]
        return rest != rest.lower() and rest != rest.upper()


class Reader:
    """Questions in a language without a Snowball stemmer are not stemmed. Threads may share a reader."""

    def __init__(self, language: str) -> None:
        self._stem = _stemmer(language_code(language))
        self._cached_word = lru_cache(_CACHED_WORDS)(self._word)

    def question(self, line: str) -> Words:
        """Without its final punctuation, which corpora and translators give or omit as they please."""
        return self.phrase(_plain(line).rstrip("?!. "))

    def phrase(self, text: str) -> Words:
        bounds = [match.span() for match in _WORD.finditer(text)]
        cached, uncached = self._cached_word, self._word
        return Words(text, bounds, [(cached if j - i <= LONGEST_WORD else uncached)(text[i:j]) for i, j in bounds])

    def _word(self, spelling: str) -> Word:
        plain = normalize(spelling[:LONGEST_WORD]).lower() or "_"
        return Word(spelling, skeleton(plain) or plain, skeleton(self._stem(plain)) or plain, _shape(spelling))


def _plain(line: str) -> str:
    """Typographic apostrophes stay, for the names that are copied."""
    return " ".join(composed(_INVISIBLE.sub("", unescape(line).replace(" @-@ ", "-"))).split())


def _stemmer(language: str) -> Callable[[str], str]:
    if language not in STEMMERS:
        return str
    # One for each word, because threads may not share a stemmer.
    return lambda word: snowballstemmer.stemmer(STEMMERS[language]).stemWord(word)


def _shape(spelling: str) -> str:
    if spelling[0].isdigit():
        return "0"
    if not spelling[0].isalpha():
        return "."
    return "a" if not spelling[0].isupper() else "AA" if spelling.isupper() else "Aa"
