import numpy as np
import pytest
from scipy import special

from recipes import pairs
from smtfb.semantic.parsing.confidence import PRIOR, calibrate
from smtfb.semantic.parsing.ranking import Contests, contest


def test_the_fitted_weights_minimise_the_penalised_loss(cook):
    lists = []
    for question in pairs(12, seed=5)[0]:
        derivations = cook.derive(cook.prepare(f"{question} too"), cook.weights, 6, distinct=False)
        if len(set(derivations.outputs())) > 1:
            lists.append((derivations, derivations.outputs()[-1]))
    contests = Contests()
    for block in (lists[:3], lists[3:]):
        contests.add(contest(*item) for item in block)
    weights = contests.fit(penalty=2)

    def objective(weights):
        total = sum((w - (n == "Guide")) ** 2 * (2 if n.startswith("Q:") else 1) for n, w in weights.items()) / 2
        for derivations, gold in lists:
            rows = [derivations.features(index) for index in range(len(derivations))]
            scores = np.array([sum(weights.get(name, 0) * value for name, value in row.items()) for row in rows])
            total += special.logsumexp(scores) - special.logsumexp(scores[np.array(derivations.outputs()) == gold])
        return total

    assert objective(weights) < objective({"Guide": 1}) / 2
    for name in sorted(weights, key=lambda name: -abs(weights[name]))[:10]:
        for step in (-0.1, 0.1):
            assert objective(weights) < objective({**weights, name: weights[name] + step})


def test_calibration_recovers_a_known_model():
    rng = np.random.default_rng(1)
    signs, truth = rng.normal(size=(20_000, len(PRIOR))), rng.normal(size=len(PRIOR))
    assert calibrate(signs, rng.random(len(signs)) < special.expit(signs @ truth)) == pytest.approx(truth, abs=0.1)
    assert calibrate([], []) == list(PRIOR)
