"""Truecasing: a capital that only marks the start of a sentence is removed on reading and put back on writing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from smtfb.text.word_table import WordTable

_ENDS = frozenset(".?!")
_PLAIN_WORD = re.compile(r"[\w'-]+\.?")


def sentence_starts(tokens: Sequence[str]) -> Iterator[int]:
    """The position of the first word of each sentence in a line."""
    expected = True
    for position, token in enumerate(tokens):
        if token in _ENDS:
            expected = True
        elif not expected:
            continue
        elif any(map(str.isalnum, token)):
            expected = False
            yield position
        elif position and tokens[position - 1] in ("?", "!") and token not in ("¿", "¡"):
            expected = False  # "Why?" she asked.


def capitalized(word: str) -> str:
    """The word at the start of a sentence. An address stays as it is, and so does a word like `iPhone`."""
    is_plain = word.partition("-")[0].islower() and _PLAIN_WORD.fullmatch(word)
    return word[0].title() + word[1:] if is_plain else word


class Truecaser:
    """Holds the words that are more often written without a capital than with one, inside a sentence."""

    def __init__(self, lowercase_words: WordTable) -> None:
        self.lowercase_words = lowercase_words

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]]) -> "Truecaser":
        inside: Counter[str] = Counter()
        for tokens in sentences:
            inside.update(tokens)
            for start in sentence_starts(tokens):
                inside[tokens[start]] -= 1
        return cls(WordTable.build([word for word, count in inside.items() if count > inside[capitalized(word)]]))

    def truecase(self, tokens: Sequence[str]) -> list[str]:
        words = list(tokens)
        for start in sentence_starts(tokens):
            lowered = words[start][0].lower() + words[start][1:]
            if lowered in self.lowercase_words.candidates(lowered):
                words[start] = lowered
        return words


def with_source_case(words: Sequence[str], source: Sequence[str]) -> list[str]:
    """Lowercase words, with the capitals of those that also stand in the source: mostly names."""
    starts = set(sentence_starts(source))
    spellings: dict[str, list[str]] = {}
    for position, token in enumerate(source):
        if position not in starts or token[1:] != token[1:].lower():
            spellings.setdefault(token.lower(), []).append(token)
    pairs = set(pairwise(token.lower() for token in source))
    beside = {at for left, pair in enumerate(pairwise(words)) if pair in pairs for at in (left, left + 1)}
    counts = Counter(words)
    taken: Counter[str] = Counter()
    cased = list(words)
    for position, word in enumerate(words):
        found = spellings.get(word, ())
        # `The Hague` or `Vitamin A` in the source says nothing about the other articles of the output.
        if found and (position in beside or (len(word) > 1 and counts[word] <= len(found))):
            cased[position] = found[min(taken[word], len(found) - 1)]
            taken[word] += 1
    return cased
