"""Cuts trees into the fragments that a parser's rules produce.

A fragment is a node with the strings and numbers that it starts with, such as `pair('colour', 'red'` or
`city($name`. The node stays open for further children, and where the grammar leaves their number open, a last
fragment closes it. A parse is its fragments in pre-order.
"""

from collections.abc import Iterator, Mapping
from enum import IntFlag
from typing import NamedTuple

from smtfb.semantic.grammar_file import Production
from smtfb.semantic.language import Language
from smtfb.semantic.trees import Tree


class Kind(IntFlag):
    """What a leaf copies from the question."""

    NONE = 0
    NAME = 1
    INTEGER = 2
    NUMBER = 4
    WORD = 8


class Leaf(NamedTuple):
    token: str
    """Of a copied leaf, only the suffix."""
    type: str
    copies: int = 0


class Fragment(NamedTuple):
    label: str
    """Empty for a leaf that stands alone."""
    leaves: tuple[Leaf, ...] = ()
    """Only the last may be copied."""
    closes: bool = False

    @property
    def copies(self) -> int:
        return self.leaves[-1].copies if self.leaves else 0

    @property
    def parts(self) -> list[str]:
        """Its label and leaves, as features spell them."""
        leaves = [f"${leaf.type}" if leaf.copies else leaf.token.rpartition("@")[0] or "''" for leaf in self.leaves]
        return [self.label + ")" * self.closes] * bool(self.label) + leaves

    @property
    def name(self) -> str:
        return "/".join(self.parts)


class Copy(NamedTuple):
    """Words start..end of a question stand for a leaf."""

    start: int
    end: int
    text: str
    kind: Kind


class Step(NamedTuple):
    fragment: Fragment
    copy: Copy | None = None
    parent: str = ""


def is_leaf(production: Production) -> bool:
    return production.quoted or production.is_open


def cut(language: Language, tree: Tree, copies: Mapping[int, Copy]) -> list[Step]:
    """`copies` is by position in pre-order. Every node gets a closing step; `Automaton.needed` drops the idle ones."""
    nodes = list(zip(tree.nodes(), language.derivation(tree), strict=True))
    position = 0

    def leaf() -> Leaf:
        nonlocal position
        (node, production), copy = nodes[position], copies.get(position)
        position += 1
        if copy:
            return Leaf(production.suffix, production.type, int(copy.kind))
        return Leaf(language.token(production, node.label), production.type)

    def subtree(parent: str) -> Iterator[Step]:
        nonlocal position
        node, production = nodes[position]
        if is_leaf(production):
            yield Step(Fragment("", (leaf(),)), copies.get(position - 1), parent)
            return
        position += 1
        leaves: list[Leaf] = []
        # Leaves of one type are a list, whose members combine freely.
        for type_ in production.children:
            if not is_leaf(nodes[position][1]) or production.children.count(type_) > 1 or position - 1 in copies:
                break
            leaves.append(leaf())
        yield Step(Fragment(node.label, tuple(leaves)), copies.get(position - 1), parent)
        for _ in node.children[len(leaves) :]:
            yield from subtree(node.label)
        yield Step(Fragment(node.label, closes=True))

    return list(subtree(""))


def fragments_of_grammar(language: Language) -> Iterator[Fragment]:
    """Those that need no example: symbols whose first child is no string or number, and the ends of nodes."""
    leaf_types = {production.type for production in language.productions if is_leaf(production)}
    for production in language.productions:
        if not is_leaf(production):
            yield Fragment(production.label, closes=True)
            if not production.children or production.children[0] not in leaf_types:
                yield Fragment(production.label)
            elif production.children.count(production.children[0]) == 1:
                for child in language.productions:
                    if child.type == production.children[0] and child.is_name:
                        yield Fragment(production.label, (Leaf(child.suffix, child.type, int(Kind.NAME)),))
