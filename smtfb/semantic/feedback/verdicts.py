"""What a log's entry says of a parse: a verdict on each statement, or on each token, or on the whole."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from smtfb.errors import InputError, excerpt
from smtfb.learning.counterfactual.estimators import FULLY_CORRECT
from smtfb.learning.logs.entries import Entry
from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.statements import statements_of
from smtfb.semantic.trees import ParseError, Tree

AGREEMENT = 0.5
"""The credit for a new parse that agrees with the verdicts on a wrong one. About half of these are right."""


class Claim(NamedTuple):
    kind: str
    claim: str
    """Equal wherever a parse says the same."""
    tokens: Sequence[int]


Scheme: TypeAlias = Callable[[Language, Tree], Sequence[Claim]]
"""Cuts a parse into what is judged."""


def by_statement(language: Language, tree: Tree) -> list[Claim]:
    return [Claim(each.kind, each.claim, each.tokens) for each in statements_of(language, tree)]


def by_token(language: Language, tree: Tree) -> list[Claim]:
    return [Claim(token, f"{place} {token}", (place,)) for place, token in enumerate(language.linearize(tree))]


def as_whole(language: Language, tree: Tree) -> list[Claim]:
    return [Claim("", language.write(tree), range(len(tree.depths())))]


class Judged(NamedTuple):
    question: str
    tree: Tree
    reward: float
    scheme: Scheme
    verdicts: Mapping[str, bool]
    """By claim. One that was not judged is left out."""

    @property
    def confirmed(self) -> bool:
        return self.reward >= FULLY_CORRECT and all(self.verdicts.values())

    def agrees(self, language: Language, tree: Tree) -> bool:
        """Whether a parse makes every claim that was judged right, and none that was judged wrong."""
        claims = {each.claim for each in self.scheme(language, tree)}
        return all((claim in claims) == right for claim, right in self.verdicts.items())

    def credit(self, language: Language, tree: Tree | None) -> float:
        """The chance, by these verdicts, that a parse of the same question is right."""
        if tree == self.tree:
            return self.reward
        if tree is None or not self.agrees(language, tree):
            return 0
        return 1 if self.confirmed else AGREEMENT


def judged_in(entry: Entry, language: Language, log: str) -> Judged | None:
    """The finest verdicts that the entry has. None if the parser had no parse."""
    if not entry.output.strip():
        return None
    try:
        tree = language.read(entry.output)
        return Judged(entry.source, tree, entry.reward or 0.0, *_verdicts(entry, language, tree))
    except ParseError as error:
        problem = f"the output is no parse of {language.name} ({error}); give the log of this parser"
        raise InputError.at(log, entry.line, problem) from None
    except ValueError as error:
        raise InputError.at(log, entry.line, str(error)) from None


def _verdicts(entry: Entry, language: Language, tree: Tree) -> tuple[Scheme, dict[str, bool]]:
    if (rewards := entry.token_rewards) is not None and len(rewards) != (size := len(tree.depths())):
        raise ValueError(f"there are {len(rewards)} token_rewards, but the parse has {size} tokens; give one for each")
    if listed := entry.fields.get("statements"):
        scheme, verdicts = by_statement, _read_statements(listed, {each.claim for each in by_statement(language, tree)})
    elif rewards:
        scheme = by_token
        verdicts = {each.claim: reward >= 0.5 for each, reward in zip(by_token(language, tree), rewards, strict=True)}
    else:
        return as_whole, {language.write(tree): (entry.reward or 0) >= 0.5}
    if entry.reward == 0 and all(verdicts.values()):  # Something is missing, which no single verdict can say.
        return as_whole, {language.write(tree): False}
    return scheme, verdicts


def _read_statements(listed: Any, claims: set[str]) -> dict[str, bool]:
    form = 'statements are a list such as [{"claim": "around", "right": true}]; correct them, or leave them out'
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise ValueError(form)
    for item in listed:
        if not isinstance(item.get("claim"), str) or not isinstance(item.get("right"), bool):
            raise ValueError(form)
        if item["claim"] not in claims:
            raise ValueError(f"the parse makes no statement {excerpt(item['claim'])}; correct it, or leave it out")
    return {item["claim"]: item["right"] for item in listed}
