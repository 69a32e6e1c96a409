"""Reads geobase.pl as data. Nothing in the file is run: directives, rules and other predicates are skipped."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from smtfb.errors import InputError, excerpt

Fact: TypeAlias = tuple[str, list[Any]]
"""A predicate and its arguments: texts, numbers and lists of texts."""

SIGNATURES = {
    "country": "name population area",
    "state": "name abbreviation capital population area number city city city city",
    "city": "state abbreviation name population",
    "river": "name length [states]",
    "border": "state abbreviation [states]",
    "highlow": "state abbreviation high_point elevation low_point elevation",
    "mountain": "state abbreviation name elevation",
    "lake": "name area [states]",
    "road": "name [states]",
}
LONGEST_FILE = 20_000_000
"""In characters. The standard file has 37,000; one past the limit is most likely in another format."""
_LARGEST_NUMBER = 1e30
_NUMERIC = {"population", "area", "number", "length", "elevation"}
_TOKEN = re.compile(
    r"""(?P<blank>\s+ | %[^\n]* | /\*.*?\*/)
      | (?P<quoted>'(?:[^'\\\n]|''|\\.)*+' | "(?:[^"\\\n]|""|\\.)*+")
      | (?P<character>0'\\?.)
      | (?P<number>[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
      | (?P<word>\w+)
      | (?P<unclosed>['"] | /\*)
      | (?P<end>\.(?![^\s%/a-z]))
      | (?P<symbol>:- | =\.\. | .)""",
    re.VERBOSE | re.DOTALL,
)


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def read_facts(lines: Iterable[str], name: str) -> list[Fact]:
    facts = [
        _FactReader(clause, name).read()
        for clause in _clauses(_tokens(_whole_text(lines, name), name), name)
        if clause[0].text in SIGNATURES and not _is_rule(clause) and not _declares_entity(clause)
    ]
    if not any(predicate == "state" for predicate, _ in facts):
        raise InputError(f"{name} has no fact {_signature('state')}; give a file in the format of geobase.pl")
    return facts


def _whole_text(lines: Iterable[str], name: str) -> str:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line) + 1) > LONGEST_FILE:
            raise InputError(f"{name} has over {LONGEST_FILE:,} characters, which is the limit for a file of facts")
    return "\n".join(kept)


def _tokens(text: str, name: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        if match.lastgroup == "unclosed":
            raise InputError.at(name, line, f"{match[0]} is never closed; close it")
        if match.lastgroup != "blank":
            yield _Token(match.lastgroup or "", match[0], line)
        line += match[0].count("\n")


def _clauses(tokens: Iterable[_Token], name: str) -> Iterator[list[_Token]]:
    """Each without its full stop."""
    clause: list[_Token] = []
    in_rule = False
    for token in tokens:
        if token.kind == "end":
            if clause:
                yield clause
            clause, in_rule = [], False
            continue
        if not clause and token.kind not in ("word", "quoted") and token.text not in (":-", "?", "\\", "("):
            raise InputError.at(name, token.line, f"no Prolog clause starts with {excerpt(token.text)}; remove it")
        # Two clauses that ran together could be skipped together, and a fact lost without a word.
        follows_term = token.kind == "word" and clause and clause[-1].text == ")"
        if follows_term and (token.text in SIGNATURES or not in_rule):
            raise InputError.at(name, clause[-1].line, "a clause has no full stop; add one")
        clause.append(token)
        in_rule = in_rule or token.text == ":-"
    if clause:
        raise InputError.at(name, clause[0].line, "the last clause has no full stop; is this a whole geobase.pl?")


def _is_rule(clause: list[_Token]) -> bool:
    return any(token.text == ":-" for token in clause)


def _declares_entity(clause: list[_Token]) -> bool:
    """Such as `country(countryid(usa)).`, which belongs to the Prolog evaluator that some copies include."""
    return [token.text for token in clause[1:4]] == ["(", f"{clause[0].text}id", "("]


class _FactReader:
    """Reads one clause by the signature of its predicate."""

    def __init__(self, clause: list[_Token], name: str) -> None:
        self._predicate, self._name = clause[0].text, name
        self._tokens = iter([*clause[1:], _Token("end", ".", clause[-1].line)])

    def read(self) -> Fact:
        arguments: list[Any] = []
        for role in SIGNATURES[self._predicate].split():
            self._expect("," if arguments else "(")
            if role.startswith("["):
                arguments.append(self._list())
            else:
                token = next(self._tokens)
                arguments.append(self._number(token, role) if role in _NUMERIC else self._text(token))
        self._expect(")")
        self._expect(".")
        return self._predicate, arguments

    def _list(self) -> list[str]:
        self._expect("[")
        first = next(self._tokens)
        items = [] if first.text == "]" else [self._text(first)]
        while items and self._expect(",", "]") == ",":
            items.append(self._text(next(self._tokens)))
        return items

    def _number(self, token: _Token, role: str) -> float:
        if token.kind != "number" or len(token.text) > 30 or abs(float(token.text)) >= _LARGEST_NUMBER:
            raise self._unexpected(token, f"a number for the {role}")
        return int(token.text) if token.text.lstrip("+-").isdigit() else float(token.text)

    def _text(self, token: _Token) -> str:
        if token.kind == "quoted":  # A backslash escapes any character, and a quotation mark escapes itself.
            return re.sub(rf"\\(.)|{token.text[0]}(.)", r"\1\2", token.text[1:-1])
        if token.kind == "number" or (token.kind == "word" and token.text[0].islower()):
            return token.text
        raise self._unexpected(token, "a name in apostrophes")

    def _expect(self, *symbols: str) -> str:
        token = next(self._tokens)
        if token.text not in symbols:
            raise self._unexpected(token, " or ".join(map(repr, symbols)))
        return token.text

    def _unexpected(self, token: _Token, expected: str) -> InputError:
        problem = f"expected {expected}, but found {excerpt(token.text)}; write {_signature(self._predicate)}"
        return InputError.at(self._name, token.line, problem)


def _signature(predicate: str) -> str:
    return f"{predicate}({', '.join(SIGNATURES[predicate].split())})."
