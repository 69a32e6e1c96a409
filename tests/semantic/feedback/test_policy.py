"""Each algorithm's step in the guide against finite differences of its objective, which is written out here."""

import math
import tempfile

import numpy as np
import pytest

import shops
from smtfb.learning.counterfactual.learner import LogLearner
from smtfb.learning.counterfactual.logbook import Logbook
from smtfb.learning.counterfactual.settings import LearnSettings
from smtfb.learning.logs.entries import Entry
from smtfb.semantic.feedback.cases import target_of
from smtfb.semantic.feedback.policy import GuidePolicy, Rates, with_guide
from smtfb.semantic.parsing.growth import Grown
from smtfb.semantic.parsing.paths import Paths

QUESTIONS = ["Where are banks in Ashby?", "How many hotels are in Farrow?", "Where are schools in Dunmore?"]
LOGGED = [
    shops.parse(("amenity", "bank"), "Ashby"),
    shops.parse(("tourism", "museum"), "Farrow", "count"),
    shops.parse(("amenity", "school"), "Dunmore", "count"),
]
RIVALS = [
    shops.parse(("amenity", "school"), "Ashby"),
    shops.parse(("tourism", "hotel"), "Farrow", "count"),
    shops.parse(("amenity", "school"), "Dunmore"),
]
REWARDS, WEIGHTS = np.array([1, 0.25, 0.5]), (0.5, 0.3)
TOKEN_REWARDS = [[1] * 11, [1] * 5 + [0] * 4 + [1] * 2, [0] + [1] * 8 + [0, 0]]
RATE, DAMPING = 0.5, 1e8
"""Adagrad is then plain ascent, with steps so small that their order does not matter."""


def objective(algo, parts, late):
    language, paths = parts.language, Paths(parts)

    def path_of(question, parse):
        tree = language.read(parse)
        [path] = paths.of(
            parts.analyser.analyse(parts.reader.question(question)), language.linearize(tree), tree.depths()
        )
        return path

    logged, rivals = (list(map(path_of, QUESTIONS, parses)) for parses in (LOGGED, RIVALS))
    chances, others = (np.exp([path.log_probability for path in each]) for each in (logged, rivals))
    tokens = sum(
        score * min(rewards[token] for token in span)
        for path, rewards in zip(logged, TOKEN_REWARDS, strict=True)
        for score, span in zip(path.scores, paths.tokens(path), strict=True)
    )
    return {
        "b2s": math.log(chances[0]) / 3,
        "dpm": (REWARDS * chances).mean(),
        "dpm+r": REWARDS @ chances / chances.sum(),
        "dpm+osl": (REWARDS * chances).mean() / late,
        "dpm+t": tokens / 3,
        "dpm+t+osl": tokens / 3 / late,
        "statements": sum(WEIGHTS) * np.log(WEIGHTS[0] * chances + WEIGHTS[1] * others).mean(),
        "mean": chances.mean(),
    }[algo]


@pytest.mark.parametrize("algo", ["statements", "b2s", "dpm", "dpm+r", "dpm+osl", "dpm+t", "dpm+t+osl"])
def test_a_step_follows_the_gradient(shopper, algo):
    start = shopper.parts.guide.to_array(0).copy()
    start["weight"] *= 0.4  # So that no parse is certain.
    parts, language = with_guide(shopper.parts, start), shopper.language
    members = [
        zip(pair, WEIGHTS, strict=True) if algo == "statements" else [(pair[0], 1)]
        for pair in zip(LOGGED, RIVALS, strict=True)
    ]
    sets = {
        number: (
            parts.reader.question(question),
            [target_of(language, language.read(p), w) for p, w in members[number]],
        )
        for number, question in enumerate(QUESTIONS)
    }
    policy = GuidePolicy(Grown(parts, {}), sets, Rates(RATE, RATE, 0, DAMPING), seed=1)
    entries = [
        Entry(1, *fields, None, tokens)
        for *fields, tokens in zip(QUESTIONS, LOGGED, REWARDS, TOKEN_REWARDS, strict=True)
    ]
    with tempfile.TemporaryFile() as spool:
        logbook = Logbook(entries, "log", spool)
    learner = LogLearner(policy, logbook, np.arange(3), LearnSettings(algo), batch_size=3)
    learner.run_epoch(np.random.default_rng(1))
    moved = {(key, outcome): weight for key, outcome, weight in policy.state().arrays["guide"].tolist()}
    change = np.array([moved[key, outcome] - weight for key, outcome, weight in start.tolist()])
    gradient, late = change * math.sqrt(DAMPING) / RATE / 3, objective("mean", parts, 1)

    def shifted(place, step):
        weights = start.copy()
        weights["weight"][place] += step
        return objective(algo, with_guide(parts, weights), late)

    largest = np.argsort(-abs(gradient))[:40:5]
    assert abs(gradient[largest]).min() > 0.01
    for place in largest:
        assert gradient[place] == pytest.approx(
            (shifted(place, 0.01) - shifted(place, -0.01)) / 0.02, rel=0.02, abs=2e-3
        )
