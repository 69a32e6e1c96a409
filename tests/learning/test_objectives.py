"""Each objective on hand-worked cases, under a policy that is nothing but a list."""

from typing import NamedTuple

import numpy as np
import pytest

from smtfb.learning.algorithms import ALGORITHMS
from smtfb.learning.examples import Example
from smtfb.learning.objective import Memory, Trial
from smtfb.learning.policy import Candidates, softmax

OBJECTIVES = {name: algorithm.objective() for name, algorithm in ALGORITHMS.items() if not algorithm.batch}


class Output(NamedTuple):
    output: str

    @property
    def text(self):
        return self.output


class Listed(Candidates):
    def __init__(self, scores):
        self.outputs, self.scores = list(scores), np.array(list(scores.values()), float)

    def __getitem__(self, index):
        return Output(self.outputs[index])


class Reaching(NamedTuple):
    reachable: list

    def reach(self, _example, outputs):
        return next((Output(output) for output in self.reachable if output in outputs), None)


LIST = {"a": 4, "b": 3, "c": 2, "d": 1}


def terms(algo, rewards, *, scores=LIST, references=(), memory=None, reachable=(), asked=None, samples=10_000, **more):
    """`rewards` is a mapping, or the outputs that succeed."""

    def reward(candidate):
        if asked is not None and candidate.output not in asked:
            asked.append(candidate.output)
        return rewards.get(candidate.output) if isinstance(rewards, dict) else float(candidate.output in rewards)

    policy = Reaching([*scores, *reachable])
    trial = Trial(
        Example(0, "x", references), Listed(scores), policy, reward, memory or Memory(), samples=samples, **more
    )
    return {term.candidate.output: term.coefficient for term in OBJECTIVES[algo](trial)}


@pytest.mark.parametrize(
    ("algo", "right", "expected"),
    [
        ("ramp", "ab", {"a": 1, "c": -1}),
        ("ramp", "cd", {"c": 1, "a": -1}),
        ("ramp-search", "ab", {"a": 1, "c": -1}),
        ("ramp-search", "cd", {"c": 1, "a": -1}),
        ("ramp1", "ab", {"a": 1, "c": -1}),
        ("ramp1", "cd", {}),
        ("ramp2", "ab", {}),
        ("ramp2", "cd", {"c": 1, "a": -1}),
        *[(algo, right, {}) for algo in ("ramp", "ramp-search", "ramp1", "ramp2", "mrt") for right in ("", "abcd")],
    ],
)
def test_hopes_and_fears(algo, right, expected):
    assert terms(algo, right) == expected


@pytest.mark.parametrize("algo", [name for name in OBJECTIVES if name != "rampion"])
def test_no_verdict_moves_nothing(algo):
    assert terms(algo, {}, references=["d"]) == {}


def test_ramp_t_moves_only_the_tokens_that_hope_and_fear_do_not_share():
    listed = Listed({"a b c b": 1, "c d a": 0})
    trial = Trial(Example(0, "x"), listed, Reaching([]), lambda candidate: "d" in candidate.output, Memory())
    assert OBJECTIVES["ramp+t"](trial) == [(listed[1], 1, [0, 1, 0]), (listed[0], -1, [0, 1, 0, 1])]


@pytest.mark.parametrize("algo", ["ramp", "ramp-search", "ramp1", "ramp+t"])
def test_a_failure_beyond_the_margin_is_no_fear(algo):
    assert terms(algo, "ab", margin=2) == {"a": 1, "c": -1}
    assert terms(algo, "ab", margin=1.9, memory=Memory(fears=["c"])) == {}


def test_an_output_without_a_verdict_is_passed_over():
    assert terms("ramp", {"a": 1, "c": 0}) == {"a": 1, "c": -1}


@pytest.mark.parametrize("algo", ["ramp", "ramp-search", "ramp2"])
def test_feedback_stops_at_the_first_hope(algo):
    asked = []
    terms(algo, "bd", asked=asked)
    assert asked == ["a", "b"]


