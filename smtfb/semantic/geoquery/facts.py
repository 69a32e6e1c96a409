"""Reads geobase.pl as data. Nothing in the file is run: directives, rules and other predicates are skipped."""

import math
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
        _fact(clause, name)
        for clause in _clauses("\n".join(lines), name)
        if clause[0].text in SIGNATURES and not _is_rule(clause) and not _declares_entity(clause)
    ]
    if not any(predicate == "state" for predicate, _ in facts):
        raise InputError(f"{name} has no fact {_signature('state')}; give a file in the format of geobase.pl")
    return facts


def _clauses(text: str, name: str) -> Iterator[list[_Token]]:
    clause: list[_Token] = []
    line = 1
    for match in _TOKEN.finditer(text):
        token = _Token(match.lastgroup or "", match[0], line)
        line += token.text.count("\n")
        if token.kind == "unclosed":
            raise InputError.at(name, line, f"{token.text} is never closed; close it")
        if token.kind == "end":
            if clause:
                yield clause
            clause = []
        elif token.kind != "blank":
            if not clause and token.kind not in ("word", "quoted") and token.text not in (":-", "?", "\\", "("):
                raise InputError.at(name, line, f"no clause of geobase.pl starts with {excerpt(token.text)}; remove it")
            # Two clauses that ran together could be skipped together, and a fact lost without a word.
            follows_term = token.kind == "word" and clause and clause[-1].text == ")"
            if follows_term and (token.text in SIGNATURES or not _is_rule(clause)):
                raise InputError.at(name, clause[-1].line, "a clause has no full stop; add one")
            clause.append(token)
    if clause:
        raise InputError.at(name, clause[0].line, "the last clause has no full stop; is this a whole geobase.pl?")


def _is_rule(clause: list[_Token]) -> bool:
    return any(token.text == ":-" for token in clause)


def _declares_entity(clause: list[_Token]) -> bool:
    """Such as `country(countryid(usa)).`, which belongs to the Prolog evaluator that some copies include."""
    return [token.text for token in clause[1:4]] == ["(", f"{clause[0].text}id", "("]


def _fact(clause: list[_Token], name: str) -> Fact:
    predicate = clause[0].text
    tokens = iter([*clause[1:], _Token("end", ".", clause[-1].line)])

    def unexpected(token: _Token, expected: str) -> InputError:
        problem = f"expected {expected}, but found {excerpt(token.text)}; write {_signature(predicate)}"
        return InputError.at(name, token.line, problem)

    def expect(*symbols: str) -> str:
        token = next(tokens)
        if token.text not in symbols:
            raise unexpected(token, " or ".join(map(repr, symbols)))
        return token.text

    def value(token: _Token, role: str) -> str | float:
        if role in _NUMERIC:
            if token.kind != "number" or len(token.text) > 30 or not math.fabs(float(token.text)) < 1e30:
                raise unexpected(token, f"a number for the {role}")
            return int(token.text) if token.text.lstrip("+-").isdigit() else float(token.text)
        if token.kind == "quoted":
            return re.sub(rf"\\(.)|{token.text[0]}(.)", r"\1\2", token.text[1:-1])
        if token.kind == "number" or (token.kind == "word" and token.text[0].islower()):
            return token.text
        raise unexpected(token, "a name in apostrophes")

    def names() -> list[str | float]:
        expect("[")
        first = next(tokens)
        items = [] if first.text == "]" else [value(first, "name")]
        while items and expect(",", "]") == ",":
            items.append(value(next(tokens), "name"))
        return items

    arguments: list[Any] = []
    for role in SIGNATURES[predicate].split():
        expect("," if arguments else "(")
        arguments.append(names() if role.startswith("[") else value(next(tokens), role))
    expect(")")
    expect(".")
    return predicate, arguments


def _signature(predicate: str) -> str:
    return f"{predicate}({', '.join(SIGNATURES[predicate].split())})."
