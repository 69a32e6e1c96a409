"""The decoder against enumeration, on random grammars, lattices and language models."""

import math
import random
from collections import Counter
from itertools import pairwise

import pytest

from brute_force import Problem, add, same_features
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.forest_bytes import forest_from_bytes, forest_to_bytes
from smtfb._ext.grammar import Grammar
from smtfb._ext.inside_outside import Distribution
from smtfb._ext.kbest import kbest
from smtfb._ext.pruning import prune
from smtfb._ext.sparse_features import TEMPLATES
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Arc, Decoder, glue_grammar
from smtfb.decoding.limits import DEFAULT_POP_LIMIT
from smtfb.decoding.stored_forests import StoredForests, write_forests
from smtfb.errors import InputError


@pytest.fixture(scope="module", params=range(90))
def problem(request, tmp_path_factory):
    return Problem(random.Random(request.param), tmp_path_factory.mktemp("models"), models=request.param % 3)


def best_of_each(derivations):
    best = {}
    for output, features, score in derivations:
        best.setdefault(output, (features, score))
    return best


def test_all_derivations_come_in_order(problem):
    found = problem.decoder.kbest(problem.chart, problem.weights, len(problem.derivations) + 1, distinct=False)
    assert found.scores == pytest.approx([score for *_, score in problem.derivations], abs=1e-4)
    assert Counter(found.outputs()) == Counter(output for output, *_ in problem.derivations)


@pytest.mark.parametrize("k", [1, 7, 10_000])
def test_distinct_lists_hold_the_best_derivation_of_each_output(problem, k):
    expected = best_of_each(problem.derivations)
    found = problem.decoder.kbest(problem.chart, problem.weights, k)
    assert found.scores == pytest.approx([score for _, score in expected.values()][:k], abs=1e-4)
    assert len(set(found.outputs())) == len(found)
    for index, output in enumerate(found.outputs()[:20]):
        assert same_features(found.features(index), expected[output][0])


def test_inside_outside(problem):
    distribution = Distribution(problem.decoder.forest(problem.chart, problem.weights), problem.weights, 0.7)
    total = sum(math.exp(0.7 * score) for *_, score in problem.derivations)
    expected = add(
        *(
            {name: value * math.exp(0.7 * score) / total for name, value in features.items()}
            for _, features, score in problem.derivations
        )
    )
    assert distribution.log_partition == pytest.approx(math.log(total), abs=1e-4)
    assert same_features(distribution.expected_features(), expected)


def test_samples_follow_the_distribution(problem):
    distribution = Distribution(problem.decoder.forest(problem.chart, problem.weights), problem.weights)
    drawn = Counter(distribution.sample(4000, seed=3).outputs())
    expected = add(
        *({output: math.exp(score - distribution.log_partition)} for output, _, score in problem.derivations)
    )
    assert drawn.keys() <= expected.keys()
    assert all(abs(drawn[output] / 4000 - share) < 0.035 for output, share in expected.items())
    assert distribution.sample(50, seed=3).outputs() == distribution.sample(50, seed=3).outputs()


