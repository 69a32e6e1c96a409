"""Reads a grammar file (docs/languages.md) as a regular tree grammar in normal form.

In normal form a production is one node whose children are types. Nested patterns get types of their own, whose names
start with `_`; optional children, lists and alternatives that are only a type are multiplied out.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from smtfb.errors import InputError, excerpt
from smtfb.semantic.trees import ParseError, Tree, read_tree

STRING = "$string"
NUMBERS = {"$integer": re.compile(r"[0-9]+"), "$number": re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")}
LONGEST_LIST, MOST_VARIANTS = 10, 1024
_REPEATS = {"": range(1, 2), "?": range(2), "*": range(LONGEST_LIST + 1), "+": range(1, LONGEST_LIST + 1)}

_TYPE = re.compile(r"<([^\W_][\w-]*)>([?*+]?)")
_RULE = re.compile(r"\s*(?:<([^\W_][\w-]*)>\s*->|\|)")
_ALTERNATIVE = re.compile(r"(?:'(?:\\.|[^'\\])*+'|[^|#])*+")
_DIRECTIVE = re.compile(
    r"""\s*%(?:separator\s+"(?P<separator>\ *,\ *)"
             | escape\s+"(?P<character>.)"\s+(?P<spelling>[^\s\\]+)
             | (?P<mark>names|keys)(?P<types>(?:\s+<[\w-]+>)+)
             | (?:skeleton|part\s+"(?P<part>[^"]+)")(?P<symbols>(?:\s+[^\s\#]++)+)
            )\s*(?:\#.*)?""",
    re.VERBOSE,
)
_DIRECTIVES = '%separator ", ", %escape " " _, %names <Type>, %keys <Type>, %skeleton symbol or %part "title" symbol'


@dataclass(frozen=True)
class Production:
    """`type -> label(children)`."""

    type: str
    label: str
    """A symbol, the text of a fixed string, or an open class: `$string`, `$integer` or `$number`."""
    children: tuple[str, ...] = ()
    quoted: bool = False
    is_open: bool = False
    is_name: bool = False
    """A string that a question spells out, and that a parser may therefore copy."""
    is_key: bool = False
    """A string that is linearised like a symbol, with `@0`."""

    @property
    def suffix(self) -> str:
        return "@s" if self.quoted and not self.is_key else f"@{len(self.children)}"


@dataclass(frozen=True)
class Grammar:
    start: str
    productions: tuple[Production, ...]
    """Those of one type are in the file's order, and the first that fits a tree is the one that derives it."""
    separator: str
    spellings: dict[str, str]
    skeleton: frozenset[str]
    parts: dict[str, frozenset[str]]
    """Like `skeleton`, symbols that the error analysis looks at; by title."""


def read_grammar(lines: Iterable[str], name: str) -> Grammar:
    reader = _Reader(name)
    for reader.line, text in enumerate(lines, 1):
        if text.lstrip().startswith("%"):
            reader.read_directive(text)
        elif text.strip() and not text.lstrip().startswith("#"):
            reader.read_rule(text)
    return reader.finish()


