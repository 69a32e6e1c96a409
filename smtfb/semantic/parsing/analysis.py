"""From a question's words to all that the search knows of it: cues, mentions and the words' associations."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smtfb._ext.fragments import Fragments
from smtfb._ext.name_tagger import Cues, NameTagger
from smtfb._ext.question import Question
from smtfb.semantic.parsing.fragments import Copy, Kind
from smtfb.semantic.parsing.lexicon import UNKNOWN_CONTENT, Lexicon
from smtfb.semantic.parsing.mentions import LEAST_NAME_CHANCE, NAME, NUMBER, Copier, Mention, within_limits
from smtfb.semantic.parsing.names import Entry, Gazetteer
from smtfb.semantic.parsing.tagger import name_cues
from smtfb.semantic.parsing.words import Span, Words

BIGRAM_VALUE = 0.7


class Analysis(NamedTuple):
    question: Question
    """As the compiled search reads it."""
    mentions: Sequence[Mention]
    words: int
    unknown_words: int
    """Outside names."""
    unknown_names: int
    """The words of likely names that are not known."""


@dataclass(frozen=True)
class Analyser:
    fragments: Fragments
    gazetteer: Gazetteer
    copier: Copier
    tagger: NameTagger
    lexicon: Lexicon
    cased: bool
    """Whether the training questions had capitals."""

    def analyse(self, words: Words) -> Analysis:
        known = self.gazetteer.find(words)
        cues = name_cues(words, self.cased and words.cased, known, self.gazetteer.usage)
        return self.analyse_with(words, known, cues)

    def analyse_with(
        self, words: Words, known: Mapping[Span, Entry], cues: Cues, gold: Sequence[Copy] | None = None
    ) -> Analysis:
        """With `gold`, it is a lesson for the guide, in which these copies are on offer."""
        chances = self.tagger.names(cues, LEAST_NAME_CHANCE)
        in_name, in_known_name = by_word(words, chances), by_word(words, dict.fromkeys(known, 1))
        rows = [self.lexicon.rows.get(word.stem, -1) for word in words.words]
        for copy in gold or ():
            if copy.kind == Kind.WORD:
                rows[copy.end - 1] = -1
        unknown = [row < 0 and not named for row, named in zip(rows, in_known_name, strict=True)]
        strangers = [i for i, word in enumerate(words.words) if unknown[i] and word.shape != "0" and in_name[i] < 0.5]
        stems = [word.stem for word in words.words]
        for position in strangers:
            row = rows[position] = self.lexicon.nearest(stems[position])
            # Each fold's lexicon lacks some training words, whose own features must be learnt all the same.
            if row >= 0 and gold is None:
                stems[position] = self.lexicon.stems[row]
        mentions = [
            *self.copier.names(words, chances, known, gold or ()),
            *within_limits(self.copier.rewritten(words, unknown, in_name)),
        ]
        question = self._question(words, stems, rows, in_name, cues_of_names(words, chances, known), mentions)
        unknown_names = sum(strange and named >= 0.5 for strange, named in zip(unknown, in_name, strict=True))
        return Analysis(question, mentions, len(rows), len(strangers), unknown_names)

    def literally(self, words: Words, loose: Collection[int], names: Collection[Span]) -> Analysis:
        """As if the words at the positions `loose` had never been seen, and there were no names but these."""
        known = {span: entry for span, entry in self.gazetteer.find(words).items() if span in names}
        chances = dict.fromkeys(names, 1.0)
        in_name, stems = by_word(words, chances), [word.stem for word in words.words]
        unknown = [position in loose for position in range(len(stems))]
        rows = [
            -1 if strange else self.lexicon.rows.get(stem, -1) for stem, strange in zip(stems, unknown, strict=True)
        ]
        copies = self.copier.rewritten(words, unknown, in_name)
        wanted = (copy for copy in copies if copy.kinds != Kind.WORD or all(unknown[copy.start : copy.end]))
        mentions = [*self.copier.names(words, chances, known, ()), *within_limits(wanted)]
        question = self._question(words, stems, rows, in_name, cues_of_names(words, chances, known), mentions)
        return Analysis(question, mentions, len(rows), len(loose), 0)

    def _question(
        self,
        words: Words,
        stems: Sequence[str],
        rows: list[int],
        in_name: Sequence[float],
        of_names: Iterator[tuple[str, int, float]],
        mentions: Sequence[Mention],
    ) -> Question:
        lexicon, described, masked = self.lexicon, [], []
        for word, stem, row, named in zip(words.words, stems, rows, in_name, strict=True):
            masked.append(NAME if named > 0.5 else NUMBER if word.shape == "0" else stem)
            content = max(named, lexicon.content[row] if row >= 0 else UNKNOWN_CONTENT)
            described.append((word.spelling, stem, masked[-1], content, named))
        cues = [*_word_cues(words, stems, masked, in_name), *of_names]
        return Question(self.fragments, described, cues, mentions, rows, lexicon.starts, lexicon.associations)


def by_word(words: Words, spans: Mapping[Span, float]) -> list[float]:
    """The sum over the spans that hold each word, up to 1."""
    sums = [0.0] * len(words.words)
    for (start, end), value in spans.items():
        for position in range(start, end):
            sums[position] = min(1, sums[position] + value)
    return sums


def _word_cues(
    words: Words, stems: Sequence[str], masked: Sequence[str], in_name: Sequence[float]
) -> Iterator[tuple[str, int, float]]:
    """Stems, spellings and bigrams, each with its position and its value. A name counts as one word."""
    left = "<>"
    for position, (word, stem, mask, named) in enumerate(zip(words.words, stems, masked, in_name, strict=True)):
        if named < 0.9:
            yield stem, position, 1 - named
            yield f"{word.folded}.", position, 0.5 * (1 - named)
        if mask == NUMBER:
            yield NUMBER, position, 1
        if mask != NAME or left != NAME:
            yield f"{left}+{mask}", position - (mask == NAME and position > 0), BIGRAM_VALUE
        left = mask
    if masked:
        yield f"{left}+<>", len(masked) - 1, BIGRAM_VALUE


def cues_of_names(
    words: Words, chances: Mapping[Span, float], known: Mapping[Span, Entry]
) -> Iterator[tuple[str, int, float]]:
    """For each likely name: that it is one, which one if it is known, and the places that it has had in parses."""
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
