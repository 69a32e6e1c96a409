"""Sorts wrong parses by what is wrong with them (Lawrence 2018, section 4.3.2).

A grammar file names the symbols of the skeleton, and those of the other parts. A parse whose skeleton is wrong is not
examined further; any other may have several kinds of error.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from smtfb.semantic.language import Language
from smtfb.semantic.trees import ParseError, Tree

NO_PARSE, INVALID, SKELETON, NAME, OTHER = "no parse", "invalid parse", "skeleton", "name", "other"


class ErrorAnalysis(NamedTuple):
    parses: int
    wrong: int
    kinds: dict[str, int]
    """The number of parses with each kind of error."""
    details: dict[str, dict[str, int]]
    """For each part, what was wrong in it: a name, the symbol of a child that the parse lacks, or something else."""

    def report(self) -> Iterator[str]:
        yield f"{self.wrong:6} wrong, of {self.parses}"
        for kind, count in self.kinds.items():
            yield f"{count:6} {kind}"
            yield from (f"{times:12} {detail}" for detail, times in self.details.get(kind, {}).items())


def count_errors(language: Language, parses: Sequence[str], golds: Sequence[Tree]) -> ErrorAnalysis:
    kinds = dict.fromkeys([NO_PARSE, INVALID, SKELETON, *(language.parts or [NAME]), OTHER], 0)
    details: dict[str, Counter[str]] = {title: Counter() for title in language.parts}
    wrong = 0
    for parse, gold in zip(parses, golds, strict=True):
        errors = errors_of(language, parse, gold)
        wrong += bool(errors)
        for kind, found in errors.items():
            kinds[kind] += 1
            details.get(kind, Counter()).update(found)
    return ErrorAnalysis(
        len(golds), wrong, kinds, {title: dict(found.most_common()) for title, found in details.items()}
    )


def errors_of(language: Language, parse: str, gold: Tree) -> dict[str, list[str]]:
    """The kinds of error, each with its details. Without `%skeleton`, every symbol with children belongs to it."""
    if not parse.strip():
        return {NO_PARSE: []}
    try:
        tree = language.read(parse)
    except ParseError:
        return {INVALID: []}
    if tree == gold:
        return {}
    skeleton = language.skeleton or {production.label for production in language.productions if production.children}
    if _labels(tree, skeleton) != _labels(gold, skeleton):
        return {SKELETON: []}
    names = _differences(*(Counter(name.text for name in language.names(each)) for each in (tree, gold)))
    errors = {}
    for title, symbols in language.parts.items():
        ours, right = _subtrees(tree, symbols), _subtrees(gold, symbols)
        if ours != right:
            errors[title] = _details(ours - right, right - ours, names)
    return errors or {NAME if names and not language.parts else OTHER: []}


def _subtrees(tree: Tree, symbols: Collection[str]) -> Counter[Tree]:
    return Counter(node for node in tree.nodes() if node.label in symbols and not node.quoted)


def _labels(tree: Tree, symbols: Collection[str]) -> Counter[str]:
    return Counter(node.label for node in _subtrees(tree, symbols).elements())


def _differences(first: Counter[str], second: Counter[str]) -> set[str]:
    return {*(first - second), *(second - first)}


def _details(extra: Collection[Tree], missing: Collection[Tree], names: Collection[str]) -> list[str]:
    if any(node.quoted and node.label in names for subtree in (*extra, *missing) for node in subtree.nodes()):
        return [NAME]
    given = {child for subtree in extra for child in subtree.children}
    lacking = [child for subtree in missing for child in subtree.children if child not in given and not child.quoted]
    return list(dict.fromkeys(child.label for child in lacking)) or [OTHER]
