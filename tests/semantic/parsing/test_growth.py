import numpy as np
import pytest

import shops
from smtfb.semantic.parsing.growth import Grown, grow
from smtfb.semantic.parsing.lexicon import learn_lexicon, tally_of
from smtfb.semantic.parsing.pairs import Bags
from smtfb.semantic.parsing.paths import Paths


def grown_by(parser, question, parse):
    return grow(Grown(parser.parts, {}), [parser.parts.reader.question(question)], [parser.language.read(parse)]).parts


def derivations(parts, question, parse):
    language = parts.language
    tree, analysis = language.read(parse), parts.analyser.analyse(parts.reader.question(question))
    return Paths(parts).of(analysis, language.linearize(tree), tree.depths())


def test_a_lexicons_counts_can_be_recovered_from_its_shares(shopper):
    parts = shopper.parts
    lexicon, spellings = parts.analyser.lexicon, Bags(shopper.language, parts.reader, parts.automaton).spellings
    tally = tally_of(lexicon, parts.analyser.gazetteer.usage.outside, len(spellings), len(shops.training_pairs()[0]))
    again = learn_lexicon([], spellings, tally)
    assert (again.stems, again.starts.tolist()) == (lexicon.stems, lexicon.starts.tolist())
    for field in ("fragment", "given_word", "given_fragment", "cover", "likeness"):
        np.testing.assert_allclose(again.associations[field], lexicon.associations[field], atol=1e-4)


def test_one_pair_gives_a_rule_to_the_word_that_nothing_else_explains(shopper):
    question, parse = "How many inkers are in Ashby?", shops.parse(("craft", "tattoo"), "Ashby", "count")
    assert not derivations(shopper.parts, question, parse)
    parts = grown_by(shopper, question, parse)
    assert derivations(parts, question, parse)
    lexicon, new = parts.analyser.lexicon, len(parts.automaton.fragments) - 1
    assert parts.automaton.fragments[new].name == "keyval/craft/tattoo"
    links = lexicon.associations["given_fragment"] * (lexicon.associations["fragment"] == new)
    assert lexicon.stems[np.searchsorted(lexicon.starts, links.argmax(), "right") - 1] == "inker"


def test_the_guide_keeps_its_meaning_among_new_rules(shopper):
    tags = "nwr(or(keyval('cuisine',or('thai','lao')),keyval('a','b')))"
    parts = grown_by(shopper, "Odd food", f"dist(query({tags},qtype(findkey(and('c','d')))),for('walk'))")
    assert parts.automaton.fragments[: len(shopper.parts.automaton.fragments)] == shopper.parts.automaton.fragments
    for question, parse in zip(*shops.pairs(10, seed=5), strict=True):
        before, after = (derivations(each, question, parse)[0].log_probability for each in (shopper.parts, parts))
        assert after == pytest.approx(before, abs=0.1)
