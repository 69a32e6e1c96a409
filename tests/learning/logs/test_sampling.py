"""Propensities against enumeration and against the frequencies of draws."""

import math
from collections import Counter

import numpy as np
import pytest

import smtfb
from smtfb.decoding.results import Hypothesis, Result
from smtfb.learning.logs.choices import ListedChoices
from smtfb.learning.logs.definition import PolicyDefinition, definition_of
from smtfb.learning.logs.outputs import force_text
from smtfb.learning.logs.ratings import Rater, judge_by_position
from smtfb.learning.logs.sampling import choices_for
from smtfb.training.folder import copy_model
from tiny import write

SOURCE = "Das Haus in Amerika."


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """`U.S.` is one token or, at the end of a sentence, two; and `home` has rivals."""
    pairs = [("das Haus in Amerika .", f"the {noun} in U.S .") for noun in ("house", "home", "house")]
    pairs += [("in Amerika .", "in U.S."), ("das Haus .", "the building .")]
    links = [*["0-0 1-1 2-2 3-3 4-4"] * 3, "0-0 1-1 2-1", "0-0 1-1 2-2"]
    folder = tmp_path_factory.mktemp("model")
    sides = [write(folder / name, side) for name, side in zip(("de", "en"), zip(*pairs, strict=True), strict=True)]
    smtfb.train(*sides, folder / "model", tokenized=True, alignment=write(folder / "links", links))
    return smtfb.load(folder / "model", raw=True, pop_limit=10**6)


def enumerated(model, over, k, alpha):
    """Each text's probability, from the list of all derivations."""
    derivations = model.kbest(SOURCE, 10**6, distinct=False)
    if over == "strings":
        derivations = sorted({found.output: found for found in derivations[::-1]}.values(), key=lambda d: -d.score)
    masses = Counter()
    for found in derivations[:k]:
        masses[found.output] += math.exp(alpha * found.score)
    return {text: mass / masses.total() for text, mass in masses.items()}


@pytest.mark.parametrize(("over", "k"), [("strings", 3), ("strings", 999), ("derivations", 9999), ("forest", 99999)])
def test_propensities_are_true(model, over, k):
    expected = enumerated(model, over, k, 0.7)
    choices, random = choices_for(model, PolicyDefinition(over, k, 0.7), SOURCE), np.random.default_rng(0)
    assert {text: choices.probability(text) for text in expected} == pytest.approx(expected, abs=1e-6)
    assert choices.probability("The moon.") == 0
    draws = [choices.draw(random) for _ in range(600)]
    assert all(propensity == pytest.approx(expected[result.output], abs=1e-6) for result, propensity in draws)
    counts = Counter(result.output for result, _ in draws)
    assert all(abs(counts[text] / 600 - share) < 0.06 for text, share in expected.items())


def test_the_example_has_one_text_for_two_token_strings(model):
    found = model.kbest(SOURCE, 10**6, distinct=False)
    assert len({h.derivations.output(h.index) for h in found}) > len({h.output for h in found})


def test_texts_that_are_read_alike_are_one_output(model):
    texts = ["the house.", "the house .", "the house!", "th ehouse."]
    choices = ListedChoices(model, Result([Hypothesis(text, 0, None, 0) for text in texts]), 1)
    assert [choices.probability(text) for text in texts] == [0.5, 0.5, 0.25, 0.25]


def test_an_output_is_recovered_though_it_is_read_as_other_tokens(model):
    prepared = model.prepare("Amerika . das Haus")
    assert not len(model.force(prepared, "U . S. The house", model.weights))
    assert force_text(model, prepared, "U . S. The house", model.weights).output(0).endswith(". the house")
    assert not len(force_text(model, prepared, "U.S. the ho use", model.weights))


def test_the_default_policy_does_not_depend_on_the_scale_of_the_weights(model):
    scaled = model.with_options(weights={name: 10 * weight for name, weight in model.weights.items()})
    first, second = (choices_for(m, definition_of(m), SOURCE).probabilities for m in (model, scaled))
    assert first == pytest.approx(second)


def test_a_stored_policy_lasts_as_long_as_its_weights(model, tmp_path):
    stored, weights = PolicyDefinition("derivations", 7, 2.5), dict(model.weights.items())
    copy_model(model.folder, tmp_path / "learnt", weights, {"policy": stored.as_object()})
    copy_model(tmp_path / "learnt", tmp_path / "tuned", weights, {"algo": "mira"})
    learnt = smtfb.load(tmp_path / "learnt")
    assert definition_of(learnt) == stored
    assert definition_of(learnt, over="strings") == PolicyDefinition("strings", 50, 2.5)
    assert definition_of(smtfb.load(tmp_path / "tuned")) == definition_of(model) != stored
    assert definition_of(learnt.with_options(weights=weights)) == definition_of(model)


def test_tokens_are_judged_by_their_place():
    assert judge_by_position("a x c d", ["a b c"]) == {"reward": 0, "token_rewards": [1, 0, 1, 0]}
    assert judge_by_position("a b", ["b a", "a b"]) == {"reward": 1, "token_rewards": [1, 1]}


@pytest.mark.parametrize(
    ("rater", "mean", "deviation"),
    [(Rater(), 0.4, 0), (Rater(0.1), 0.4, 0.1), (Rater(0, "stars"), 0.5, 0), (Rater(0, "thumbs"), 0.4, 0.49)],
)
def test_raters(rater, mean, deviation):
    random = np.random.default_rng(0)
    ratings = [rater.rate(0.4, random) for _ in range(5000)]
    assert (np.mean(ratings), np.std(ratings)) == pytest.approx((mean, deviation), abs=0.02)
