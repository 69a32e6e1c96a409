"""A log's entries as the parser sees them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from smtfb.decoding.results import length_refusal
from smtfb.learning.counterfactual.logbook import Logbook
from smtfb.progress import log, track
from smtfb.semantic.feedback.verdicts import Judged, judged_in
from smtfb.semantic.language import Language
from smtfb.semantic.parser import Parser
from smtfb.semantic.parsing.settings import MOST_NODES
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree


class Target(NamedTuple):
    """A parse in the form that forced search takes, and how far it is believed to be right."""

    tree: Tree
    tokens: Sequence[str]
    depths: Sequence[int]
    weight: float = 1.0


class Case(NamedTuple):
    judged: Judged
    words: Words
    logged: Target


def target_of(language: Language, tree: Tree, weight: float = 1.0) -> Target:
    return Target(tree, language.linearize(tree), tree.depths(), weight)


def read_cases(parser: Parser, logbook: Logbook) -> dict[int, Case]:
    """By the number of the entry. Those that the parser cannot learn from are left out, and counted."""
    cases, language = {}, parser.language
    for number, entry in enumerate(track(logbook, "reading", len(logbook))):
        judged, words = judged_in(entry, language, logbook.name), parser.parts.reader.question(entry.source)
        if judged and words.words and not length_refusal(len(words.words), parser.options.max_length):
            logged = target_of(language, judged.tree)
            if len(logged.tokens) <= MOST_NODES:
                cases[number] = Case(judged, words, logged)
    if skipped := len(logbook) - len(cases):
        log.warning("%s: skipped %d entries with an empty or too long question or parse", logbook.name, skipped)
    return cases


def distinct_pairs(targets: Iterable[tuple[Words, Target]]) -> tuple[list[Words], list[Tree]]:
    """For each question, its last parse."""
    pairs = {words.text: (words, target.tree) for words, target in targets}.values()
    return [words for words, _ in pairs], [tree for _, tree in pairs]
