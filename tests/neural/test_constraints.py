"""The token automaton against `Language.is_valid`, which works from the leaves up."""

import random
from itertools import product

import pytest

from smtfb.neural.constraints import Constraints
from smtfb.semantic.language import Language
from smtfb.semantic.trees import MAX_DEPTH


def accepts(constraints, tokens):
    position = constraints.start
    for token in tokens:
        if (position := constraints.after(position, token)) is None:
            return False
    return not position.open_nodes


def test_it_accepts_exactly_the_valid_sequences():
    language = Language("<S> -> f(<A>, <A>) | f(<B>, <S>) | g(<A>)\n<A> -> a | c\n<B> -> b | c | g(<S>)\n")
    constraints, tokens = Constraints(language), ["f@2", "g@1", "a@0", "b@0", "c@0"]
    sequences = [sequence for length in range(7) for sequence in product(tokens, repeat=length)]
    valid = list(filter(language.is_valid, sequences))
    assert len(valid) > 20
    assert [sequence for sequence in sequences if accepts(constraints, sequence)] == valid


@pytest.mark.parametrize("name", ["nlmaps", "geoquery", "recipes"])
def test_random_walks_end_in_valid_parses(name):
    language, rng, ended = Language.load(name), random.Random(1), 0
    constraints = Constraints(language)
    tokens = sorted({language.token(p, "7" if p.is_open else None) for p in language.productions})
    types = constraints.table(map(constraints.types_of, tokens))
    for _ in range(30):
        position, walk = constraints.start, []
        while position.open_nodes and len(walk) < 80:
            allowed = [token for token in tokens if constraints.after(position, token)]
            fits = types @ constraints.table([position.wanted])[0]
            assert allowed == [token for token, fit in zip(tokens, fits, strict=True) if fit]
            walk.append(rng.choice(allowed))
            position = constraints.after(position, walk[-1])
        ended += not position.open_nodes
        assert language.is_valid(walk) == (not position.open_nodes)
    assert ended > 5


def test_no_parse_is_deeper_than_a_tree_may_be():
    language = Language("<S> -> f(<S>) | a\n")
    for depth in (MAX_DEPTH, MAX_DEPTH + 1):
        tokens = ["f@1"] * (depth - 1) + ["a@0"]
        assert accepts(Constraints(language), tokens) == language.is_valid(tokens) == (depth == MAX_DEPTH)
