r"""Parses as trees, and their text: `label(child, 'a string', ...)`.

The field's corpora leave apostrophes raw inside strings (`'McDonald's'`), so a string ends at the first apostrophe
that a comma, a closing bracket or the end of the text follows. Such an apostrophe inside a string is written `\'`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from smtfb.errors import InputError, excerpt

MAX_DEPTH = 100
"""The most nodes on a path from the root. Code that takes a `Tree` may therefore recurse."""

_CLOSES = r"\s*+(?:[,)]|\Z)"
# An atomic group, because Python before 3.11.5 can match a possessive one wrongly.
_NODE = re.compile(rf"\s*+(?:'((?>(?:[^'\\]++|\\.|'(?!{_CLOSES}))*))'|([^\s(),']++)(\s*+\()?)\s*+", re.DOTALL)
_PUNCTUATION = re.compile(r"([,)])\s*+")
_NEEDS_ESCAPE = re.compile(r"[\\\n\r]|'(?=\s*+[,)])")
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "'": r"\'"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}


class Tree(NamedTuple):
    label: str
    children: tuple["Tree", ...] = ()
    quoted: bool = False
    """Whether this is a string, which is a leaf, and not a symbol or a number."""

    def nodes(self) -> Iterator["Tree"]:
        """Every subtree in pre-order, which is the order of the linearised tokens."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def depths(self) -> list[int]:
        """Of the nodes in pre-order. The root's is 0."""
        return [0, *(1 + depth for child in self.children for depth in child.depths())]


class ParseError(InputError):
    """A text that is no parse. `column` counts characters from 1."""

    def __init__(self, problem: str, column: int) -> None:
        super().__init__(problem, column)
        self.problem, self.column = problem, column

    def __str__(self) -> str:
        return f"column {self.column}: {self.problem}"

    def in_file(self, name: object, line: int) -> InputError:
        return InputError(f"{name}, line {line}, {self}")


def read_tree(text: str, columns: list[int] | None = None) -> Tree:
    """Read a whole text as one tree. The column of each node, in pre-order, is appended to `columns`."""
    tree, end = _read(text, 0, 1, [] if columns is None else columns)
    if end < len(text):
        raise ParseError(f"the parse is complete, but {excerpt(text[end:])} follows; check the brackets", end + 1)
    return tree


def write_tree(tree: Tree, separator: str = ",") -> str:
    if tree.quoted:
        return "'" + _NEEDS_ESCAPE.sub(lambda match: _ESCAPES[match[0]], tree.label) + "'"
    if not tree.children:
        return tree.label
    return f"{tree.label}({separator.join(write_tree(child, separator) for child in tree.children)})"


def _read(text: str, start: int, depth: int, columns: list[int]) -> tuple[Tree, int]:
    node = _NODE.match(text, start)
    if node is None:
        raise _unexpected(text, start, "a symbol, a number or a string")
    string, label, bracket = node.groups()
    columns.append(node.start(1) if label is None else node.start(2) + 1)
    if depth > MAX_DEPTH:
        raise ParseError(f"nested more than {MAX_DEPTH} levels deep, which is the limit", columns[-1])
    if label is None:
        return Tree(re.sub(r"\\.", lambda match: _UNESCAPES.get(match[0], match[0]), string), (), True), node.end()
    children = []
    end, more = node.end(), bracket is not None
    while more:
        child, end = _read(text, end, depth + 1, columns)
        children.append(child)
        punctuation = _PUNCTUATION.match(text, end)
        if punctuation is None:
            raise _unexpected(text, end, f"a comma or the bracket that closes {excerpt(label)}")
        end, more = punctuation.end(), punctuation[1] == ","
    return Tree(label, tuple(children)), end


def _unexpected(text: str, start: int, expected: str) -> ParseError:
    rest = text[start:].lstrip()
    column = len(text) - len(rest) + 1
    if rest.startswith("'") and not _NODE.match(rest):
        return ParseError("this string never ends; close it with an apostrophe", column)
    return ParseError(f"expected {expected}, but found {excerpt(rest) if rest else 'the end of the line'}", column)
