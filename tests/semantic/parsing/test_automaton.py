import itertools

import pytest

import smtfb
from smtfb._ext.weights import Weights
from smtfb.errors import InputError
from smtfb.semantic.language import Language
from smtfb.semantic.parsing import automaton
from smtfb.semantic.parsing.fragments import Copy, Kind, cut, fragments_of_grammar
from smtfb.semantic.trees import Tree

# Types overlap, so that a child decides what its siblings may be.
GRAMMAR = """
<Top> -> f(<A>, <B>?) | f(<B>, <C>) | g(<C>, <C>)
<A> -> a | x | h(<C>)
<B> -> b | x | h(b)
<C> -> c | b
"""


def all_trees(depth):
    leaves = [Tree(label) for label in "abcx"]
    if depth == 1:
        return leaves
    below = all_trees(depth - 1)
    pairs = [Tree(label, children) for label in "fg" for children in itertools.product(below, repeat=2)]
    return leaves + [Tree(label, (child,)) for label in "fh" for child in below] + pairs


def test_the_search_offers_exactly_the_trees_of_the_grammar(tmp_path):
    language = Language(GRAMMAR)
    valid = {" ".join(language.linearize(tree)) for tree in all_trees(3) if "Top" in language.types_of(tree)}
    parser = smtfb.train_parser(language=language, questions=["one"], parses=["f(a)"], output=tmp_path / "p")
    derivations = parser.derive(parser.prepare("other"), Weights(), 1000, distinct=False)
    assert len(valid) > 20
    assert sorted(derivations.outputs()) == sorted(valid)


def test_a_node_takes_its_leading_strings_but_not_a_list_of_them():
    language = Language.load("nlmaps")
    tree = language.read("query(nwr(keyval('name','A'),keyval('k','v')),qtype(findkey(and('x','y'))))")
    steps = cut(language, tree, {4: Copy(0, 1, "A", Kind.NAME)})
    fragments = sorted({step.fragment for step in steps}.union(fragments_of_grammar(language)))
    names = [step.fragment.name for step in automaton.Automaton(language, fragments).needed(steps)]
    assert " ".join(names) == "query nwr keyval/name/$Names keyval/k/v nwr) qtype findkey and x y findkey) qtype)"


def test_a_grammar_with_too_many_states_is_refused(monkeypatch):
    monkeypatch.setattr(automaton, "MAX_STATES", 50)
    language = Language.load("geoquery")
    with pytest.raises(InputError, match="too ambiguous"):
        automaton.Automaton(language, sorted(set(fragments_of_grammar(language))))