def test_forced_decoding(problem):
    decoder, expected = problem.decoder, best_of_each(problem.derivations)
    counts = Counter(output for output, *_ in problem.derivations)
    for output in [*list(expected)[:: 1 + len(expected) // 15], "p q r s p", "unseen", ""]:
        forced = decoder.force(problem.chart, output.split(), problem.weights)
        assert forced.outputs() == ([output] if output in expected else [])
        if output in expected:
            assert same_features(forced.features(0), expected[output][0])
            forest = decoder.forest(decoder.restrict(problem.chart, output.split()), problem.weights)
            assert math.exp(Distribution(forest, problem.weights, 0).log_partition) == pytest.approx(counts[output])


def test_a_stored_forest_is_scored_again_under_other_weights(problem, tmp_path):
    vocabulary, other = (
        problem.decoder.vocabulary,
        Weights({name: -value / 2 for name, value in problem.weights.items()}),
    )
    write_forests([problem.decoder.forest(problem.chart, problem.weights)] * 2, vocabulary, tmp_path / "forests")
    (_, forest) = StoredForests(tmp_path / "forests", vocabulary)
    output, _, score = problem.derivations[-1]
    best = kbest(forest, other, 1)
    assert best.scores == pytest.approx([-score / 2], abs=1e-4)
    assert best.output(0) in [found for found, _, rival in problem.derivations if rival < score + 1e-4], output


def test_pruning_keeps_the_best_derivations(problem):
    forest = problem.decoder.forest(problem.chart, problem.weights)
    for edges in 1, forest.edge_count // 2:
        pruned = prune(forest, problem.weights, edges)
        assert pruned.edge_count <= edges + 20
        scores = kbest(pruned, problem.weights, 10**6, False).scores
        assert scores[0] == pytest.approx(problem.derivations[0][2], abs=1e-4)
        assert all(score <= found[2] + 1e-4 for score, found in zip(scores, problem.derivations, strict=False))


def test_damaged_forests_are_refused_or_harmless(tmp_path):
    problem, chance = Problem(random.Random(4), tmp_path, models=1), random.Random(0)
    vocabulary, refused = problem.decoder.vocabulary, 0
    stored = forest_to_bytes(problem.decoder.forest(problem.chart, problem.weights))
    for _ in range(500):
        damaged = bytearray(stored)
        damaged[chance.randrange(len(stored))] = chance.randrange(256)
        try:
            assert len(kbest(forest_from_bytes(bytes(damaged), vocabulary), problem.weights, 1)) == 1
        except ValueError:
            refused += 1
    assert refused > 50
    (tmp_path / "cut").write_bytes(stored)
    with pytest.raises(InputError, match="cut off"):
        StoredForests(tmp_path / "cut", vocabulary)


@pytest.mark.parametrize("seed", range(20))
def test_the_default_effort_is_exact_on_small_problems(seed, tmp_path):
    problem = Problem(random.Random(seed), tmp_path, models=1, pop_limit=DEFAULT_POP_LIMIT)
    expected = [score for _, score in best_of_each(problem.derivations).values()]
    assert problem.decoder.kbest(problem.chart, problem.weights, 10).scores == pytest.approx(expected[:10], abs=1e-4)
    assert len(problem.decoder.kbest(problem.chart, problem.weights, len(expected))) == len(expected)


def decoder_of(rules, functions=(), **options):
    vocabulary = Vocabulary()
    features = FeatureFunctions(vocabulary, {}, functions)
    grammar = Grammar(features, vocabulary)
    grammar.add_rules(rules)
    return Decoder(features, vocabulary, [grammar, glue_grammar(features, vocabulary)], pass_through=None, **options)


def derive(decoder, line, k=1, weights=(), **options):
    return decoder.kbest(decoder.parse(decoder.lattice(line.split())), Weights(dict(weights)), k, **options)


def test_a_string_with_millions_of_derivations_hides_no_other():
    rules = [("X", [("X",), ("X",)], [0, 1], {}), ("X", ["a"], ["p"], {}), ("X", ["a"], ["q"], {"Cost": 1})]
    found = derive(decoder_of(rules), "a " * 16, 17, {"Cost": -1})
    assert found.scores == [0] + [-1] * 16
    assert len(set(found.outputs())) == 17


def test_a_unary_cycle_is_not_followed():
    rules = [("X", ["a"], ["p"], {}), ("Y", [("X",)], [0, "y"], {}), ("X", [("Y",)], [0, "x"], {})]
    assert derive(decoder_of([*rules, ("X", [("X",)], [0, "x"], {})]), "a", 5).outputs() == ["p"]


def test_an_input_without_a_parse_has_no_derivation():
    decoder = decoder_of([("X", ["a"], ["p"], {})])
    assert len(derive(decoder, "a b", 3)) == len(derive(decoder, "")) == 0


def test_sparse_features_have_cdecs_names():
    decoder = decoder_of([("X", ["a=b", ("X",)], [0, "p"], {}), ("X", ["c"], ["q"], {})], TEMPLATES, goal="X")
    found = derive(decoder, "a=b c", weights={"R:X:c:q": 2, "RBT:X1_p": 0.5})
    expected = "R:X:a_b_NX:N1_p R:X:c:q Shape_S11000_T01100 Shape_S10000_T10000 RBS:<r>_a_b RBS:a_b_X RBS:X_</r>"
    expected += " RBS:<r>_c RBS:c_</r> RBT:<r>_X1 RBT:X1_p RBT:p_</r> RBT:<r>_q RBT:q_</r>"
    assert found.features(0) == dict.fromkeys(expected.split(), 1)
    assert found.scores == [2.5]


def test_a_derivation_too_deep_for_the_stack_is_refused():
    def chain(length):
        labels = ["X", *(f"L{number}" for number in range(length))]
        unary = [(upper, [(lower,)], [0], {}) for upper, lower in pairwise(labels)]
        return decoder_of([(labels[-1], ["a"], ["p"], {}), *unary])

    assert derive(chain(9000), "a").outputs() == ["p"]
    with pytest.raises(OverflowError, match="too deeply"):
        derive(chain(11_000), "a")


def test_the_paths_of_a_lattice_count_as_they_are_found():
    """All of them end in one place, so a limit on finished cells alone would come too late."""
    decoder = decoder_of([("X", ["a"] * 12, ["p"], {})])
    arcs = [Arc("a", 1, None, {})] * 10
    with pytest.raises(OverflowError, match="too many parses"):
        decoder.parse(decoder.lattice([arcs] * 12))


def test_a_span_may_have_very_many_labels():
    labels = ["X", *(f"L{number}" for number in range(100_000))]
    assert derive(decoder_of([(label, ["a"], [label], {}) for label in labels]), "a a").outputs() == ["X X"]


def test_too_many_parses_are_refused():
    decoder = decoder_of(
        [("X", [("X",)] * 6, list(range(6)), {}), ("X", [("X",)] * 2, [0, 1], {}), ("X", ["a"], [], {})]
    )
    with pytest.raises(OverflowError):
        derive(decoder, "a " * 100)
    assert derive(decoder, "a a").outputs() == [""]
