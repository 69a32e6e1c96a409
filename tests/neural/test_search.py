"""Search, sampling and scoring against the enumeration of a finite language."""

import math
from collections import Counter

import numpy as np
import pytest

from smtfb.semantic.language import Language

torch = pytest.importorskip("torch")

from smtfb.neural.network import Network  # noqa: E402
from smtfb.neural.options import Options  # noqa: E402
from smtfb.neural.search import beam_search, sample, score_paths  # noqa: E402
from smtfb.neural.settings import NeuralSettings  # noqa: E402

LINES = ["desserts with Feta", "starters with Zorba Beans and without Tofu", "recipes"]


@pytest.fixture(scope="module")
def world(neural):
    """An untrained network, and for each of some questions every parse with its log probability."""
    language = Language(
        "%names <Name>\n<S> -> one(<A>) | two(<A>, <A>)\n<A> -> a | b | has(<Name>)\n<Name> -> $string\n"
    )
    options = Options(language, ["one@1", "two@2", "a@0", "b@0", "has@1", "Feta@s"])
    torch.manual_seed(1)
    network = Network(options, NeuralSettings(hidden_size=8, embedding_size=4)).double().eval()
    torch.nn.init.normal_(network.cues)
    questions, everything = [options.question(neural.question(line).reading) for line in LINES], []
    for question in questions:
        strings = {"Feta@s", *(offer.token for offer in question.reading.offers if offer.token.endswith("@s"))}
        parts = ["a@0", "b@0", *(f"has@1 {string}" for string in strings)]
        outputs = [f"one@1 {a}" for a in parts] + [f"two@2 {a} {b}" for a in parts for b in parts]
        scores = score_paths(network, [question] * len(outputs), [options.path(question, o) for o in outputs])
        everything.append(dict(sorted(zip(outputs, scores, strict=True), key=lambda pair: -pair[1])))
    return network, questions, everything


def test_the_valid_parses_have_all_the_probability(world):
    assert len(world[2][1]) > len(world[2][2]) == 12
    for scores in world[2]:
        assert np.exp(list(scores.values())).sum() == pytest.approx(1)


@pytest.mark.parametrize("k", [1, 5, 2000])
def test_a_wide_beam_finds_the_best(world, k):
    network, questions, everything = world
    for found, scores in zip(beam_search(network, questions, k, 2000), everything, strict=True):
        assert [written.score for written in found] == pytest.approx(list(scores.values())[:k])
        assert [written.score for written in found] == pytest.approx([scores[written.output] for written in found])


def test_a_narrow_beam_does_not_depend_on_the_batch(world):
    network, questions, _ = world
    for question, found in zip(questions, beam_search(network, questions, 3, 3, margin=2), strict=True):
        [alone] = beam_search(network, [question], 3, 3, margin=2)
        assert dict(found) == pytest.approx(dict(alone))


def test_draws_follow_the_probabilities(world):
    network, questions, everything = world
    count = 3000
    drawn = Counter(listed[0] for listed in sample(network, [questions[0]] * count, 1, np.random.default_rng(1)))
    shares = Counter()
    for (output, score), times in drawn.items():
        assert score == pytest.approx(everything[0][output])
        shares[output] += times / count
    for output, score in everything[0].items():
        assert shares[output] == pytest.approx(math.exp(score), abs=4 * math.sqrt(math.exp(score) / count) + 1e-3)


def test_many_draws_give_each_parse_once(world):
    network, questions, everything = world
    found = sample(network, questions, 5000, np.random.default_rng(1))[2]
    assert [written.output for written in found] == list(everything[2])


@pytest.mark.parametrize("output", ["", "one@1", "one@1 a@0 a@0", "one@1 Feta@s", "one@1 has@1 Unheard@s"])
def test_what_cannot_be_written_has_no_path(world, output):
    network, questions, _ = world
    assert network.options.path(questions[0], output) is None
