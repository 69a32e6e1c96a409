"""Restricting a forest and adding to it, against enumeration."""

import random
from collections import Counter

import pytest

from brute_force import Problem, same_features
from smtfb._ext.forest_bytes import forest_from_bytes, forest_to_bytes
from smtfb._ext.lattice import Lattice
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.forests import any_of, kbest, keep, prune, restrict, with_derivation


@pytest.fixture(scope="module", params=range(15))
def problem(request, tmp_path_factory):
    return Problem(random.Random(request.param), tmp_path_factory.mktemp("models"), models=request.param % 3)


def stored(forest):
    """Reading it back also checks every invariant of its arrays."""
    return forest_from_bytes(forest_to_bytes(forest), forest.vocabulary.parent)


def listed(forest, weights):
    found = kbest(stored(forest), weights, 10**6, False)
    return found.outputs(), found.scores


def some_outputs(problem):
    outputs = list(dict.fromkeys(output for output, *_ in problem.derivations))
    return outputs[:: 1 + len(outputs) // 8]


def test_a_restricted_forest_holds_exactly_the_derivations_of_its_targets(problem):
    forest = stored(problem.decoder.forest(problem.chart, problem.weights))
    several = list(filter(None, some_outputs(problem)))
    for wanted in [*([output] for output in [*some_outputs(problem), "p q r s p", "unseen", ""]), [*several, "unseen"]]:
        expected = [found for found in problem.derivations if found[0] in wanted]
        restricted = restrict(forest, any_of(wanted))
        outputs, scores = listed(restricted, problem.weights)
        assert Counter(outputs) == Counter(output for output, *_ in expected)
        assert scores == pytest.approx([score for *_, score in expected], abs=1e-4)


def test_keeping_adds_one_derivation_and_only_where_there_is_none(problem):
    decoder, weights = problem.decoder, problem.weights
    forest = stored(prune(decoder.forest(problem.chart, weights), weights, 6))
    for output in [*some_outputs(problem), "unseen"]:
        outputs, scores = listed(forest, weights)
        kept, own = keep(forest, output, lambda words=output: decoder.force(problem.chart, words.split(), weights))
        if output in outputs or output == "unseen":
            assert kept is forest
            continue
        _, features, score = next(found for found in problem.derivations if found[0] == output)
        now, now_scores = listed(kept, weights)
        assert Counter(now) == Counter([*outputs, output])
        assert now_scores == pytest.approx(sorted([*scores, score], reverse=True), abs=1e-4)
        assert same_features(kbest(own, weights, 1).features(0), features)
        forest = kept


def test_a_derivation_keeps_its_words_in_a_forest_that_numbers_them_otherwise(problem):
    decoder, weights = problem.decoder, problem.weights
    other = Vocabulary(decoder.vocabulary)
    other.add("first")
    donor = kbest(decoder.forest(decoder.parse(Lattice(other, ["new", "word"])), weights), weights, 1)
    forest = decoder.forest(decoder.parse(decoder.lattice(["word"])), weights)
    assert sorted(listed(with_derivation(forest, donor), weights)[0]) == ["new word", "word"]
    assert listed(with_derivation(restrict(forest, ["unseen"]), donor), weights)[0] == ["new word"]
