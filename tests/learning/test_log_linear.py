import numpy as np
import pytest
from scipy.special import logsumexp

import smtfb
from smtfb.learning.charts import Charts
from smtfb.learning.examples import Example
from smtfb.learning.log_linear import LogLinearPolicy
from smtfb.learning.moving_weights import MovingWeights
from smtfb.learning.policy import Term

EXAMPLE = Example(0, "welche staaten grenzen an belond ?")


@pytest.fixture
def policy(demo_files):
    model = smtfb.load(demo_files / "translator").with_options(sparse=True)
    return LogLinearPolicy(Charts(model, leave_one_out=True), MovingWeights(model.weights))


@pytest.mark.parametrize("coefficients", [[1, -1, 0], [0.3, -0.9, -0.2]])
def test_the_gradient_equals_finite_differences(policy, coefficients):
    policy.scale = 2.5
    candidates = policy.candidates(EXAMPLE, 12)
    features = [candidates[index].features for index in range(len(candidates.outputs))]
    gradient = policy.gradient(candidates, [Term(candidates[i], c) for i, c in enumerate(coefficients)])

    def objective(name, step):
        scores = candidates.scores + policy.scale * step * np.array([row.get(name, 0) for row in features])
        return (scores - logsumexp(scores))[:3] @ coefficients

    for name in set().union(*features):
        slope = (objective(name, 1e-6) - objective(name, -1e-6)) / 2e-6
        assert policy.scale * gradient.get(name, 0) == pytest.approx(slope, abs=1e-3)


def test_reach_is_not_limited_to_the_list(policy):
    late = policy.candidates(EXAMPLE, 40)[39]
    assert policy.reach(EXAMPLE, ["no such words", late.output]).output == late.output
    assert policy.reach(EXAMPLE, ["no such words"]) is None
