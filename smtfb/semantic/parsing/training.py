"""Learns a parser from pairs of questions and trees.

There are three stages: the tagger and the lexicon, the guide, and the weights. Each is far too sure of the pairs that
it was trained on, so the next stage learns from what it makes of pairs that it has not seen.
"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from smtfb._ext.guide import Guide, Trainer
from smtfb._ext.parse_search import ParseSearch
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.parallel import ordered_map
from smtfb.progress import track
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.analysis import Analyser, Analysis, Span
from smtfb.semantic.parsing.automaton import Automaton
from smtfb.semantic.parsing.copies import find_copies
from smtfb.semantic.parsing.fragments import Fragment, Step, cut, fragments_of_grammar
from smtfb.semantic.parsing.lexicon import Bag, learn_lexicon
from smtfb.semantic.parsing.names import Entry, Gazetteer, Listed, Usage, names_among
from smtfb.semantic.parsing.parts import Parts, compile_rules, find_parses
from smtfb.semantic.parsing.ranking import UNTRAINED, Contest, Contests, contest
from smtfb.semantic.parsing.settings import WIDTH, ParserSettings
from smtfb.semantic.parsing.tagger import Tagged, name_cues, train_tagger
from smtfb.semantic.parsing.words import Reader, Words
from smtfb.semantic.trees import Tree

Item = TypeVar("Item")


class Pair(NamedTuple):
    words: Words
    tokens: str
    steps: Sequence[Step]
    known: dict[Span, Entry]
    """The names that the other pairs know."""
    tagged: Tagged
    bag: Bag


class Lesson(NamedTuple):
    """A pair as a tagger and a lexicon see it that were learnt without it."""

    analysis: Analysis
    fragments: list[int]
    mentions: list[int]


class Training:
    def __init__(
        self,
        language: Language,
        reader: Reader,
        questions: Sequence[Words],
        trees: Sequence[Tree],
        listed: Sequence[Listed],
        settings: ParserSettings,
        seed: int,
    ) -> None:
        self.language, self.reader, self.settings, self.seed = language, reader, settings, seed
        copies = find_copies(language, reader, questions, trees, listed)
        cuts = [cut(language, tree, found) for tree, found in zip(trees, copies, strict=True)]
        fragments = {step.fragment for steps in cuts for step in steps}.union(fragments_of_grammar(language))
        self.automaton = Automaton(language, sorted(fragments))
        self.fragments, self.functions = compile_rules(self.automaton)
        self.spellings = [self._spelling(fragment) for fragment in self.automaton.fragments]
        usage = Usage()
        for words, steps in zip(questions, cuts, strict=True):
            usage.add(words, steps)
        self.gazetteer = Gazetteer(usage, listed, reader)
        self.cased = any(words.cased for words in questions)
        names = [sense.text for senses in usage.senses.values() for sense in senses]
        self.lowercase_names = bool(names) and all(name == name.lower() for name in names)
        self.pairs = list(map(self._pair, questions, trees, cuts))
        random.Random(seed).shuffle(self.pairs)

    def run(self, jobs: int | None) -> tuple[Parts, dict[str, float]]:
        folds = self.settings.folds
        # The fold after the last holds nothing out, and gives the parts that are kept.
        analysers = list(track(ordered_map(self._analyser, range(folds + 1), jobs), "Tagging, aligning", folds + 1))
        lessons = [self._lesson(analysers[number % folds], pair) for number, pair in enumerate(self.pairs)]

        def trained(fold: int) -> tuple[Guide | None, list[Contest]]:
            guide = self._guide(self._without(fold, lessons))
            return (guide, []) if fold == folds else (None, list(self._contests(guide, analysers[fold], fold)))

        wanted = range(0 if self.settings.rank else folds, folds + 1)
        guides = []

        def contests() -> Iterator[Contest]:
            for guide, found in track(ordered_map(trained, wanted, jobs), "Training", len(wanted)):
                guides.append(guide)
                yield from found

        weights = Contests(contests()).fit(self.settings.penalty)
        assert guides[-1] is not None
        return Parts(self.reader, self.automaton, analysers[-1], self.functions, guides[-1]), weights

    def _without(self, fold: int, items: Sequence[Item]) -> list[Item]:
        return [item for number, item in enumerate(items) if number % self.settings.folds != fold]

    def _spelling(self, fragment: Fragment) -> dict[str, float]:
        """The stems in a fragment's last fixed leaf, or else in its label, and less so those of the leaves before."""
        texts = [leaf.token.rpartition("@")[0] for leaf in fragment.leaves if not leaf.copies]
        shares: dict[str, float] = {}
        for place, text in enumerate(texts or [fragment.label] * (not fragment.closes), 1):
            words = self.reader.phrase(self.language.unspell(text)).words
            stems = [word.stem for word in words if word.spelling.isalpha()]
            for stem in stems:
                shares[stem] = max(shares.get(stem, 0), (1 if place >= len(texts) else 0.4) / len(stems))
        return shares

    def _pair(self, words: Words, tree: Tree, all_steps: Sequence[Step]) -> Pair:
        steps = self.automaton.needed(all_steps) or []
        own, usage = Usage().add(words, steps), self.gazetteer.usage
        known, names = self.gazetteer.find(words, own), list(names_among(steps))
        caseless = name_cues(words, False, known, usage, own)
        tagged = Tagged(name_cues(words, True, known, usage, own) if words.cased else caseless, caseless, names)
        named = {position for span in names for position in range(*span)}
        bag = Bag(
            [word.stem for position, word in enumerate(words.words) if position not in named],
            [self.automaton.numbers[step.fragment] for step in steps if not step.fragment.closes],
        )
        return Pair(words, " ".join(self.language.linearize(tree)), steps, known, tagged, bag)

    def _analyser(self, fold: int) -> Analyser:
        pairs = self._without(fold, self.pairs)
        tagger = train_tagger([pair.tagged for pair in pairs], self.seed)
        lexicon = learn_lexicon([pair.bag for pair in pairs], self.spellings)
        return Analyser(
            self.language, self.fragments, self.gazetteer, tagger, lexicon, self.cased, self.lowercase_names
        )

    def _lesson(self, analyser: Analyser, pair: Pair) -> Lesson:
        analysis = analyser.analyse_with(pair.words, pair.known, pair.tagged.cased, pair.steps)
        fragments = [self.automaton.numbers[step.fragment] for step in pair.steps]
        return Lesson(analysis, fragments, [analyser.mention_of(analysis, step.copy) for step in pair.steps])

    def _guide(self, lessons: list[Lesson]) -> Guide:
        settings, rng = self.settings, random.Random(self.seed)
        guide = Guide(settings.guide_templates)
        rates = settings.rate, settings.option_rate, settings.dropout, settings.damping
        trainer = Trainer(guide, self.fragments, *rates, rng.getrandbits(64))
        for _ in range(settings.epochs):
            rng.shuffle(lessons)
            for analysis, fragments, mentions in lessons:
                trainer.learn(analysis.question, fragments, mentions)
        return guide

    def _contests(self, guide: Guide, analyser: Analyser, fold: int) -> Iterator[Contest]:
        search = ParseSearch(guide, self.fragments, self.functions, self.settings.chart_templates)
        decoder, weights = Decoder(self.functions, self.fragments.vocabulary, []), Weights(UNTRAINED)
        for pair in self.pairs[fold :: self.settings.folds]:
            chart = find_parses(search, analyser.analyse_with(pair.words, pair.known, pair.tagged.cased))
            if found := contest(decoder.kbest(chart, weights, WIDTH, distinct=False), pair.tokens):
                yield found
