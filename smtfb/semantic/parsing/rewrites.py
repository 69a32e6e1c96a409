"""Leaves other than names that are spelt from a question's words: `5 km` as 5000, `Post Boxes` as post_box."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from smtfb.semantic.grammar_file import Production
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Copy, Kind
from smtfb.semantic.parsing.numerals import AS_WRITTEN, NOTATIONS, number_kinds, read_numeral, scaled
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree

LONGEST_PHRASE, LONGEST_ENDING, SHORTEST_BASE = 2, 3, 3
RARE = 1
"""A string that is in no more parses than this shows how unseen ones behave."""
MOST_REWRITES, MOST_ZEROS = 8, 3


class Rewrite(NamedTuple):
    """Joins some words, and replaces an ending. Or it reads a number in a notation, and adds zeros to scale it."""

    words: int = 1
    joiner: str = ""
    lower: bool = False
    drop: str = ""
    add: str = ""
    numeric: bool = False
    notation: str = AS_WRITTEN

    def apply(self, words: Words, start: int) -> tuple[int, str] | None:
        """The end of the words that it reads, and the text that it makes of them."""
        if self.numeric:
            read = read_numeral(words, start, self.notation)
            return read and (read[0], scaled(read[1], len(self.add)))
        phrase = words.words[start : start + self.words]
        if len(phrase) < self.words or any(word.shape[0] not in "Aa" for word in phrase):
            return None
        text = self.joiner.join([word.spelling for word in phrase])
        text = text.lower() if self.lower else text
        if not text.endswith(self.drop) or len(text) < len(self.drop) + SHORTEST_BASE:
            return None
        return start + self.words, text.removesuffix(self.drop) + self.add

    @property
    def name(self) -> str:
        return f"{self.words}{'lower' * self.lower}{self.notation}-{self.drop}+{self.add}"


NUMBER_AS_WRITTEN = Rewrite(numeric=True)
_Way: TypeAlias = tuple[int, int, Rewrite]
"""A rewrite, and the words start..end that it makes some text of."""


def find_rewrites(
    language: Language,
    questions: Sequence[Words],
    trees: Sequence[Tree],
    names: Sequence[Mapping[int, Copy]],
    known: Sequence[Rewrite] = (),
) -> tuple[list[Rewrite], list[dict[int, Copy]]]:
    """The rewrites that make several different leaves, and for each pair the leaves that they make, by position."""
    leaves = [list(_open_leaves(language, tree)) for tree in trees]
    counts = Counter(text for listed in leaves for text in {text for _, text, _ in listed})
    texts: dict[Rewrite, set[str]] = defaultdict(set)
    found: list[list[tuple[int, Copy, Rewrite]]] = []
    for words, listed, named in zip(questions, leaves, names, strict=True):
        taken = {place for copy in named.values() for place in range(copy.start, copy.end)}
        found.append([])
        for position, text, kind in listed:
            if kind == Kind.WORD and counts[text] > RARE:
                continue
            for start, end, rewrite in (_ways_to_spell if kind == Kind.WORD else _ways_to_number)(words, text):
                if start not in taken:
                    texts[rewrite].add(text)
                    found[-1].append((position, Copy(start, end, text, kind), rewrite))
    frequent = sorted((rewrite for rewrite in texts if len(texts[rewrite]) > 1), key=lambda r: (-len(texts[r]), r))
    kept = list(dict.fromkeys([NUMBER_AS_WRITTEN, *known, *frequent]))[: max(len(known), 1 + MOST_REWRITES)]
    return kept, [_best(options, kept) for options in found]


def _best(options: Sequence[tuple[int, Copy, Rewrite]], kept: Collection[Rewrite]) -> dict[int, Copy]:
    copies: dict[int, Copy] = {}
    for rewrite in kept:
        for position, copy, used in options:
            if used == rewrite and (position not in copies and copy not in copies.values()):
                copies[position] = copy
    return copies


def _open_leaves(language: Language, tree: Tree) -> Iterator[tuple[int, str, Kind]]:
    for position, (node, production) in enumerate(zip(tree.nodes(), language.derivation(tree), strict=True)):
        if production.is_open and not production.is_name and node.label:
            yield position, node.label, _kind(production, node.label)


def _kind(production: Production, text: str) -> Kind:
    if not production.quoted:
        return Kind.NUMBER if production.label == "$number" else Kind.INTEGER
    return Kind.INTEGER if Kind.INTEGER in number_kinds(text) else Kind.WORD


def _ways_to_spell(words: Words, text: str) -> Iterator[_Way]:
    joiners = "".join(character for character in text if not character.isalpha())
    plain = Rewrite(len(joiners) + 1, joiners, lower=text == text.lower())
    for start in range(len(words.words) if plain.words <= LONGEST_PHRASE else 0):
        if made := plain.apply(words, start):
            end, written = made
            shared = sum(takewhile(bool, map(str.__eq__, written, text)))
            rewrite = plain._replace(drop=written[shared:], add=text[shared:])
            if max(len(rewrite.drop), len(rewrite.add)) <= LONGEST_ENDING and rewrite.apply(words, start):
                yield start, end, rewrite


def _ways_to_number(words: Words, text: str) -> Iterator[_Way]:
    """The notations are tried in turn, until one gives the number without scaling."""
    for notation in NOTATIONS:
        ways = [
            (start, read[0], Rewrite(add="0" * zeros, numeric=True, notation=notation))
            for start in range(len(words.words))
            if (read := read_numeral(words, start, notation))
            for zeros in range(MOST_ZEROS + 1)
            if scaled(read[1], zeros) == text
        ]
        yield from ways
        if any(not rewrite.add for _, _, rewrite in ways):
            return
