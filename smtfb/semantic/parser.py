"""A semantic parser: a model that translates questions into linearised trees, and only ever into valid ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from smtfb._ext.chart import Chart
from smtfb._ext.derivations import Derivations
from smtfb._ext.parse_features import Template
from smtfb._ext.parse_search import ForcedSearch, ParseSearch
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.decoding.results import Hypothesis
from smtfb.semantic.any_parser import MAX_WIDTH, AnyParser
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.confidence import confidence, signs_of
from smtfb.semantic.parsing.parts import Parts, find_parses
from smtfb.semantic.parsing.settings import WIDTH, ParserSettings
from smtfb.spares import Spares
from smtfb.training.chart_model import ChartModel, Prepared
from smtfb.training.model import RefusedError

KIND = "parser"


@dataclass(slots=True)
class Parse(Hypothesis):
    _confidence: Callable[[], float] = field(repr=False, compare=False)

    @property
    def confidence(self) -> float:
        """The probability that it is right."""
        return self._confidence()

    def as_object(self) -> dict[str, object]:
        return {**Hypothesis.as_object(self), "confidence": self.confidence}


class Parser(ChartModel[Analysis], AnyParser):
    """The chart parser. Its hypotheses are `Parse`s."""

    def _open(self) -> None:
        settings = self.settings = ParserSettings(**self.manifest.settings["parser"])
        parts = self.parts = Parts.load(self.folder, self._reader, settings)
        self.language, fragments = parts.language, parts.analyser.fragments
        self.decoder = Decoder(parts.functions, fragments.vocabulary, [])
        self._width = min(self.options.pop_limit or WIDTH, MAX_WIDTH)
        arguments = parts.guide, fragments, parts.functions, settings.chart_templates
        self._searches = Spares(lambda: ParseSearch(*arguments))
        self._unnamed_searches = Spares(lambda: ParseSearch(*arguments, named=False))
        self._forced_searches = Spares(lambda: ForcedSearch(*arguments))

    @property
    def dense_features(self) -> Sequence[str]:
        return [template.name for template in Template]

    def prepare(self, line: str, training_pair: int | None = None) -> Prepared[Analysis]:
        """`training_pair` has no effect: what a pair has taught the guide cannot be taken out again."""
        analysis = self.parts.analyser.analyse(self.read_question(line))
        return Prepared(analysis, self._chart(analysis, self._width), analysis.words, analysis.unknown_words)

    def parse_text(self, question: str) -> str:
        """Nobody will read the features, so the chart does without their names."""
        try:
            analysis = self.parts.analyser.analyse(self.read_question(question))
            with self._unnamed_searches.borrow() as search:
                best = self.decoder.kbest(find_parses(search, analysis, self._width), self.weights)
        except (RefusedError, OverflowError):
            return ""
        return self.write_output(best.output(0)) if len(best) else ""

    def derive(self, prepared: Prepared[Analysis], weights: Weights, k: int, *, distinct: bool = True) -> Derivations:
        return self.decoder.kbest(self._chart_for(prepared, k), weights, k, distinct=distinct)

    def force(self, prepared: Prepared[Analysis], output: str, weights: Weights) -> Derivations:
        """Reaches any parse that the rules can make, also one that the search would not have found."""
        tokens, analysis = output.split(), prepared.source
        tree = self.language.delinearize(tokens)
        with self._forced_searches.borrow() as search:
            search.aim(analysis.question, tokens, tree.depths() if tree else [])
            chart = search.chart(analysis.question, WIDTH, math.inf, 2 * len(tokens) if analysis.words else 0)
        return self.decoder.force(chart, tokens, weights)

    def write(self, prepared: Prepared[Analysis], derivations: Derivations, index: int) -> str:
        return self.write_output(derivations.output(index))

    def _hypotheses(self, prepared: Prepared[Analysis], k: int, distinct: bool) -> list[Hypothesis]:
        chart = self._chart_for(prepared, k)
        derivations = self.decoder.kbest(chart, self.weights, k, distinct=distinct)
        if k > 1 and len(derivations) < k:
            chart = self._chart(prepared.source, min(max(2 * k, self._width), MAX_WIDTH), math.inf)
            derivations = self.decoder.kbest(chart, self.weights, k, distinct=distinct)
        rivals = cache(lambda: self.decoder.kbest(chart, self.weights, MAX_WIDTH, distinct=False))

        def confidence_of(index: int) -> float:
            signs = signs_of(prepared.source, rivals(), derivations.output(index))
            return confidence(self.parts.calibration, signs)

        return [
            Parse(self.write(prepared, derivations, index), score, derivations, index, partial(confidence_of, index))
            for index, score in enumerate(derivations.scores)
        ]

    def _chart_for(self, prepared: Prepared[Analysis], k: int) -> Chart:
        """A list longer than the usual width takes a new search. Its chart is too large to keep."""
        return prepared.chart if k <= self._width else self._chart(prepared.source, min(k, MAX_WIDTH))

    def _chart(self, analysis: Analysis, width: int, margin: float | None = None) -> Chart:
        with self._searches.borrow() as search:
            return find_parses(search, analysis, width, margin)
