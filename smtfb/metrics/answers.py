"""When two answers are the same, and the precision, recall and F1 of many."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Term: TypeAlias = tuple[str | float, ...]
"""The tokens of a list's member: `cityid('new york',ny)` is `("'cityid", "(", "'new york", ",", "'ny", ")")`, with
a leading quote on every atom, so that none is mistaken for punctuation."""
Answer: TypeAlias = frozenset[Term] | str

_TOKEN = re.compile(r"'(?:[^'\\]|\\.|'')*+'|[^\s'(),\[\]]+|\S")
_NUMBER = re.compile(r"[-+]?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]{1,2})?")
_ESCAPE = re.compile(r"\\(.)|'(')")
# An atomic group, because Python before 3.11.5 can match a possessive one wrongly.
_NOTHING_ON_A_MAP = re.compile(r"(?>(?:(?:0|no|and)(?: +|$))+)")
# Evaluators differ in the last digits that they print of a quotient.
FRACTION_DIGITS = 12


@lru_cache(1024)  # Tuning compares many answers with the same gold one.
def parse_answer(text: str) -> Answer | None:
    """A set for GeoQuery's `[...]`, the text itself for any other answer, and None for an empty line: a failure."""
    text = text.strip()
    term = text.removesuffix(".")  # Prolog ends a term with a period.
    members = _members(term[1:-1]) if term.startswith("[") and term.endswith("]") else None
    return (text or None) if members is None else members


def same_answer(a: str, b: str) -> bool:
    """A failure is the same as nothing, not even another failure."""
    answer = parse_answer(a)
    return answer is not None and answer == parse_answer(b)


def is_empty_answer(text: str) -> bool:
    """Whether a query ran and found nothing. A map says so with `0` or `no` in each part of its answer."""
    return parse_answer(text) == frozenset() or _NOTHING_ON_A_MAP.fullmatch(text.strip()) is not None


class AnswerScores(NamedTuple):
    """Each in [0, 1]. Precision is correct / answered, and recall is correct / all."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def from_statistics(cls, summed: Iterable[float]) -> "AnswerScores":
        correct, answered, asked = map(float, summed)
        if not correct:
            return cls(0.0, 0.0, 0.0)
        return cls(correct / answered, correct / asked, 2 * correct / (answered + asked))


def answer_statistics(answers: Sequence[str], gold: Iterable[Sequence[str]]) -> NDArray[np.float64]:
    """A row for each question, given its accepted answers: correct, answered, asked.

    Gold answers without lists are a map's, where an empty line also says that nothing was found. There it can be right.
    """
    gold = list(gold)
    has_lists = any(isinstance(parse_answer(right), frozenset) for accepted in gold for right in accepted)
    rows = []
    for answer, accepted in zip(answers, gold, strict=True):
        if answer.strip():
            rows.append((any(same_answer(answer, right) for right in accepted), True, True))
        else:
            correct = not has_lists and not all(map(str.strip, accepted))
            rows.append((correct, correct, True))
    return np.array(rows, np.float64).reshape(-1, 3)


def answer_scores(answers: Sequence[str], gold: Sequence[str]) -> AnswerScores:
    return AnswerScores.from_statistics(answer_statistics(answers, [(right,) for right in gold]).sum(axis=0))


def _members(text: str) -> frozenset[Term] | None:
    """The terms between a list's brackets, or None if quotes or brackets do not match."""
    terms: list[list[str | float]] = [[]]
    depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        depth += (token in "([") - (token in ")]")
        if depth < 0 or token == "'":
            return None
        if token == "," and depth == 0:
            terms.append([])
        else:
            terms[-1].append(_value(token))
    return None if depth else frozenset(tuple(term) for term in terms if term)


def _value(token: str) -> str | float:
    if token in ("(", ")", "[", "]", ","):
        return token
    if len(token) < 100 and _NUMBER.fullmatch(token):
        if token.lstrip("+-").isdigit():
            return int(token)
        number = float(token)
        return number if number.is_integer() else float(f"{number:.{FRACTION_DIGITS}g}")
    return "'" + (_ESCAPE.sub(r"\1\2", token[1:-1]) if token[0] == "'" else token)
