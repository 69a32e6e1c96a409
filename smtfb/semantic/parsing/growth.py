"""Adds to a trained parser what further pairs show by counting: rules, names, rewrites and the lexicon.

The pairs that it was trained on are not needed. New rules go last, so the guide's weights keep their meaning.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from smtfb.semantic.parsing.aliases import find_names
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.automaton import Automaton
from smtfb.semantic.parsing.fragments import Kind, Step, cut
from smtfb.semantic.parsing.lexicon import Lexicon, learn_lexicon, tally_of
from smtfb.semantic.parsing.names import Gazetteer, Listed, Usage
from smtfb.semantic.parsing.pairs import Bags
from smtfb.semantic.parsing.parts import Parts, compile_rules
from smtfb.semantic.parsing.rewrites import find_rewrites
from smtfb.semantic.parsing.tagger import name_cues
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree


class Grown(NamedTuple):
    parts: Parts
    """They share the guide and the tagger with the parts that they grew from."""
    steps: Mapping[str, Sequence[Step]]
    """Of the pairs that were added, by the question's text."""

    def analyse(self, words: Words) -> Analysis:
        """A question's own names are unknown to it, as those of a new question may be; but they are on offer."""
        analyser = self.parts.analyser
        if (steps := self.steps.get(words.text)) is None:
            return analyser.analyse(words)
        own = Usage().add(words, steps)
        known = analyser.gazetteer.find(words, own)
        cues = name_cues(words, analyser.cased and words.cased, known, analyser.gazetteer.usage, own)
        return analyser.analyse_with(words, known, cues, [step.copy for step in steps if step.copy])


def grow(earlier: Grown, questions: Sequence[Words], trees: Sequence[Tree]) -> Grown:
    """The questions are distinct. A string that is no name or number gets a rule of its own, even if it was copied."""
    if not questions:
        return earlier
    parts = earlier.parts
    analyser, reader, language = parts.analyser, parts.reader, parts.language
    usage = Usage.from_json(analyser.gazetteer.usage.to_json())
    listed = analyser.gazetteer.listed
    aliases = [Listed(key, sense.text, "") for key, senses in usage.senses.items() for sense in senses]
    names = find_names(language, reader, questions, trees, [*listed, *aliases])
    rewrites, rewritten = find_rewrites(language, questions, trees, names, analyser.copier.rewrites)
    cuts = [
        cut(language, tree, named | {place: copy for place, copy in others.items() if copy.kind != Kind.WORD})
        for tree, named, others in zip(trees, names, rewritten, strict=True)
    ]
    new = {step.fragment for steps in cuts for step in steps}.difference(parts.automaton.numbers)
    automaton = Automaton(language, [*parts.automaton.fragments, *sorted(new)], parts.automaton.groups)
    cuts = [automaton.needed(steps) for steps in cuts]
    for words, steps in zip(questions, cuts, strict=True):
        usage.add(words, steps)
    fragments, functions = compile_rules(automaton)
    analyser = replace(
        analyser,
        fragments=fragments,
        gazetteer=Gazetteer(usage, listed, reader),
        copier=replace(analyser.copier, rewrites=rewrites),
        lexicon=_lexicon(parts, Bags(language, reader, automaton), questions, cuts),
    )
    grown = replace(parts, automaton=automaton, analyser=analyser, functions=functions)
    return Grown(grown, {**earlier.steps, **dict(zip((words.text for words in questions), cuts, strict=True))})


def _lexicon(parts: Parts, bags: Bags, questions: Sequence[Words], cuts: Sequence[Sequence[Step]]) -> Lexicon:
    added, words = list(map(bags.of, questions, cuts)), parts.analyser.gazetteer.usage.outside
    # A model does not say how many pairs it has seen, so its questions are taken to have been as long as these.
    pairs = words.total() * len(added) / max(1, sum(len(bag.stems) for bag in added))
    earlier = tally_of(parts.analyser.lexicon, words, len(parts.automaton.fragments), pairs)
    return learn_lexicon(added, bags.spellings, earlier)
