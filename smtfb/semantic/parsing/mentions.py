"""What a parse may copy from a question: names, numbers, and words that no rule knows."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Copy, Kind
from smtfb.semantic.parsing.names import Entry
from smtfb.semantic.parsing.numerals import SIGNS, number_kinds
from smtfb.semantic.parsing.rewrites import Rewrite
from smtfb.semantic.parsing.words import Span, Words

LEAST_NAME_CHANCE = 0.002
MOST_NAMES, MOST_WORDS, MOST_NUMBERS = 16, 16, 64
"""That are on offer in one question."""
FREQUENT = 10
"""A name that training saw this often has features of its own."""
NAME, NUMBER, WORD = "<name>", "<number>", "<word>"
_UNKNOWN = Entry({}, ())


class Mention(NamedTuple):
    """Words that a rule may copy, and the token that they would make, without its suffix."""

    start: int
    end: int
    kinds: int
    text: str
    identity: str
    """The text, or for a rare one a placeholder."""
    features: dict[str, float]
    cues: list[str]


@dataclass(frozen=True)
class Copier:
    language: Language
    rewrites: Sequence[Rewrite]
    lowercase_names: bool
    """Whether no name in the training parses had a capital."""

    def find(self, mentions: Sequence[Mention], copy: Copy | None) -> int:
        """The number of the mention that makes a copy, or -1."""
        if copy is None:
            return -1
        wanted = (copy.start, copy.end, self.language.spell(copy.text))
        return next((i for i, m in enumerate(mentions) if m.kinds & copy.kind and (*m[:2], m.text) == wanted), -1)

    def names(
        self, words: Words, chances: Mapping[Span, float], known: Mapping[Span, Entry], gold: Sequence[Copy]
    ) -> Iterator[Mention]:
        """Those among `gold` are on offer whatever the tagger thinks of them."""
        spans = sorted({*chances, *known}, key=lambda span: (-chances.get(span, 0), span))[:MOST_NAMES]
        wanted = [copy for copy in gold if copy.kind == Kind.NAME]
        for span in dict.fromkeys([*spans, *(copy[:2] for copy in wanted)]):
            entry = known.get(span, _UNKNOWN)
            texts = {copy.text: False for copy in wanted if copy[:2] == span} | self._texts(words, span, entry)
            for text, verbatim in texts.items():
                yield self._name(span, text, verbatim, chances.get(span, LEAST_NAME_CHANCE / 2), entry)

    def rewritten(self, words: Words, unknown: Sequence[bool], in_name: Sequence[float]) -> Iterator[Mention]:
        """Numbers, and phrases with an unknown word."""
        for start, word in enumerate(words.words):
            if word.shape != "0" and word.spelling not in SIGNS and not any(unknown[start : start + 2]):
                continue
            for rewrite in self.rewrites:
                wanted = rewrite.numeric or any(unknown[start : start + rewrite.words])
                if not wanted or not (made := rewrite.apply(words, start)):
                    continue
                end, text = made
                if rewrite.numeric:
                    unit = words.words[end].stem if end < len(words.words) else "<>"
                    cues = [NUMBER, f"{rewrite.name}_{unit}"]
                    yield Mention(start, end, number_kinds(text), text, NUMBER, {f"number{rewrite.name}": 2}, cues)
                else:
                    features = {f"word{rewrite.name}": 1, "word": 2, "word_in_name": 2 * max(in_name[start:end])}
                    features["word_known"] = 1 - all(unknown[start:end])
                    yield Mention(start, end, Kind.WORD, self.language.spell(text), WORD, features, [WORD])

    def _texts(self, words: Words, span: Span, entry: Entry) -> dict[str, bool]:
        """What a span may stand for, and whether that is how it is written."""
        written = words.between(*span)
        texts = dict.fromkeys([*(sense.text for sense in entry.seen), *(name.text for name in entry.listed)], False)
        if self.lowercase_names or not words.cased:
            written = next((text for text in texts if text.lower() == written.lower()), written)
        texts[written.lower() if self.lowercase_names and written not in texts else written] = True
        return texts

    def _name(self, span: Span, text: str, verbatim: bool, chance: float, entry: Entry) -> Mention:
        senses = {sense: count for sense, count in entry.seen.items() if sense.text == text}
        listed = [name for name in entry.listed if name.text == text]
        share = (sum(senses.values()) + len(listed) + 0.1) / (sum(entry.seen.values()) + len(entry.listed) + 0.1)
        features = {"chance": 2 * chance, "log_chance": math.log(chance) / 2, "spelling": math.log(share)}
        features["verbatim" if verbatim else "respelt"] = 1
        token = self.language.spell(text)
        cues = [f"listed_{name.type}" for name in listed]
        cues += dict.fromkeys(cue for sense in senses for cue in (f"seen_{sense.type}", f"under_{sense.parent}"))
        if entry.inflected:
            features["inflected_" + ("verbatim" if verbatim else "respelt")] = 1
        identity = token if sum(senses.values()) >= FREQUENT else NAME
        return Mention(*span, Kind.NAME, token, identity, features, [*cues, f"is_{token}"] if cues else ["unknown"])


def within_limits(rewritten: Iterable[Mention]) -> Iterator[Mention]:
    """The first words and the first numbers. They are counted apart, so that neither crowds out the other."""
    counts: Counter[str] = Counter()
    for mention in rewritten:
        counts[mention.identity] += 1
        if counts[mention.identity] <= (MOST_WORDS if mention.identity == WORD else MOST_NUMBERS):
            yield mention
