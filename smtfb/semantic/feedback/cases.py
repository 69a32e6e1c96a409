"""A log's entries as the parser sees them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from smtfb.learning.counterfactual.logbook import Logbook
from smtfb.learning.logs.entries import Entry
from smtfb.progress import log, track
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.feedback.verdicts import Judged, judged_in
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.settings import MOST_NODES
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree
from smtfb.training.model import RefusedError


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


def usable_words(parser: AnyParser, question: str) -> Words | None:
    """None for a question that is empty or too long."""
    try:
        words = parser.read_question(question)
    except RefusedError:
        return None
    return words if words.words else None


def case_of(parser: AnyParser, entry: Entry, log_name: str) -> Case | None:
    """None if its question or its parse is empty or too long."""
    judged, words = judged_in(entry, parser.language, log_name), usable_words(parser, entry.source)
    if judged is None or words is None:
        return None
    logged = target_of(parser.language, judged.tree)
    return Case(judged, words, logged) if len(logged.tokens) <= MOST_NODES else None


def read_cases(parser: AnyParser, logbook: Logbook) -> dict[int, Case]:
    """By the number of the entry. Those that the parser cannot learn from are left out, and counted."""
    entries = enumerate(track(logbook, "reading", len(logbook)))
    cases = {number: case for number, entry in entries if (case := case_of(parser, entry, logbook.name))}
    if skipped := len(logbook) - len(cases):
        log.warning("%s: skipped %d entries with an empty or too long question or parse", logbook.name, skipped)
    return cases


def distinct_pairs(targets: Iterable[tuple[Words, Target]]) -> tuple[list[Words], list[Tree]]:
    """For each question, its last parse."""
    pairs = {words.text: (words, target.tree) for words, target in targets}.values()
    return [words for words, _ in pairs], [tree for _, tree in pairs]
