"""From a question's words to what the network reads: cues for each word, and the tokens that it may copy.

Names and rewrites are the chart parser's. Cues are hashed, so that feedback can teach words that training never saw.
"""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.name_tagger import Cues, NameTagger
from smtfb.semantic.parsing.analysis import by_word, cues_of_names
from smtfb.semantic.parsing.fragments import Copy, Kind
from smtfb.semantic.parsing.mentions import LEAST_NAME_CHANCE, NAME, Copier, Mention, within_limits
from smtfb.semantic.parsing.names import Entry, Gazetteer
from smtfb.semantic.parsing.tagger import name_cues
from smtfb.semantic.parsing.words import Span, Word, Words

WORD_ROWS, OFFER_ROWS = 1 << 14, 1 << 11
WORD_DROPOUT = 0.4
NAME_SPELLING = 0.2
"""The weight that a word keeps inside a sure name, so that a mistake of the tagger can be unlearnt."""


class Bags(NamedTuple):
    """Weighted cues, for each of several things."""

    cues: NDArray[np.int32]
    weights: NDArray[np.float32]
    sizes: NDArray[np.int32]


class Offer(NamedTuple):
    """A token that can be copied from words start..end."""

    token: str
    start: int
    end: int
    kinds: int


class Reading(NamedTuple):
    words: Bags
    word_dropout: NDArray[np.float64]
    """How often training hides each word. A rare one is hidden more, so that the network learns to cope without."""
    offers: Sequence[Offer]
    """Their tokens are distinct."""
    offer_cues: Bags
    unknown_words: int


@dataclass(frozen=True)
class QuestionReader:
    gazetteer: Gazetteer
    copier: Copier
    tagger: NameTagger
    strings: Collection[str]
    """The vocabulary's tokens without their suffixes."""
    cased: bool
    """Whether the training questions had capitals."""
    rare: int
    """A word that training saw no more often than this may be copied."""
    suffixes: Sequence[tuple[int, str]]
    """The kinds of copy that make tokens, each with the tokens' suffix."""

    def read(self, words: Words) -> Reading:
        known = self.gazetteer.find(words)
        return self.read_with(words, known, name_cues(words, self.cased and words.cased, known, self.gazetteer.usage))

    def read_with(self, words: Words, known: Mapping[Span, Entry], cues: Cues, gold: Sequence[Copy] = ()) -> Reading:
        """The copies in `gold` are on offer whatever the tagger thinks of them."""
        chances = self.tagger.names(cues, LEAST_NAME_CHANCE)
        in_name, counts = by_word(words, chances), [self.gazetteer.usage.outside[word.stem] for word in words.words]
        in_known_name = by_word(words, {span: chances.get(span, 0) for span in known})
        rare = [count <= self.rare and named < 0.5 for count, named in zip(counts, in_known_name, strict=True)]
        for copy in gold:
            rare[copy.end - 1] |= copy.kind == Kind.WORD
        names = self.copier.names(words, chances, known, gold)
        offered = self._offers([*names, *self._rewritten(words, rare, in_name)])
        word_cues = list(map(_word_cues, words.words, in_name))
        for cue, position, weight in cues_of_names(words, chances, known):
            word_cues[position].append((_row(f"first {cue}"), weight))
        ordinary = [i for i, word in enumerate(words.words) if in_name[i] < 0.5 and word.shape != "0"]
        unknown = sum(not counts[position] for position in ordinary)
        dropout = (1 - np.array(in_name)) * WORD_DROPOUT / np.maximum(counts, 1) ** 0.5
        return Reading(_bags(word_cues), dropout, list(offered), _bags(map(_mention_cues, offered.values())), unknown)

    def _rewritten(self, words: Words, rare: Sequence[bool], in_name: Sequence[float]) -> list[Mention]:
        """Numbers and words that spell a known string come first. Only a rare word may spell a new one."""
        ranked: dict[str, tuple[tuple[bool, float], Mention]] = {}
        may_be_copied = [is_rare or named < 0.5 for is_rare, named in zip(rare, in_name, strict=True)]
        for mention in self.copier.rewritten(words, may_be_copied, in_name):
            new = mention.kinds == Kind.WORD and mention.text not in self.strings
            if not new or any(rare[mention.start : mention.end]):
                ranked.setdefault(mention.text, ((new, max(in_name[mention.start : mention.end])), mention))
        return list(within_limits(mention for _, mention in sorted(ranked.values(), key=itemgetter(0))))

    def _offers(self, mentions: Iterable[Mention]) -> dict[Offer, Mention]:
        """Of the mentions that make one token, the first stands for all."""
        first: dict[str, Mention] = {}
        for mention in mentions:
            for kinds, suffix in self.suffixes:
                if mention.kinds & kinds:
                    first.setdefault(mention.text + suffix, mention)
        return {Offer(token, m.start, m.end, m.kinds): m for token, m in first.items()}


@lru_cache(1 << 16)
def _row(cue: str, rows: int = WORD_ROWS) -> int:
    return zlib.crc32(cue.encode(errors="replace")) % rows


@lru_cache(1 << 16)
def _spelling_cues(stem: str, folded: str) -> tuple[tuple[int, float], ...]:
    padded = f"<{stem}>"
    trigrams = [(_row(f"in {padded[i : i + 3]}"), 0.7 / len(stem) ** 0.5) for i in range(len(stem))]
    return (_row(f"stem {stem}"), 1.0), (_row(f"word {folded}"), 0.5), *trigrams


def _word_cues(word: Word, named: float) -> list[tuple[int, float]]:
    spelling = _spelling_cues(word.stem, word.folded)
    kept = 1 - (1 - NAME_SPELLING) * named
    cues = [(row, kept * weight) for row, weight in (spelling if named < 0.9 else spelling[:1])]
    # Capitals are left to the tagger, which has learnt to do without them.
    return [*cues, (_row(NAME), named), (_row(f"shape {word.shape[0].lower()}"), 0.5)]


def _mention_cues(mention: Mention) -> Iterator[tuple[int, float]]:
    yield from ((_row(name, OFFER_ROWS), value / 2) for name, value in mention.features.items())
    yield from ((_row(f"cue {cue}", OFFER_ROWS), 0.5) for cue in mention.cues if not cue.startswith("is_"))
    yield _row(f"of {mention.identity}", OFFER_ROWS), 0.5


def _bags(bags: Iterable[Iterable[tuple[int, float]]]) -> Bags:
    listed = list(map(list, bags))
    return Bags(
        np.array([row for bag in listed for row, _ in bag], np.int32),
        np.array([weight for bag in listed for _, weight in bag], np.float32),
        np.array(list(map(len, listed)), np.int32),
    )
