"""Finds the words of a question that each name of its parse stands for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Copy, Kind
from smtfb.semantic.parsing.names import Listed
from smtfb.semantic.parsing.words import Reader, Span, Words
from smtfb.semantic.trees import Tree

LONGEST_ALIAS = 5
LEAST_ALIAS_SCORE = 0.7


def find_names(
    language: Language, reader: Reader, questions: Sequence[Words], trees: Sequence[Tree], listed: Iterable[Listed]
) -> list[dict[int, Copy]]:
    """For each pair, by the position of the leaf in pre-order."""
    spellings = defaultdict(list)
    for name in listed:
        spellings[name.text].append(name.spelling)
    copies: list[dict[int, Copy]] = []
    missing: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, (words, tree) in enumerate(zip(questions, trees, strict=True)):
        found: dict[int, Copy] = {}
        # A long name may hold a short one, and chooses first.
        for position, _, text in sorted(language.names(tree), key=lambda name: -len(name.text)):
            phrases = map(reader.phrase, [text, *spellings.get(text, ())])
            if span := _best_span(words, phrases, found.values()):
                found[position] = Copy(*span, text, Kind.NAME)
            else:
                missing[text].append((number, position))
        copies.append(found)
    _add_aliases(questions, copies, missing, reader)
    return copies


def _best_span(words: Words, phrases: Iterable[Words], taken: Iterable[Copy]) -> Span | None:
    """Of the first phrase that occurs. A span that no other name has taken is best, then one with the same capitals."""
    folded = [word.folded for word in words.words]
    used = _positions(taken)
    for phrase in phrases:
        wanted = [word.folded for word in phrase.words]
        spans = [(i, i + len(wanted)) for i in range(len(folded)) if wanted and folded[i : i + len(wanted)] == wanted]
        if spans:
            return min(spans, key=lambda span: (not used.isdisjoint(range(*span)), words.between(*span) != phrase.text))
    return None


def _positions(copies: Iterable[Copy]) -> set[int]:
    return {position for copy in copies for position in range(copy.start, copy.end)}


def _free_spans(words: Words, copies: Mapping[int, Copy]) -> Iterator[Span]:
    used = _positions(copies.values())
    for start in range(len(words.words)):
        for end in range(start + 1, min(start + LONGEST_ALIAS, len(words.words)) + 1):
            if end - 1 in used:
                break
            yield start, end


def _add_aliases(
    questions: Sequence[Words],
    copies: Sequence[dict[int, Copy]],
    missing: Mapping[str, Sequence[tuple[int, int]]],
    reader: Reader,
) -> None:
    """A name that is not spelt out is given the words that most often come with it and look most like it."""
    spans = {
        number: {questions[number].key(*span): span for span in _free_spans(questions[number], copies[number])}
        for places in missing.values()
        for number, _ in places
    }
    everywhere = Counter(key for keys in spans.values() for key in keys)
    for number, words in enumerate(questions):
        if number not in spans:
            everywhere.update(everywhere.keys() & {words.key(*span) for span in _free_spans(words, copies[number])})
    for text, places in missing.items():
        together = Counter(key for number in {number for number, _ in places} for key in spans[number])
        likeness = SequenceMatcher(b=reader.phrase(text[:200]).key(), autojunk=False)
        for number, position in places:
            scored = []
            for key, span in spans[number].items():
                likeness.set_seq1(key)
                score = together[key] / (everywhere[key] + 1) + _looks(questions[number], span, likeness)
                # A tie goes to the longer phrase if it is frequent, and else to the shorter.
                score += (0.01 if together[key] >= 5 else -0.01) * (span[1] - span[0])
                scored.append((score, span))
            if scored and max(scored)[0] >= LEAST_ALIAS_SCORE:
                copies[number][position] = Copy(*max(scored)[1], text, Kind.NAME)


def _looks(words: Words, span: Span, likeness: "SequenceMatcher[str]") -> float:
    """How much a span looks like the name, and like any name."""
    shapes = [word.shape for word in words.words[span[0] : span[1]]]
    if not words.cased:
        return 0.5 * likeness.ratio() ** 2
    capitals = sum(shape[0] == "A" for shape in shapes) - (span[0] == 0)
    edges = (shapes[0][0] not in "A0") + (shapes[-1][0] not in "A0")
    return 0.5 * likeness.ratio() ** 2 + 0.12 * capitals - 0.3 * edges - 0.03 * shapes.count("a")
