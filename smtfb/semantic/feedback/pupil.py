"""A chart parser that is still being taught takes an exam: for its score, and to fit its confidence again."""

import random
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from smtfb._ext.derivations import Derivations
from smtfb._ext.parse_features import Template
from smtfb._ext.parse_search import ParseSearch
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.semantic.feedback.exam import Exam, Item
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.confidence import calibrate, nonsense, signs_of
from smtfb.semantic.parsing.parts import Parts, find_parses
from smtfb.semantic.parsing.settings import WIDTH

CALIBRATION_PENALTY = 2.0
"""Towards the earlier coefficients, which a few questions should hardly move."""


class Pupil(NamedTuple):
    parts: Parts
    weights: Mapping[str, float]
    templates: frozenset[Template]
    """Those of its charts."""

    def score(self, exam: Exam) -> float:
        return exam.score(found.output(0) if len(found) else "" for _, _, found in self._parsed(exam.items, 1))

    def calibration(self, exam: Exam, seed: int) -> list[float]:
        """With nonsense mixed in, as when the parser was trained."""
        invented = nonsense([item.words for item in exam.items], self.parts.analyser.lexicon, random.Random(seed))
        unanswerable = [Item(line, self.parts.reader.question(line), lambda _: 0) for line in invented]
        signs, right = [], []
        for item, analysis, found in self._parsed([*exam.items, *unanswerable], WIDTH):
            if len(found):
                signs.append(signs_of(analysis, found, found.output(0)))
                right.append(item.credit(found.output(0)))
        return calibrate(signs, right, self.parts.calibration, CALIBRATION_PENALTY)

    def _parsed(self, items: Iterable[Item], k: int) -> Iterator[tuple[Item, Analysis, Derivations]]:
        parts, weights = self.parts, Weights(self.weights)
        search = ParseSearch(parts.guide, parts.analyser.fragments, parts.functions, self.templates)
        decoder = Decoder(parts.functions, parts.analyser.fragments.vocabulary, [])
        for item in items:
            analysis = parts.analyser.analyse(item.words)
            yield item, analysis, decoder.kbest(find_parses(search, analysis), weights, k, distinct=False)
