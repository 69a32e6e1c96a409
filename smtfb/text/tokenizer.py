"""Raw text to tokens, by sacremoses' rules at the speed of a dictionary.

A chunk is a run of characters between white space. Moses' rules look past a chunk only to see whether a period is
followed by a lowercase letter or a digit, so each distinct chunk is tokenised once. Every chunk is treated as if it
stood inside running text: sacremoses itself leaves a quote at the edge of a line attached to its word.
"""

import re
import unicodedata
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

Chunk: TypeAlias = tuple[str, ...]
"""Tokens that were written without a space between them."""

CACHED_CHUNKS = 1 << 16
LONGEST_CACHED = 64
LONGEST_SPLIT = 1000  # A longer chunk is not language, and stays one token.

_PLAIN = {**dict.fromkeys("‘’‚‛ʼ", "'"), **dict.fromkeys("\u2010\u2011", "-")}
_UNUSUAL = re.compile(f"[{''.join(_PLAIN)}\0-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")
_PIECES = re.compile(rf".{{1,{LONGEST_SPLIT}}}(?=\s|\Z)|.{{1,{LONGEST_SPLIT}}}", re.DOTALL)

# Addresses and markup, which Moses would cut into pieces that no translation puts together again.
_WHOLE = re.compile(
    r"""(
        (?:https?://|\bwww\.) [^<>"]* [\w/]
      | (?<![\w.+-]) \w[\w.+-]* (?: [@=] [\w.+-]*\w )+
      | </?\w+/?> | &\#?\w+; | \[ (?: \w+ (?:,\d+)? )? \] | \|{2,} | \({3,} | \){3,}
      | \b\w*DOTMULTI\w*  # sacremoses' own placeholder
    )""",
    re.VERBOSE,
)


def normalize(line: str) -> str:
    """NFC with plain apostrophes and hyphens, and no invisible characters. No-break spaces are white space already."""
    return composed(_UNUSUAL.sub(lambda match: _PLAIN.get(match[0], ""), line))


def composed(line: str) -> str:
    """The line in NFC."""
    if len(line) <= LONGEST_SPLIT:
        return unicodedata.normalize("NFC", line)
    # Piece by piece, because NFC takes quadratic time over a run of combining marks.
    return "".join(unicodedata.normalize("NFC", piece) for piece in _PIECES.findall(line))


class Tokenizer:
    """Threads may share one."""

    def __init__(self, language: str, split_hyphens: bool = False) -> None:
        self._language = language
        self._split_hyphens = split_hyphens
        self._cached_split = lru_cache(CACHED_CHUNKS)(self._split)

    def chunks(self, line: str) -> list[Chunk]:
        texts = normalize(line).split()
        cached, uncached = self._cached_split, self._split
        chunks = [cached(text) if len(text) <= LONGEST_CACHED else uncached(text) for text in texts]
        for index, text in enumerate(texts[:-1]):
            if text[-1] == "." and len(text) <= LONGEST_CACHED:
                chunks[index] = cached(text, _stand_in(texts[index + 1][0]))
        return chunks

    def _split(self, text: str, following: str = "A") -> Chunk:
        if len(text) > LONGEST_SPLIT or self._letters_and_digits.issuperset(text):
            return (text,)
        tokens = []
        for index, piece in enumerate(_WHOLE.split(text)):
            if index % 2:
                tokens.append(piece)
            elif piece:
                tokens += self._moses.tokenize(f"A {piece} {following}", self._split_hyphens, escape=False)[1:-1]
        return tuple(tokens)

    @cached_property
    def _moses(self) -> Any:
        from sacremoses import MosesTokenizer

        moses = MosesTokenizer(self._language)
        # Its own versions of these two tests build a set of thousands of characters on every call.
        letters = frozenset(moses.IsAlpha)
        moses.islower = frozenset(moses.IsLower).issuperset
        moses.isanyalpha = lambda text: not letters.isdisjoint(text)
        return moses

    @cached_property
    def _letters_and_digits(self) -> frozenset[str]:
        return frozenset(self._moses.IsAlnum)


def _stand_in(character: str) -> str:
    """One character for all that have the same effect on a period before them."""
    return "a" if character.islower() else "0" if "0" <= character <= "9" else "A"