class _Reader:
    def __init__(self, name: str) -> None:
        self.name, self.line = name, 0
        self.separator = ","
        self.spellings: dict[str, str] = {}
        self.symbols: dict[str, dict[str, int]] = {}  # By title, which is empty for the skeleton; with their lines.
        self.marked: dict[str, set[str]] = {"names": set(), "keys": set()}
        self.alternatives: dict[str, list[Production | str]] = defaultdict(list)  # A `str` is another type.
        self.nested: dict[Tree, str] = {}
        self.first_line: dict[str, int] = {}
        self.current: str | None = None

    def error(self, problem: str, about: str | None = None) -> InputError:
        return InputError.at(self.name, self.first_line[about] if about else self.line, problem)

    def mention(self, type_: str) -> str:
        self.first_line.setdefault(type_, self.line)
        return type_

    def read_directive(self, text: str) -> None:
        directive = _DIRECTIVE.fullmatch(text)
        if directive is None:
            raise self.error(f"cannot read {excerpt(text)}; a directive looks like {_DIRECTIVES}")
        if directive["separator"]:
            self.separator = directive["separator"]
        elif directive["mark"]:
            self.marked[directive["mark"]].update(self.mention(type_[1:-1]) for type_ in directive["types"].split())
        elif directive["symbols"]:
            listed = self.symbols.setdefault(directive["part"] or "", {})
            listed.update(dict.fromkeys(directive["symbols"].split(), self.line))
        else:
            spelling = directive["spelling"]
            if any(spelling.startswith(other) or other.startswith(spelling) for other in self.spellings.values()):
                raise self.error(f"{excerpt(spelling)} could be mistaken for an earlier escape; choose another")
            self.spellings[directive["character"]] = spelling

    def read_rule(self, text: str) -> None:
        head = _RULE.match(text)
        if head is None or not (type_ := head[1] or self.current):
            raise self.error(f"cannot read {excerpt(text)}; a rule looks like <Type> -> label(<Type>, <Type>) | label")
        self.current = self.mention(type_)
        alternatives = self.alternatives[type_]
        start = head.end()
        while (alternative := _ALTERNATIVE.match(text, start)) is not None:
            try:
                alternatives.extend(self.expand(type_, read_tree(alternative[0])))
            except ParseError as error:
                raise ParseError(error.problem, start + error.column).in_file(self.name, self.line) from None
            if not text.startswith("|", alternative.end()):
                break
            start = alternative.end() + 1

    def expand(self, type_: str, pattern: Tree) -> Iterator[Production | str]:
        label = pattern.label
        if pattern.quoted:
            yield Production(type_, label, quoted=True)
        elif (other := _as_type(pattern)) and not other[2]:
            yield self.mention(other[1])
        elif (label == STRING or label in NUMBERS) and not pattern.children:
            yield Production(type_, label, quoted=label == STRING, is_open=True)
        elif label.startswith("$") or re.search(r"<\w|\w>", label):
            raise self.error(
                f"cannot use {excerpt(label)} here; write a symbol, a 'string', a <Type>, $string, $integer or "
                "$number. Only a symbol has children, and only a child may be followed by ?, * or +"
            )
        else:
            choices = [self.choices(child) for child in pattern.children]
            if math.prod(map(len, choices)) > MOST_VARIANTS:
                raise self.error(f"its optional children combine in more than {MOST_VARIANTS:,} ways; split the rule")
            for runs in itertools.product(*choices):
                yield Production(type_, label, tuple(itertools.chain(*runs)))

    def choices(self, child: Tree) -> list[tuple[str, ...]]:
        """The runs of types that may stand for a child of a pattern."""
        if type_ := _as_type(child):
            return [(self.mention(type_[1]),) * times for times in _REPEATS[type_[2]]]
        if child not in self.nested:
            name = self.nested[child] = self.mention(f"_{len(self.nested) + 1}")
            self.alternatives[name] = list(self.expand(name, child))
        return [(self.nested[child],)]

    def finish(self) -> Grammar:
        if not self.alternatives:
            raise InputError(f"{self.name} has no rules; a rule looks like <Type> -> label(<Type>, <Type>) | label")
        for type_ in self.first_line:
            if type_ not in self.alternatives:
                raise self.error(f"<{type_}> has no rule; add one, or correct its spelling", about=type_)
        for mark, types in self.marked.items():
            for type_ in sorted(types):
                if not any(isinstance(own, Production) and own.quoted for own in self.alternatives[type_]):
                    raise self.error(f"%{mark} is for strings, but the rule of <{type_}> has none", about=type_)
        productions = tuple(dict.fromkeys(p for type_ in self.alternatives for p in self.productions_of(type_)))
        self.check_finite(productions)
        self.check_symbols(productions)
        parts = {title: frozenset(symbols) for title, symbols in self.symbols.items()}
        skeleton = parts.pop("", frozenset())
        return Grammar(next(iter(self.alternatives)), productions, self.separator, self.spellings, skeleton, parts)

    def check_symbols(self, productions: tuple[Production, ...]) -> None:
        known = {production.label for production in productions if not production.quoted}
        for symbols in self.symbols.values():
            for symbol, line in symbols.items():
                if symbol not in known:
                    raise InputError.at(
                        self.name, line, f"no rule has the symbol {excerpt(symbol)}; correct its spelling"
                    )

    def productions_of(self, type_: str) -> Iterator[Production]:
        """A type's own productions, and those of the types that it includes."""
        seen: set[str] = set()
        stack: list[Production | str] = [type_]
        while stack:
            item = stack.pop()
            if isinstance(item, Production):
                is_name, is_key = (item.quoted and item.type in self.marked[mark] for mark in ("names", "keys"))
                yield replace(item, type=type_, is_name=is_name, is_key=is_key)
            elif item not in seen:
                seen.add(item)
                stack.extend(reversed(self.alternatives[item]))

    def check_finite(self, productions: tuple[Production, ...]) -> None:
        finite: set[str] = set()
        while more := {p.type for p in productions if p.type not in finite and finite.issuperset(p.children)}:
            finite |= more
        for type_ in self.alternatives:
            if type_ not in finite:
                raise self.error(f"no tree of type <{type_}> ever ends; add an alternative that does", about=type_)


def _as_type(pattern: Tree) -> re.Match[str] | None:
    return None if pattern.quoted or pattern.children else _TYPE.fullmatch(pattern.label)
