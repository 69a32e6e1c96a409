"""Learns a parser from pairs of questions and trees.

There are four stages: the tagger and the lexicon, the guide, the weights, and the confidence. Each is far too sure of
the pairs that it was trained on, so the next stage learns from what it makes of pairs that it has not seen.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from smtfb._ext.derivations import Derivations
from smtfb._ext.guide import Guide, Trainer
from smtfb._ext.parse_search import ParseSearch
from smtfb._ext.question import Question
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.parallel import ordered_map
from smtfb.progress import track
from smtfb.semantic.parsing.analysis import Analyser, Analysis
from smtfb.semantic.parsing.confidence import PRIOR, calibrate, nonsense, signs_of
from smtfb.semantic.parsing.lexicon import learn_lexicon
from smtfb.semantic.parsing.pairs import Pair, Pairs
from smtfb.semantic.parsing.parts import Parts, compile_rules, find_parses
from smtfb.semantic.parsing.ranking import UNTRAINED, Contest, Contests, contest
from smtfb.semantic.parsing.settings import TRAINING_WIDTH, ParserSettings
from smtfb.semantic.parsing.tagger import train_tagger
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.storage.outputs import replacing

Item = TypeVar("Item")

CALIBRATION_FOLDS = 2
CALIBRATION_PAIRS = 600
"""At most, of each of these folds."""


class Lesson(NamedTuple):
    """A derivation, as a tagger and a lexicon see it that were learnt without its pair."""

    question: Question
    fragments: list[int]
    mentions: list[int]


class Training:
    def __init__(self, data: Pairs, settings: ParserSettings, seed: int, jobs: int | None, checkpoints: Path) -> None:
        self.checkpoints = checkpoints
        self.data, self.settings, self.seed, self.jobs = data, settings, seed, jobs
        self.pairs, self.folds = data.shuffled(seed), settings.folds
        self.fragments, self.functions = compile_rules(data.automaton)
        self.decoder = Decoder(self.functions, self.fragments.vocabulary, [])
        # The fold after the last holds nothing out, and gives the parts that are kept.
        self.analysers: list[Analyser] = []
        self.guides: dict[int, Guide] = {}

    def run(self) -> tuple[Parts, dict[str, float]]:
        """The parts and the weights."""
        folds = range(self.folds + 1)
        self.analysers = list(track(ordered_map(self._analyser, folds, self.jobs), "Tagging and aligning", len(folds)))
        lessons = [list(self._lessons(self.analysers[i % self.folds], pair)) for i, pair in enumerate(self.pairs)]
        folds = folds if self.settings.rank else folds[-1:]
        guides = ordered_map(lambda fold: self._kept_guide(fold, lessons), folds, self.jobs)
        self.guides = dict(zip(folds, track(guides, "Training the guide", len(folds)), strict=True))
        lessons.clear()
        weights, calibration = self._rank() if self.settings.rank else (UNTRAINED, list(PRIOR))
        data, guide = self.data, self.guides[self.folds]
        return Parts(data.reader, data.automaton, self.analysers[-1], self.functions, guide, calibration), weights

    def _without(self, fold: int, items: Sequence[Item]) -> list[Item]:
        return [item for number, item in enumerate(items) if number % self.folds != fold]

    def _analyser(self, fold: int) -> Analyser:
        data, pairs = self.data, self._without(fold, self.pairs)
        tagger = train_tagger([pair.tagged for pair in pairs], self.seed)
        lexicon = learn_lexicon([pair.bag for pair in pairs], data.spellings)
        return Analyser(self.fragments, data.gazetteer, data.copier, tagger, lexicon, data.cased)

    def _lessons(self, analyser: Analyser, pair: Pair) -> Iterator[Lesson]:
        for steps in pair.derivations:
            copies = [step.copy for step in steps if step.copy]
            analysis = analyser.analyse_with(pair.words, pair.known, pair.tagged.cased, copies)
            fragments = [self.data.automaton.numbers[step.fragment] for step in steps]
            mentions = [analyser.copier.find(analysis.mentions, step.copy) for step in steps]
            yield Lesson(analysis.question, fragments, mentions)

    def _kept_guide(self, fold: int, lessons: Sequence[Sequence[Lesson]]) -> Guide:
        """The guides take most of the time, so each is a checkpoint."""
        folder = self.checkpoints / f"guide{fold}"
        if not folder.exists():
            with replacing(folder) as draft:
                save_arrays(draft, {"weights": self._guide(self._without(fold, lessons)).to_array(0)})
        return Guide.from_array(self.settings.guide_templates, load_arrays(folder)["weights"], self.fragments)

    def _guide(self, by_pair: Iterable[Sequence[Lesson]]) -> Guide:
        settings, rng = self.settings, random.Random(self.seed)
        guide, lessons = Guide(settings.guide_templates), [lesson for listed in by_pair for lesson in listed]
        rates = settings.rate, settings.option_rate, settings.dropout, settings.damping
        trainer = Trainer(guide, self.fragments, *rates, rng.getrandbits(64))
        for _ in range(settings.epochs):
            rng.shuffle(lessons)
            for lesson in lessons:
                trainer.learn(*lesson)
        return guide

    def _rank(self) -> tuple[dict[str, float], list[float]]:
        """The weights, and the coefficients of the confidence, which needs weights that have not seen its folds."""
        contests, seen = Contests(), self.folds - CALIBRATION_FOLDS
        partial: Mapping[str, float] = UNTRAINED
        for fold, found in enumerate(track(ordered_map(self._contests, range(self.folds), self.jobs), "Ranking")):
            if fold == seen:
                partial = contests.fit(self.settings.penalty)
            contests.add(found)
        judged = [item for fold in range(seen, self.folds) for item in self._judged(fold, Weights(partial))]
        return contests.fit(self.settings.penalty), calibrate([signs for signs, _ in judged], [ok for _, ok in judged])

    def _contests(self, fold: int) -> list[Contest]:
        found = self._parsed(fold, self._held_out(fold, self.pairs[fold :: self.folds]), Weights(UNTRAINED))
        return [made for _, derivations, gold in found if (made := contest(derivations, gold))]

    def _judged(self, fold: int, weights: Weights) -> Iterator[tuple[list[float], bool]]:
        pairs, analyser = self.pairs[fold :: self.folds][:CALIBRATION_PAIRS], self.analysers[fold]
        invented = nonsense([pair.words for pair in pairs], analyser.lexicon, random.Random(self.seed + fold))
        unanswerable = [(analyser.analyse(self.data.reader.question(line)), "") for line in invented]
        for analysis, derivations, gold in self._parsed(fold, [*self._held_out(fold, pairs), *unanswerable], weights):
            if len(derivations):
                yield signs_of(analysis, derivations, derivations.output(0)), derivations.output(0) == gold

    def _held_out(self, fold: int, pairs: Iterable[Pair]) -> Iterator[tuple[Analysis, str]]:
        return ((self.analysers[fold].analyse_with(p.words, p.known, p.tagged.cased), p.tokens) for p in pairs)

    def _parsed(
        self, fold: int, questions: Iterable[tuple[Analysis, str]], weights: Weights
    ) -> Iterator[tuple[Analysis, Derivations, str]]:
        search = ParseSearch(self.guides[fold], self.fragments, self.functions, self.settings.chart_templates)
        for analysis, gold in questions:
            chart = find_parses(search, analysis, TRAINING_WIDTH)
            yield analysis, self.decoder.kbest(chart, weights, TRAINING_WIDTH, distinct=False), gold
