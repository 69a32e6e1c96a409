"""Questions that were not learnt from, which pick the epoch for a parser of any kind."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from smtfb.errors import InputError
from smtfb.learning.counterfactual.lesson import Lesson
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.feedback.cases import Case, case_of, usable_words
from smtfb.semantic.parsing.words import Words

MOST_ENTRIES = 5000


class Item(NamedTuple):
    question: str
    words: Words
    credit: Callable[[str], float]
    """The chance that these tokens are its right parse."""


class Exam(NamedTuple):
    name: str
    items: Sequence[Item]

    def score(self, outputs: Iterable[str]) -> float:
        """From 0 to 100. There is an output for each item: its tokens, or none."""
        return 100 * fmean(item.credit(output) for item, output in zip(self.items, outputs, strict=True))


def exam_for(parser: AnyParser, lesson: Lesson) -> Exam:
    """The dev set if there is one; else the held-out entries; else, for a short log, those that are learnt from."""
    if lesson.dev:
        read = ((example, usable_words(parser, example.source)) for example in lesson.dev.examples)
        if items := [Item(e.source, words, e.references.__contains__) for e, words in read if words]:
            return Exam("dev exact match", items)
        raise InputError(f"{lesson.dev.name} has no question to pick the epoch by; leave out --dev-source")
    for name, entries in (("held-out agreement", lesson.held_out), ("agreement", lesson.training)):
        if items := _logged_items(parser, lesson.logbook, entries):
            return Exam(name, items)
    raise InputError(f"{lesson.logbook.name} has nothing to learn from: each question or parse is empty or too long")


def _logged_items(parser: AnyParser, logbook: Logbook, entries: Numbers) -> list[Item]:
    def credit(case: Case, tokens: str) -> float:
        return case.judged.credit(parser.language, parser.language.delinearize(tokens.split()))

    spread = entries[:: 1 + len(entries) // MOST_ENTRIES].tolist()
    cases = (case_of(parser, logbook[number], logbook.name) for number in spread)
    return [Item(case.judged.question, case.words, partial(credit, case)) for case in cases if case]
