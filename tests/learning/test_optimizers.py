import pytest

from smtfb.learning.optimizers import OPTIMIZERS
from smtfb.learning.settings import OPTIMIZER_NAMES


def test_the_options_name_every_optimizer():
    assert tuple(OPTIMIZERS) == OPTIMIZER_NAMES


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("sgd", [1.5, -2]),
        ("adagrad", [0.5, -0.5 * 4 / 5]),
        # The mean squared slope is 0.45 and then 1.2275; the mean squared step is 0 and then 1e-6.
        ("adadelta", [0.5 * 3 * (1e-6 / 0.45) ** 0.5, -0.5 * 4 * (2e-6 / 1.2275) ** 0.5]),
    ],
)
def test_two_steps_by_hand(name, steps):
    optimizer = OPTIMIZERS[name](0.5)
    first, _, second = optimizer.steps({"a": 3}), optimizer.steps({"b": 9}), optimizer.steps({"a": -4})
    assert [first["a"], second["a"]] == pytest.approx(steps, rel=1e-4)
