"""A language of parses: which trees are valid, how they are printed, and their tokens (Lawrence 2018, section 3.2).

A tree is linearised in pre-order, one token a node: `label@arity`, or `text@s` for a string. Types are found bottom-up:
a subtree has every type that can derive it, and a tree is valid if it has the start type.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple, TypeAlias

from smtfb.errors import InputError, excerpt
from smtfb.semantic.grammar_file import NUMBERS, Production, read_grammar
from smtfb.semantic.spelling import Spelling
from smtfb.semantic.trees import MAX_DEPTH, ParseError, Tree, read_tree, write_tree
from smtfb.text.lines import StrPath, Text, TextFile, lines_of, name_of

Types: TypeAlias = frozenset[str]
_NO_TYPES: Types = frozenset()
_CACHED_FITS = 1 << 16


class Name(NamedTuple):
    position: int
    """Among the tree's tokens."""
    type: str
    text: str


class _Fit(NamedTuple):
    """How a node fits the grammar, given the types of its children."""

    candidates: list[Production]
    """The productions that have its label."""
    chosen: dict[str, Production]
    """For each type that the node can have, the file's first production that gives it that type."""
    types: Types


class _Node(NamedTuple):
    label: str
    children: list["_Node"]
    fit: _Fit


class Language:
    """Immutable, and safe to share between threads. `Language(language.text)` is the same language again."""

    def __init__(self, text: str, name: str = "the grammar") -> None:
        grammar = read_grammar(text.split("\n"), name)
        self.text, self.name = text, name
        self.start, self.productions, self.separator = grammar.start, grammar.productions, grammar.separator
        self.skeleton, self.parts, self.escapes = grammar.skeleton, grammar.parts, grammar.spellings
        self.types = tuple(dict.fromkeys(production.type for production in self.productions))
        self._spelling = Spelling(grammar.spellings)
        self._rank = {production: rank for rank, production in enumerate(self.productions)}
        self._open = [production for production in self.productions if production.is_open]
        self._by_token: dict[str, list[Production]] = defaultdict(list)
        self._by_shape: dict[tuple[str, int, bool], list[Production]] = defaultdict(list)
        for production in self.productions:
            if not production.is_open:
                self._by_token[self.token(production)].append(production)
                self._by_shape[production.label, len(production.children), production.quoted].append(production)
        self._arity = {token: len(productions[0].children) for token, productions in self._by_token.items()}
        self._token_fit = lru_cache(_CACHED_FITS)(self._fit_token)
        self._label_fit = lru_cache(_CACHED_FITS)(self._fit_label)

    @classmethod
    def load(cls, language: StrPath, encoding: str = "utf-8") -> "Language":
        """A built-in language by its name, or a grammar file."""
        name = os.fspath(language)
        grammars = (file for file in files("smtfb.grammars").iterdir() if file.name.endswith(".cfg"))
        built_in = {file.name.removesuffix(".cfg"): file for file in grammars}
        if isinstance(language, str) and name in built_in:
            return cls(built_in[name].read_text("utf-8"), name)
        if not os.path.lexists(name):
            raise InputError(f"no language {name}; give a grammar file, or one of: {', '.join(sorted(built_in))}")
        return cls("".join(f"{line}\n" for line in TextFile(name, encoding)), name)

    # Text

    def read(self, parse: str) -> Tree:
        """The tree of a valid parse. Any other text raises `ParseError`."""
        columns: list[int] = []
        tree = read_tree(parse, columns)
        root = self._analyse_tree(tree)
        if self.start not in root.fit.types:
            position, problem = self._diagnose(root, {self.start}, 0)
            raise ParseError(problem, columns[position])
        return tree

    def read_all(self, parses: Text) -> list[Tree]:
        """One parse a line. An error names the file, the line and the column."""
        trees = []
        for number, line in enumerate(lines_of(parses), 1):
            try:
                trees.append(self.read(line))
            except ParseError as error:
                raise error.in_file(name_of(parses, "parses"), number) from None
        return trees

    def write(self, tree: Tree) -> str:
        return write_tree(tree, self.separator)

    # Tokens

    def linearize(self, tree: Tree) -> list[str]:
        return [self.token(p, node.label) for p, node in zip(self.derivation(tree), tree.nodes(), strict=True)]

    def delinearize(self, tokens: Sequence[str]) -> Tree | None:
        """The tree of valid tokens; None for any others."""
        if not self.is_valid(tokens):
            return None
        return self._build(self._analyse_tokens(iter(tokens)), self.start)

    def token(self, production: Production, text: str | None = None) -> str:
        """The token of a production. One of an open class needs the `text` of its string or number."""
        label = production.label if text is None else text
        return (self._spelling.encode(label) if production.quoted else label) + production.suffix

    def spell(self, string: str) -> str:
        """A string as it stands in a token."""
        return self._spelling.encode(string)

    def unspell(self, word: str) -> str:
        return self._spelling.decode(word)

    def arity(self, token: str) -> int:
        return self._arity.get(token, 0)

    def productions_of(self, token: str) -> list[Production]:
        """The productions that can put this token at their root, open classes included."""
        label, at, ending = token.rpartition("@")
        fitting = [p for p in self._open if p.suffix == at + ending and (p.quoted or _is_number(p, label))]
        return self._by_token.get(token, []) + fitting

    # Types

    def is_valid(self, tokens: Sequence[str]) -> bool:
        return self.start in self.types_of_tokens(tokens)

    def types_of_tokens(self, tokens: Sequence[str]) -> Types:
        """The types of tokens that form exactly one subtree; else none."""
        stack: list[Types] = []
        for token in reversed(tokens):
            start = len(stack) - self.arity(token)
            if start < 0 or not (types := self._token_fit(token, *reversed(stack[start:])).types):
                return _NO_TYPES
            stack[start:] = (types,)
        if len(stack) != 1 or (len(tokens) > MAX_DEPTH and self._depth(tokens) > MAX_DEPTH):
            return _NO_TYPES
        return stack[0]

    def types_of(self, tree: Tree) -> Types:
        return self._analyse_tree(tree).fit.types

    def derivation(self, tree: Tree) -> list[Production]:
        """The production of each node of a valid tree, in pre-order. Where several fit, the file's first."""
        root = self._analyse_tree(tree)
        if self.start not in root.fit.types:
            raise InputError(f"{excerpt(self.write(tree))}: {self._diagnose(root, {self.start}, 0)[1]}")
        return list(self._derive(root, self.start))

    def names(self, tree: Tree) -> list[Name]:
        pairs = zip(self.derivation(tree), tree.nodes(), strict=True)
        return [Name(position, p.type, node.label) for position, (p, node) in enumerate(pairs) if p.is_name]

    def _fit_token(self, token: str, *children: Types) -> _Fit:
        return self._fit(self.productions_of(token), children)

    def _fit_label(self, label: str, quoted: bool, *children: Types) -> _Fit:
        classes = [] if children else [p for p in self._open if p.quoted == quoted and (quoted or _is_number(p, label))]
        return self._fit(self._by_shape.get((label, len(children), quoted), []) + classes, children)

    def _fit(self, candidates: list[Production], children: Sequence[Types]) -> _Fit:
        chosen: dict[str, Production] = {}
        for production in sorted(candidates, key=self._rank.__getitem__):
            if all(type_ in types for type_, types in zip(production.children, children, strict=True)):
                chosen.setdefault(production.type, production)
        return _Fit(candidates, chosen, frozenset(chosen))

    def _depth(self, tokens: Sequence[str]) -> int:
        depths: list[int] = []
        for token in reversed(tokens):
            start = len(depths) - self.arity(token)
            depths[start:] = [1 + max(depths[start:], default=0)]
        return depths[0]

    def _analyse_tree(self, tree: Tree) -> _Node:
        children = [self._analyse_tree(child) for child in tree.children]
        return _Node(tree.label, children, self._label_fit(tree.label, tree.quoted, *[c.fit.types for c in children]))

    def _analyse_tokens(self, tokens: Iterator[str]) -> _Node:
        token = next(tokens)
        children = [self._analyse_tokens(tokens) for _ in range(self.arity(token))]
        return _Node(token.rpartition("@")[0], children, self._token_fit(token, *[c.fit.types for c in children]))

    def _derive(self, node: _Node, type_: str) -> Iterator[Production]:
        production = node.fit.chosen[type_]
        yield production
        for child, child_type in zip(node.children, production.children, strict=True):
            yield from self._derive(child, child_type)

    def _build(self, node: _Node, type_: str) -> Tree:
        production = node.fit.chosen[type_]
        if production.quoted:
            return Tree(self._spelling.decode(node.label), (), True)
        return Tree(node.label, tuple(map(self._build, node.children, production.children)))

    def _diagnose(self, node: _Node, wanted: set[str], position: int) -> tuple[int, str]:
        """Where a node that has none of the wanted types first leaves the grammar, and how."""
        fitting = [production for production in node.fit.candidates if production.type in wanted]
        at = position + 1
        for index, child in enumerate(node.children if fitting else ()):
            child_wanted = {production.children[index] for production in fitting}
            if not child_wanted & child.fit.types:
                return self._diagnose(child, child_wanted, at)
            fitting = [production for production in fitting if production.children[index] in child.fit.types]
            at += _size(child)
        allowed = sorted({_show(p) for p in self.productions if p.type in wanted})
        allowed.sort(key=lambda shown: not shown.startswith(node.label))
        found = excerpt(node.label) + (f" with {len(node.children)} argument(s)" if node.children else "")
        choices = ", ".join(allowed[:8]) + (" and more" if len(allowed) > 8 else "")
        return position, f"{self.name} does not allow {found} here; it allows {choices}"


def _is_number(production: Production, label: str) -> bool:
    return NUMBERS[production.label].fullmatch(label) is not None


def _size(node: _Node) -> int:
    return 1 + sum(map(_size, node.children))


def _show(production: Production) -> str:
    gaps = (Tree("_"),) * len(production.children)
    return write_tree(Tree(production.label, gaps, production.quoted and not production.is_open))
