from contextlib import suppress

import numpy as np
import pytest

from runs import interrupt_after
from smtfb.errors import InputError
from smtfb.learning.loop import Schedule, State, Validation, train


class Counting:
    """Its weights say how many epochs it has run, and what it has drawn."""

    def __init__(self, updates=1, collapse=False):
        self.epochs, self.drawn, self.updates, self.collapse = 0, np.zeros(1), updates, collapse

    def run_epoch(self, random):
        self.epochs += 1
        self.drawn = self.drawn + random.random()
        return self.updates

    def weights(self):
        return {"epochs": 0} if self.collapse and self.epochs else {"epochs": self.epochs, "drawn": self.drawn.item()}

    def why_no_update(self):
        return "a reason"

    def state(self):
        return State(self.epochs, {"drawn": self.drawn})

    def restore(self, state):
        self.epochs, self.drawn = state.plain, state.arrays["drawn"]


def run(path, scores, learner=None, patience=None, must_update=True, on_epoch=None):
    learner = learner or Counting()
    validation = Validation("score", lambda _weights: scores[learner.epochs])
    return train(learner, validation, Schedule(len(scores) - 1, patience, 1, must_update), path, {}, on_epoch)


@pytest.mark.parametrize(
    ("scores", "kept"), [([1, 3, 2], 1), ([1, 3, 3], 2), ([3, 2, 1], 0), ([0, 0, 0], 0), ([-9, -5, -7], 1)]
)
def test_the_best_epoch_is_kept(tmp_path, scores, kept):
    weights, history = run(tmp_path / "c", scores)
    assert weights["epochs"] == history.best_epoch == kept
    assert [row["score"] for row in history.epochs] == scores


def test_weights_that_collapse_to_zero_are_never_kept(tmp_path):
    assert run(tmp_path / "c", [1, 5], Counting(collapse=True))[1].best_epoch == 0


def test_patience(tmp_path):
    assert len(run(tmp_path / "c", [1, 3, 2, 2, 9], patience=2)[1].epochs) == 4


def test_no_update(tmp_path):
    with pytest.raises(InputError, match="no update: a reason"):
        run(tmp_path / "c", [1, 2], Counting(updates=0))
    assert len(run(tmp_path / "d", [1] * 9, Counting(updates=0), must_update=False)[1].epochs) == 4


@pytest.mark.parametrize("last", range(4))
def test_resuming_after_any_epoch(tmp_path, last):
    with suppress(KeyboardInterrupt):
        run(tmp_path / "c", [1, 2, 4, 3], on_epoch=interrupt_after(last))
    assert run(tmp_path / "c", [1, 2, 4, 3]) == run(tmp_path / "whole", [1, 2, 4, 3])
