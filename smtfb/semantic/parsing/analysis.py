"""From a question's words to all that the search knows of it: cues, possible names and the words' associations."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from smtfb._ext.fragments import Fragments
from smtfb._ext.name_tagger import Cues, NameTagger
from smtfb._ext.question import Question
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.copies import number_kinds
from smtfb.semantic.parsing.fragments import Copy, Kind, Step
from smtfb.semantic.parsing.lexicon import Lexicon
from smtfb.semantic.parsing.names import Entry, Gazetteer
from smtfb.semantic.parsing.tagger import name_cues
from smtfb.semantic.parsing.words import Words

Span: TypeAlias = tuple[int, int]

LEAST_NAME_CHANCE = 0.002
MOST_NAMES = 12
NAME, NUMBER = "<name>", "<number>"
_UNKNOWN = Entry({}, ())


class Mention(NamedTuple):
    """Words that a rule may copy, and the token that they would make, without its suffix."""

    start: int
    end: int
    kinds: int
    text: str
    features: dict[str, float]
    cues: list[str]


class Analysis(NamedTuple):
    question: Question
    mentions: Sequence[Mention]
    words: int
    unknown_words: int


@dataclass(frozen=True)
class Analyser:
    language: Language
    fragments: Fragments
    gazetteer: Gazetteer
    tagger: NameTagger
    lexicon: Lexicon
    cased: bool
    """Whether the training questions had capitals."""
    lowercase_names: bool
    """Whether their parses' names had none."""

    def analyse(self, words: Words) -> Analysis:
        known = self.gazetteer.find(words)
        return self.analyse_with(
            words, known, name_cues(words, self.cased and words.cased, known, self.gazetteer.usage)
        )

    def analyse_with(
        self, words: Words, known: Mapping[Span, Entry], cues: Cues, gold: Sequence[Step] = ()
    ) -> Analysis:
        """The copies of the `gold` steps are on offer, whatever the tagger thinks of them."""
        chances = self.tagger.names(cues, LEAST_NAME_CHANCE)
        in_name = [0.0] * len(words.words)
        for (start, end), chance in chances.items():
            for position in range(start, end):
                in_name[position] += chance
        lexicon = self.lexicon
        rows, stems, unknown = [], [], 0
        for word, named in zip(words.words, in_name, strict=True):
            row = lexicon.rows.get(word.stem, -1)
            if row < 0 and named < 0.5 and word.shape != "0":
                unknown += 1
                row = lexicon.nearest(word.stem)
            rows.append(row)
            # Each fold's lexicon lacks some training words, whose own features must be learnt all the same.
            stems.append(word.stem if row < 0 or gold else lexicon.stems[row])
        masked = [
            NAME if named > 0.5 else NUMBER if word.shape == "0" else stem
            for word, stem, named in zip(words.words, stems, in_name, strict=True)
        ]
        described = [
            (word.spelling, stem, mask, max(named, lexicon.content[row] if row >= 0 else 0.5), min(named, 1))
            for word, stem, mask, row, named in zip(words.words, stems, masked, rows, in_name, strict=True)
        ]
        listed = [*_word_cues(words, stems, masked, in_name), *_name_cues(words, masked, chances, known)]
        mentions = self._mentions(words, chances, known, [step.copy for step in gold if step.copy])
        question = Question(self.fragments, described, listed, mentions, rows, lexicon.starts, lexicon.associations)
        return Analysis(question, mentions, len(rows), unknown)

    def mention_of(self, analysis: Analysis, copy: Copy | None) -> int:
        """The number of the mention that makes a copy, or -1."""
        if copy is None:
            return -1
        wanted = (copy.start, copy.end, self.language.spell(copy.text))
        fitting = (i for i, m in enumerate(analysis.mentions) if m.kinds & copy.kind and (*m[:2], m.text) == wanted)
        return next(fitting, -1)

    def _mentions(
        self, words: Words, chances: Mapping[Span, float], known: Mapping[Span, Entry], gold: Sequence[Copy]
    ) -> list[Mention]:
        spans = sorted({*chances, *known}, key=lambda span: (-chances.get(span, 0), span))[:MOST_NAMES]
        texts = {span: self._texts(words, span, known.get(span, _UNKNOWN)) for span in spans}
        for start, end, text, kind in gold:
            if kind == Kind.NAME:
                texts.setdefault((start, end), self._texts(words, (start, end), known.get((start, end), _UNKNOWN)))
                texts[start, end].setdefault(text, False)
        mentions = [
            self._name(span, text, verbatim, chances.get(span, LEAST_NAME_CHANCE / 2), known.get(span, _UNKNOWN))
            for span, spellings in texts.items()
            for text, verbatim in spellings.items()
        ]
        for position, word in enumerate(words.words):
            if word.shape == "0" and (kinds := number_kinds(word.spelling)):
                mentions.append(Mention(position, position + 1, kinds, word.spelling, {"number": 2}, [NUMBER]))
        return mentions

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
        return Mention(*span, Kind.NAME, token, features, [*cues, f"is_{token}"] if cues else ["unknown"])


def _word_cues(
    words: Words, stems: Sequence[str], masked: Sequence[str], in_name: Sequence[float]
) -> Iterator[tuple[str, int, float]]:
    left = "<>"
    for position, (word, stem, mask, named) in enumerate(zip(words.words, stems, masked, in_name, strict=True)):
        if named < 0.9:
            yield stem, position, 1 - named
            yield f"{word.folded}.", position, 0.5 * (1 - named)
        if mask == NUMBER:
            yield NUMBER, position, 1
        if mask != NAME or left != NAME:
            yield f"{left}+{mask}", position - (mask == NAME and position > 0), 0.7
        left = mask
    if masked:
        yield f"{left}+<>", len(masked) - 1, 0.7


def _name_cues(
    words: Words, masked: Sequence[str], chances: Mapping[Span, float], known: Mapping[Span, Entry]
) -> Iterator[tuple[str, int, float]]:
    for (start, end), chance in chances.items():
        if chance > 0.1:
            yield NAME, start, chance
            if entry := known.get((start, end)):
                yield f"<{words.key(start, end).replace(' ', '+')}>", start, 0.5 * chance
                shares: Counter[str] = Counter()
                for sense, count in entry.seen.items():
                    shares[f"<{sense.type}>"] += count
                    shares[f"<under_{sense.parent}>"] += count
                for name in entry.listed:
                    shares[f"<{name.type}>"] += 1
                total = sum(entry.seen.values()) + len(entry.listed)
                yield from ((cue, start, chance * count / total) for cue, count in shares.items())
