"""Training pairs, cut into steps, and all that follows from them by counting."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from smtfb.semantic.language import Language
from smtfb.semantic.parsing.aliases import find_names
from smtfb.semantic.parsing.automaton import Automaton
from smtfb.semantic.parsing.fragments import Copy, Fragment, Kind, Step, cut, fragments_of_grammar
from smtfb.semantic.parsing.hints import warn_of_long_names, warn_of_unmarked_names
from smtfb.semantic.parsing.lexicon import Bag
from smtfb.semantic.parsing.mentions import Copier
from smtfb.semantic.parsing.names import Entry, Gazetteer, Listed, Usage, names_among
from smtfb.semantic.parsing.rewrites import find_rewrites
from smtfb.semantic.parsing.tagger import Tagged, tagged
from smtfb.semantic.parsing.words import Reader, Span, Words
from smtfb.semantic.trees import Tree


class Pair(NamedTuple):
    words: Words
    tokens: str
    derivations: Sequence[Sequence[Step]]
    """A parse with a rare string that the question spells has two: by a rule of its own, and by copying."""
    known: dict[Span, Entry]
    """The names that the other pairs know."""
    tagged: Tagged
    bag: Bag


class Bags:
    """What the lexicon is learnt from. Fragments that close a node or have no rival stand for no word."""

    def __init__(self, language: Language, reader: Reader, automaton: Automaton) -> None:
        self.language, self.reader = language, reader
        numbers = self._numbers = automaton.numbers
        self._wordless = automaton.inevitable() | {numbers[fragment] for fragment in numbers if fragment.closes}
        self.spellings = [{} if number in self._wordless else self._spelling(f) for f, number in numbers.items()]

    def of(self, words: Words, steps: Sequence[Step]) -> Bag:
        named = {position for span in names_among(steps) for position in range(*span)}
        return Bag(
            [word.stem for position, word in enumerate(words.words) if position not in named],
            [number for step in steps if (number := self._numbers[step.fragment]) not in self._wordless],
        )

    def _spelling(self, fragment: Fragment) -> dict[str, float]:
        """The stems in a fragment's last fixed leaf, or else in its label, and less so those of the leaves before."""
        texts = [leaf.token.rpartition("@")[0] for leaf in fragment.leaves if not leaf.copies]
        shares: dict[str, float] = {}
        for place, text in enumerate(texts or [fragment.label], 1):
            words = self.reader.phrase(self.language.unspell(text)).words
            stems = [word.stem for word in words if word.spelling.isalpha()]
            for stem in stems:
                shares[stem] = max(shares.get(stem, 0), (1 if place >= len(texts) else 0.4) / len(stems))
        return shares


class Pairs:
    def __init__(
        self,
        language: Language,
        reader: Reader,
        questions: Sequence[Words],
        trees: Sequence[Tree],
        listed: Sequence[Listed],
        copy_words: bool = True,
    ) -> None:
        self.language, self.reader = language, reader
        names = find_names(language, reader, questions, trees, listed)
        rewrites, rewritten = find_rewrites(language, questions, trees, names)
        warn_of_long_names(names)
        warn_of_unmarked_names(language, questions, trees, rewritten)
        cuts = [self._cuts(tree, {**a, **b}, copy_words) for tree, a, b in zip(trees, names, rewritten, strict=True)]
        fragments = {step.fragment for derivations in cuts for steps in derivations for step in steps}
        self.automaton = Automaton(language, sorted(fragments.union(fragments_of_grammar(language))))
        self._bags = Bags(language, reader, self.automaton)
        self.spellings = self._bags.spellings
        usage = Usage()
        for words, derivations in zip(questions, cuts, strict=True):
            usage.add(words, derivations[0])
        self.gazetteer = Gazetteer(usage, listed, reader)
        texts = [sense.text for senses in usage.senses.values() for sense in senses]
        self.copier = Copier(language, rewrites, bool(texts) and all(text == text.lower() for text in texts))
        self.cased = any(words.cased for words in questions)
        self._pairs = list(map(self._pair, questions, trees, cuts))

    def shuffled(self, seed: int) -> list[Pair]:
        return random.Random(seed).sample(self._pairs, len(self._pairs))

    def _cuts(self, tree: Tree, copies: Mapping[int, Copy], copy_words: bool) -> list[list[Step]]:
        usual = {position: copy for position, copy in copies.items() if copy.kind != Kind.WORD}
        ways = [usual, copies] if copy_words and usual != copies else [usual]
        return [cut(self.language, tree, made) for made in ways]

    def _pair(self, words: Words, tree: Tree, cuts: Sequence[Sequence[Step]]) -> Pair:
        derivations = [self.automaton.needed(steps) for steps in cuts]
        steps = derivations[0]
        own, usage = Usage().add(words, steps), self.gazetteer.usage
        known, names = self.gazetteer.find(words, own), list(names_among(steps))
        cues = tagged(words, names, known, usage, own, random.Random(words.text))
        bag = self._bags.of(words, steps)
        return Pair(words, " ".join(self.language.linearize(tree)), derivations, known, cues, bag)
