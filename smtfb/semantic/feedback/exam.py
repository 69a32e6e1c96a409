"""Questions that were not learnt from. They pick the epoch, and the confidence is fitted to them again."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from smtfb._ext.derivations import Derivations
from smtfb._ext.parse_search import ParseSearch
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.decoding.results import length_refusal
from smtfb.errors import InputError
from smtfb.learning.tuning import ExampleSet
from smtfb.semantic.feedback.cases import Case
from smtfb.semantic.parser import Parser
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.confidence import calibrate, evidence, nonsense
from smtfb.semantic.parsing.parts import Parts, find_parses
from smtfb.semantic.parsing.settings import WIDTH
from smtfb.semantic.parsing.words import Words

MOST_QUESTIONS = 5000
CALIBRATION_PENALTY = 2.0
"""Towards the earlier coefficients, which a few questions should hardly move."""


class Item(NamedTuple):
    words: Words
    credit: Callable[[str], float]
    """The chance that these tokens are its right parse."""


class Exam:
    def __init__(self, parser: Parser, items: Sequence[Item]) -> None:
        self._items, self._reader, self._templates = items, parser.parts.reader, parser.settings.chart_templates

    @classmethod
    def of_dev_set(cls, parser: Parser, dev: ExampleSet) -> "Exam":
        items = [Item(parser.parts.reader.question(e.source), e.references.__contains__) for e in dev.examples]
        sizes = ((item, len(item.words.words)) for item in items)
        if not (
            usable := [item for item, size in sizes if size and not length_refusal(size, parser.options.max_length)]
        ):
            raise InputError(f"{dev.name} has no question to pick the epoch by; leave out --dev-source")
        return cls(parser, usable)

    @classmethod
    def of_log(cls, parser: Parser, cases: Sequence[Case]) -> "Exam":
        def credit(case: Case, tokens: str) -> float:
            return case.judged.credit(parser.language, parser.language.delinearize(tokens.split()))

        spread = cases[:: 1 + len(cases) // MOST_QUESTIONS]
        return cls(parser, [Item(case.words, partial(credit, case)) for case in spread])

    def score(self, parts: Parts, weights: Mapping[str, float]) -> float:
        """From 0 to 100."""
        credits = (item.credit(found.output(0)) for item, _, found in self._parsed(self._items, parts, weights, 1))
        return 100 * sum(credits) / max(1, len(self._items))

    def calibration(self, parts: Parts, weights: Mapping[str, float], seed: int) -> list[float]:
        """With nonsense mixed in, as when the parser was trained."""
        invented = nonsense([item.words for item in self._items], parts.analyser.lexicon, random.Random(seed))
        items = [*self._items, *(Item(self._reader.question(line), lambda _: 0) for line in invented)]
        signs, right = [], []
        for item, analysis, found in self._parsed(items, parts, weights, WIDTH):
            signs.append(evidence(analysis, found, found.output(0)))
            right.append(item.credit(found.output(0)))
        return calibrate(signs, right, parts.calibration, CALIBRATION_PENALTY)

    def _parsed(
        self, items: Sequence[Item], parts: Parts, weights: Mapping[str, float], k: int
    ) -> Iterator[tuple[Item, Analysis, Derivations]]:
        fragments, ranking = parts.analyser.fragments, Weights(weights)
        search = ParseSearch(parts.guide, fragments, parts.functions, self._templates)
        decoder = Decoder(parts.functions, fragments.vocabulary, [])
        for item in items:
            analysis = parts.analyser.analyse(item.words)
            if len(found := decoder.kbest(find_parses(search, analysis), ranking, k, distinct=False)):
                yield item, analysis, found
