"""A grammar that writes a question and its parse at once. Its rules are in templates.txt.

    = scope 46 area(keyval('name',{area})),nwr({thing})     a symbol, the rule's weight, and its part of the parse
    [in|within] {area}                                      a wording; brackets hold alternatives
    short: {area}                                           a wording for {scope.short}

A symbol is drawn once for a pair, so it means the same on both sides; `{place2}` is a second draw of `place`.
A wording without a label serves the forms of a noun: `one`, `many`, and `a` with its article. In it, `{kind.*}` passes
the form on. Symbols without rules come from a `Vocabulary`.
"""

import random
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Protocol

from smtfb.semantic.nlmaps.generation.phrases import plural

_SYMBOL = re.compile(r"\{([a-z]+)([0-9]?)(?:\.([a-z*]+))?\}")
_ALTERNATIVES = re.compile(r"\[([^\[\]]*)\]")
_LABEL = re.compile("([a-z]+): ")
_NOUN_FORMS = ("", "one", "many")


class NoWordingError(Exception):
    """What was drawn cannot be said in the form that is needed."""


class Rule(NamedTuple):
    weight: float
    parse: str
    wordings: Mapping[str, list[str]]


class Filler(NamedTuple):
    parse: str
    forms: Mapping[str, str]
    """`one` is the default. The form `key` is for the parse."""
    groups: tuple[str, ...] = ()


class Vocabulary(Protocol):
    def draw(self, symbol: str, form: str, drawn: Mapping[str, object]) -> Filler:
        """Something that has this form. `drawn` holds what the pair has so far."""


@cache
def built_in_rules() -> Mapping[str, list[Rule]]:
    rules: dict[str, list[Rule]] = defaultdict(list)
    wordings: dict[str, list[str]] = {}
    for line in files(__package__).joinpath("templates.txt").read_text("utf-8").splitlines():
        if line.startswith("= "):
            _, symbol, weight, *parse = line.split(" ", 3)
            wordings = {}
            rules[symbol].append(Rule(float(weight), "".join(parse), wordings))
        elif line and not line.startswith("#"):
            label = _LABEL.match(line)
            wordings.setdefault(label[1] if label else "", []).append(line[label.end() :] if label else line)
    return dict(rules)


class Derivation:
    """One pair. The question comes first, since the forms that it needs decide what is drawn."""

    def __init__(self, vocabulary: Vocabulary, rng: random.Random) -> None:
        self.vocabulary, self.rng = vocabulary, rng
        self.drawn: dict[str, Rule | Filler] = {}

    def wording(self, symbol: str, number: str = "", form: str = "") -> str:
        if form == "a":
            noun = self.wording(symbol, number, "one")
            return f"{'an' if re.match('(?i)(?!uni)[aeiou]', noun) else 'a'} {noun}"
        chosen = self._draw(symbol, number, form)
        if isinstance(chosen, Filler):
            if (text := chosen.forms.get(form or "one")) is None:
                raise NoWordingError
            return text
        text = self.rng.choice(chosen.wordings[_label(form)])
        while "[" in text:
            text = _ALTERNATIVES.sub(lambda match: self.rng.choice(match[1].split("|")), text)
        if "{" not in text:
            return plural(text) if form == "many" else text
        return _SYMBOL.sub(lambda m: self.wording(m[1], m[2], form if m[3] == "*" else m[3] or ""), text)

    def parse(self, symbol: str, number: str = "", form: str = "") -> str:
        chosen = self._draw(symbol, number, "")
        if isinstance(chosen, Filler):
            return chosen.forms[form] if form else chosen.parse
        return _SYMBOL.sub(lambda match: self.parse(match[1], match[2], match[3] or ""), chosen.parse)

    def _draw(self, symbol: str, number: str, form: str) -> Rule | Filler:
        if symbol + number not in self.drawn:
            chosen: Rule | Filler
            if symbol in built_in_rules():
                rules = [rule for rule in built_in_rules()[symbol] if _label(form) in rule.wordings]
                [chosen] = self.rng.choices(rules, [rule.weight for rule in rules])
            else:
                chosen = self.vocabulary.draw(symbol, form, self.drawn)
            self.drawn[symbol + number] = chosen
        return self.drawn[symbol + number]


def _label(form: str) -> str:
    return "" if form in _NOUN_FORMS else form