def test_chapter_5_tries_the_stored_hope_first_and_chapter_6_last():
    def hope(algo, right, reachable):
        return next(iter(terms(algo, right, memory=Memory(["z"]), reachable=reachable)))

    assert hope("ramp", "c", "z") == "z"
    assert hope("ramp", "c", "") == "c"
    assert hope("ramp-search", "c", "z") == "c"
    assert hope("ramp-search", "", "z") == "z"


@pytest.mark.parametrize("exhaustive", [False, True])
def test_a_fruitless_search_rests(exhaustive):
    scores, memory, deep = {str(rank): -rank for rank in range(30)}, Memory(), []
    for epoch in range(1, 20):
        terms("ramp", [], scores=scores, memory=memory, asked=(asked := []), exhaustive=exhaustive)
        assert len(asked) in (10, 30)
        deep += [epoch] * (len(asked) == 30)
    assert deep == (list(range(1, 20)) if exhaustive else [1, 4, 16])
    for hope in ("9", "29"):  # A find ends the rest.
        assert hope in terms("ramp", [hope], scores=scores, memory=memory, exhaustive=exhaustive)


def test_what_is_remembered():
    terms("ramp", "a", memory=(memory := Memory(["z"])))
    assert memory == Memory(["a"])
    terms("ramp-search", "c", memory=memory)
    assert memory == Memory(["c"], ["a"])
    assert terms("ramp1", "bc", scores={"b": 1, "c": 0}, memory=memory, reachable="a") == {"b": 1, "a": -1}


# Scaled, the scores are 1, 0.9, 0.8 and 0. Against "u v w x" the costs are 0.68, 1, 0.34 and 0.
SENTENCES = {"u p q r": 20, "p q r s": 19, "u v w p": 18, "u v w x": 10}


def test_rampion_trades_score_against_cost():
    assert terms("rampion", "", scores=SENTENCES, references=["u v w x"]) == {"u v w p": 1, "u p q r": -1}
    assert terms("rampion", "", scores=SENTENCES, references=["u p q r"]) == {"u p q r": 1, "u v w p": -1}


@pytest.mark.parametrize("scores", [{"a": 1}, {"a": 1, "b": 1}])
def test_a_list_without_spread(scores):
    assert terms("rampion", "", scores=scores, references=["b"]) == ({"b": 1, "a": -1} if "b" in scores else {})


def test_rebol_prefers_a_reachable_reference_and_then_a_success_close_to_one():
    right = ["p q r s", "u v w p"]
    assert terms("rebol", right, scores=SENTENCES, references=["u v w x"]) == {"u v w x": 1, "u p q r": -1}
    assert terms("rebol", right, scores=SENTENCES, references=["u v w y"]) == {"u v w p": 1, "u p q r": -1}
    assert terms("rebol", [], scores=SENTENCES, references=["u v w y"]) == {}


def test_rebol_adds_a_success_to_the_references():
    memory = Memory()
    for _ in range(2):
        found = terms("rebol", ["u p q r"], scores=SENTENCES, references=["u v w x"], memory=memory)
        assert found == {"u p q r": 1, "p q r s": -1}
    assert memory.hopes == ["u p q r"]


REWARDS = {"a": 0.2, "b": 1.0, "c": 0.0, "d": 0.7}


def test_mrt_is_the_gradient_of_the_expected_reward():
    scores, rewards = np.array(list(LIST.values()), float), np.array(list(REWARDS.values()))
    slopes = [(softmax(scores + step) - softmax(scores - step)) @ rewards / 2e-6 for step in 1e-6 * np.eye(4)]
    assert list(terms("mrt", REWARDS).values()) == pytest.approx(slopes)


def test_mrt_renormalises_over_the_distinct_samples():
    found = terms("mrt", "a", scores={"a": 0, "b": 0, "c": -100})
    assert found == pytest.approx({"a": 0.25, "b": -0.25})


def test_mrt_negative_has_no_baseline():
    assert terms("mrt+neg", "a", scores={"a": np.log(3), "b": 0}) == pytest.approx({"a": 0.75, "b": -0.25})
    assert terms("mrt+neg", "", scores={"a": 0, "b": 0, "c": -100}) == pytest.approx({"a": -0.5, "b": -0.5})
