"""A semantic parser: a model that translates questions into linearised trees, and only ever into valid ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from smtfb._ext.chart import Chart
from smtfb._ext.derivations import Derivations
from smtfb._ext.parse_features import Template
from smtfb._ext.parse_search import ParseSearch
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.parallel import Spares
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.parts import Parts, find_parses
from smtfb.semantic.parsing.settings import WIDTH, ParserSettings
from smtfb.training.model import Model, Prepared

KIND = "parser"
MAX_WIDTH = 10_000


@dataclass(frozen=True)
class Asked:
    analysis: Analysis
    wider: dict[int, Chart] = field(default_factory=dict)
    """The charts of k-best lists that are longer than the search's usual width, by their width."""


class Parser(Model[Asked]):
    """Takes raw and tokenised questions alike. Its outputs are parses; its tokens are their linearisation."""

    def _open(self) -> None:
        stored = self.manifest.settings
        settings = ParserSettings(**stored["parser"])
        parts = self.parts = Parts.load(self.folder, stored["question_language"], settings)
        self.language, fragments = parts.analyser.language, parts.analyser.fragments
        self.decoder = Decoder(parts.functions, fragments.vocabulary, [])
        self._width = min(self.options.pop_limit or WIDTH, MAX_WIDTH)
        self._searches = Spares(lambda: ParseSearch(parts.guide, fragments, parts.functions, settings.chart_templates))

    @property
    def dense_features(self) -> Sequence[str]:
        return [template.name for template in Template]

    def prepare(self, line: str, training_pair: int | None = None) -> Prepared[Asked]:
        """`training_pair` has no effect: what a pair has taught the guide cannot be taken out again."""
        words = self.parts.reader.question(line)
        self._check_length(len(words.words))
        analysis = self.parts.analyser.analyse(words)
        return Prepared(Asked(analysis), self._chart(analysis, self._width), analysis.words, analysis.unknown_words)

    def derive(self, prepared: Prepared[Asked], weights: Weights, k: int, *, distinct: bool = True) -> Derivations:
        chart, width = prepared.chart, min(k, MAX_WIDTH)
        if width > self._width:
            if width not in prepared.source.wider:
                prepared.source.wider[width] = self._chart(prepared.source.analysis, width)
            chart = prepared.source.wider[width]
        return self.decoder.kbest(chart, weights, k, distinct=distinct)

    def write(self, prepared: Prepared[Asked], derivations: Derivations, index: int) -> str:
        tree = self.language.delinearize(derivations.output(index).split(" "))
        assert tree is not None, "the search builds only valid parses"
        return self.language.write(tree)

    def read_output(self, text: str) -> str:
        return " ".join(self.language.linearize(self.language.read(text)))

    def _chart(self, analysis: Analysis, width: int) -> Chart:
        search = self._searches.take()
        chart = find_parses(search, analysis, width)
        self._searches.give_back(search)
        return chart
