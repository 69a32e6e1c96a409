"""Leaves other than names that are spelt from a question's words: `5 km` as 5000, `Post Boxes` as post_box."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from smtfb.semantic.grammar_file import NUMBERS, Production
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Copy, Kind
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree

LONGEST_PHRASE, LONGEST_ENDING, SHORTEST_BASE = 2, 3, 3
RARE = 1
"""A string that is in no more parses than this shows how unseen ones behave."""
MOST_REWRITES = 8


class Rewrite(NamedTuple):
    """Joins some words, and replaces an ending. A number is scaled by the zeros that are added."""

    words: int = 1
    joiner: str = ""
    lower: bool = False
    drop: str = ""
    add: str = ""
    numeric: bool = False

    def apply(self, words: Words, start: int) -> str | None:
        phrase = words.words[start : start + self.words]
        if len(phrase) < self.words or any(word.shape[0] not in ("0" if self.numeric else "Aa") for word in phrase):
            return None
        text = self.joiner.join([word.spelling for word in phrase])
        text = text.lower() if self.lower else text
        if self.numeric:
            return _scaled(text, len(self.add))
        if not text.endswith(self.drop) or len(text) < len(self.drop) + SHORTEST_BASE:
            return None
        return text.removesuffix(self.drop) + self.add

    @property
    def name(self) -> str:
        return f"{self.words}{'lower' * self.lower}-{self.drop}+{self.add}"


NUMBER_AS_WRITTEN = Rewrite(numeric=True)


def _scaled(number: str, zeros: int) -> str:
    if not zeros:
        return number
    whole, _, fraction = number.partition(".")
    digits = (whole + fraction[:zeros].ljust(zeros, "0")).lstrip("0") or "0"
    return f"{digits}.{fraction[zeros:]}".rstrip(".")


def number_kinds(text: str) -> Kind:
    """Those of the leaves that can hold this text as a number."""
    if NUMBERS["$integer"].fullmatch(text):
        return Kind.INTEGER | Kind.NUMBER
    return Kind.NUMBER if NUMBERS["$number"].fullmatch(text) else Kind.NONE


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
            for start, rewrite in _rewrites(words, text, kind) if kind != Kind.WORD or counts[text] <= RARE else ():
                if start not in taken:
                    texts[rewrite].add(text)
                    found[-1].append((position, Copy(start, start + rewrite.words, text, kind), rewrite))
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


def _rewrites(words: Words, text: str, kind: Kind) -> Iterator[tuple[int, Rewrite]]:
    """Every way to make the text from the question, with the place where it starts."""
    numeric = kind != Kind.WORD
    joiners = "" if numeric else "".join(character for character in text if not character.isalpha())
    plain = Rewrite(len(joiners) + 1, joiners, not numeric and text == text.lower(), numeric=numeric)
    for start in range(len(words.words) if plain.words <= LONGEST_PHRASE else 0):
        if written := plain.apply(words, start):
            shared = sum(takewhile(bool, map(str.__eq__, written, text)))
            rewrite = plain._replace(drop=written[shared:], add=text[shared:])
            if max(len(rewrite.drop), len(rewrite.add)) <= LONGEST_ENDING and rewrite.apply(words, start) == text:
                yield start, rewrite
