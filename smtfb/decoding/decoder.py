"""The decoder: input to chart, chart to forest, forest to derivations."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from smtfb._ext.chart import Chart
from smtfb._ext.chart_parser import ChartParser
from smtfb._ext.derivations import Derivations
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.forced import restrict
from smtfb._ext.forest import Forest
from smtfb._ext.grammar import Grammar
from smtfb._ext.kbest import kbest
from smtfb._ext.lattice import Lattice
from smtfb._ext.search import Search
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.limits import DEFAULT_POP_LIMIT
from smtfb.spares import Spares

UNLIMITED = 2**31


class Arc(NamedTuple):
    word: str
    distance: int
    """How many positions it crosses."""
    copy: str | None
    """What a pass-through rule makes of it; None for no such rule."""
    features: Mapping[str, float]


Positions: TypeAlias = Sequence[str | Sequence[Arc]]
"""An input: at each position a word, or the arcs that leave it."""


def glue_grammar(functions: FeatureFunctions, vocabulary: Vocabulary, goal: str = "S", label: str = "X") -> Grammar:
    """Joins phrases from left to right, from the start of the input only."""
    grammar = Grammar(functions, vocabulary, anchored=True)
    grammar.add_rules([(goal, [(label,)], [0], {}), (goal, [(goal,), (label,)], [0, 1], {"Glue": 1.0})])
    return grammar


class Decoder:
    """Threads may share one. Its grammars use `vocabulary`, which must not grow any more.

    A chart, or a search, that would outgrow the compiled core's limits raises OverflowError.
    """

    def __init__(
        self,
        functions: FeatureFunctions,
        vocabulary: Vocabulary,
        grammars: Sequence[Grammar],
        *,
        goal: str = "S",
        pass_through: str | None = "X",
        pop_limit: int = DEFAULT_POP_LIMIT,
    ) -> None:
        self.functions = functions
        self.vocabulary = vocabulary
        self.grammars = list(grammars)
        self.goal = goal
        self.pass_through = pass_through
        # Without a language model nothing is gained by a limit, and the search is exact.
        self.pop_limit = pop_limit if functions.language_models else UNLIMITED
        self._margin = beam_margin(pop_limit)
        self._parsers = Spares(ChartParser)
        self._searches = Spares(lambda: Search(functions))

    def lattice(self, positions: Positions) -> Lattice:
        """An input, with a vocabulary of its own for the words and the grammars that only it has."""
        return Lattice(Vocabulary(self.vocabulary), positions)

    def parse(self, lattice: Lattice, grammars: Sequence[Grammar] = ()) -> Chart:
        """All derivations of the input under the decoder's grammars and these."""
        grammars = [*grammars, *self.grammars]
        if self.pass_through is not None:
            grammars.append(Grammar(self.functions, lattice.vocabulary, max_span=1))
            grammars[-1].add_pass_through(lattice, self.pass_through)
        with self._parsers.borrow() as parser:
            return parser.parse(self.functions, lattice, grammars, self.goal)

    def restrict(self, chart: Chart, target: Positions) -> Chart:
        """The derivations that yield the target: forced decoding, with no pruning."""
        return restrict(chart, Lattice(Vocabulary(chart.vocabulary), target))

    def forest(self, chart: Chart, weights: Weights, width: float = math.inf, least_edges: int = 0) -> Forest:
        """The derivations that score within about `width` of the best, as far as the pop limit lets them in.

        The beam is widened until the forest has `least_edges`, or all that it can have.
        """
        with self._searches.borrow() as search:
            search.begin(chart, weights)
            beam = width + self._margin * search.uncertainty
            while (forest := search.run(beam, self.pop_limit, True)).edge_count < least_edges and search.narrowed:
                beam = _widened(beam)
        return forest

    def kbest(self, chart: Chart, weights: Weights, k: int = 1, *, distinct: bool = True) -> Derivations:
        """The `k` best derivations; with `distinct`, the best one of each of the `k` best outputs.

        The search is repeated with more effort until the list is full and lies well inside the beam.
        """
        with self._searches.borrow() as search:
            search.begin(chart, weights)
            margin = self._margin * search.uncertainty
            # Long lists nearly always need a wider beam, so they start with one.
            beam, pop_limit = margin * max(1, math.log(k, 100) ** 1.5), self.pop_limit
            tried = None
            while tried != (beam, pop_limit):
                tried = beam, pop_limit
                derivations = kbest(search.run(beam, pop_limit, k > 1), weights, k, distinct)
                scores = derivations.scores
                if len(scores) < k:
                    if search.narrowed:
                        beam = _widened(beam)
                    if search.capped and pop_limit < 4 * k:
                        pop_limit *= 2
                elif search.narrowed and k > 1 and (needed := scores[0] - scores[-1] + margin / 4) > beam:
                    beam = 1.1 * needed  # The last entry's rivals may lie outside the beam.
        return derivations

    def force(self, chart: Chart, target: Positions, weights: Weights) -> Derivations:
        """The best derivation of the target; none if the grammars cannot produce it."""
        restricted = self.restrict(chart, target)
        with self._searches.borrow() as search:
            search.begin(restricted, weights)
            return kbest(search.run(math.inf, UNLIMITED, False), weights, 1)


def _widened(beam: float) -> float:
    """A beam may start at 0, as it does without a language model."""
    return max(1.7 * beam, 1e-3)


def beam_margin(pop_limit: int) -> float:
    """How much the language models may be expected to overturn, in log10 for each unit of their weight."""
    return math.log(1 + pop_limit) + pop_limit / 1000
