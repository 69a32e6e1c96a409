import math

import pytest

from recipes import pairs
from smtfb.semantic.parsing.paths import Paths

QUESTION = "List the first 3 desserts with Basil and without Tofu"


def searched(parser, question):
    return Paths(parser.parts), parser.parts.analyser.analyse(parser.parts.reader.question(question))


def test_paths_are_the_parses_of_the_chart_with_the_guides_scores(cook):
    for question in pairs(20, seed=4)[0]:
        paths, analysis = searched(cook, question)
        found = [(cook.language.write(paths.tree(analysis, p)), p.log_probability) for p in paths.best(analysis)]
        prepared = cook.prepare(question)
        chart = cook.derive(prepared, cook.weights, 16, distinct=False)
        listed = [(cook.write(prepared, chart, i), chart.features(i).get("Guide", 0)) for i in range(len(chart))]
        assert [text for text, _ in sorted(found)] == [text for text, _ in sorted(listed)]
        assert [score for _, score in sorted(found)] == pytest.approx([s for _, s in sorted(listed)], abs=1e-3)


def test_the_steps_decide_every_token_and_their_scores_add_up(cook):
    paths, analysis = searched(cook, QUESTION)
    for path in paths.best(analysis, 30, math.inf):
        closes = [cook.parts.automaton.fragments[number].closes for number in path.fragments]
        spans, nodes = paths.tokens(path), list(paths.tree(analysis, path).nodes())
        assert [t for span, end in zip(spans, closes, strict=True) if not end for t in span] == list(range(len(nodes)))
        for number, span in zip(path.fragments, spans, strict=True):
            assert cook.parts.automaton.fragments[number].label in ("", nodes[span.start].label)
        assert sum(path.scores) == pytest.approx(path.log_probability)


@pytest.mark.parametrize("label", ["recipes", "and", "with", "without"])
def test_filling_a_gap_equals_filtering_a_long_list(cook, label):
    paths, analysis = searched(cook, QUESTION)
    everything = paths.best(analysis, 3000, math.inf)
    tree = paths.tree(analysis, everything[0])
    gap = [node.label for node in tree.nodes()].index(label)

    def outside(other):
        tokens, subtrees = cook.language.linearize(other), list(other.nodes())
        return gap < len(tokens) and (tokens[:gap], tokens[gap + len(list(subtrees[gap].nodes())) :])

    expected = [path for path in everything if outside(paths.tree(analysis, path)) == outside(tree)][:3]
    found = paths.filling(analysis, cook.language.linearize(tree), tree.depths(), {gap}, 200)
    assert len(expected) > 1
    assert found[: len(expected)] == expected
    assert all(outside(paths.tree(analysis, path)) == outside(tree) for path in found)


def test_a_first_fragment_can_be_avoided(cook):
    paths, analysis = searched(cook, QUESTION)
    others = paths.best(analysis, avoided=paths.best(analysis)[0].fragments[0])
    assert {paths.tree(analysis, path).label for path in others} == {"count"}
