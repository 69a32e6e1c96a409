"""A translator's weights as they learn from a log."""

import numpy as np

from smtfb.learning.counterfactual import estimators
from smtfb.learning.counterfactual.estimators import Slopes, Values
from smtfb.learning.counterfactual.learner import Scores, evidence_of
from smtfb.learning.counterfactual.lesson import Lesson
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.counterfactual.redecoding import Redecoding
from smtfb.learning.counterfactual.steps import FIRST_STEP, NaturalSteps
from smtfb.learning.loop import State

LEAST_SAMPLE_SHARE = 0.1
"""Of the effective sample size at the start. Theorem 2's optimum has an effective size of one entry."""
RETRIES = 4


class LinearPolicy:
    """A `LoggedPolicy`. The whole log is scored at once, since that takes a few products of mapped matrices."""

    def __init__(self, redecoding: Redecoding, lesson: Lesson) -> None:
        self._redecoding, self._lesson = redecoding, lesson
        self._weights = redecoding.start
        self._scores: Scores | None = None
        self._batch = lesson.training
        spread = redecoding.listed_scorer.spread(self._weights)
        self._steps = NaturalSteps(spread, lesson.settings.learning_rate or FIRST_STEP)
        self._least_sample = LEAST_SAMPLE_SHARE * self._sample_size()

    def score(self, entries: Numbers, *, learning: bool = False) -> Scores:
        if self._scores is None:
            self._scores = self._redecoding.scorer.score(self._weights)
        if learning:
            self._batch = entries
        return Scores(*(None if values is None else values[entries] for values in self._scores))  # type: ignore[arg-type]

    def ascend(self, slopes: Slopes) -> bool:
        outputs, expected = np.zeros((2, len(self._lesson.logbook)))
        outputs[self._batch], expected[self._batch] = slopes.outputs, slopes.expected
        before, scores = self._weights, self._scores
        gradient = self._redecoding.scorer.gradient(before, outputs, expected)
        for _ in range(RETRIES):
            if (moved := self._steps.taken(before, gradient)) is None:
                break
            self._move(moved)
            if self._sample_size() >= self._least_sample:
                if self._redecoding.follow(moved):
                    self._scores = None
                return True
            self._steps.size /= 2
        self._weights, self._scores = before, scores
        return False

    def _move(self, weights: Values) -> None:
        self._weights, self._scores = weights, None

    def _sample_size(self) -> float:
        lesson = self._lesson
        evidence = evidence_of(lesson.logbook, lesson.training, self.score(lesson.training), lesson.settings.estimator)
        return estimators.effective_sample_size(evidence.log_weights)

    def weights(self) -> dict[str, float]:
        return self._redecoding.named(self._weights)

    def state(self) -> State:
        redecoding, last = self._redecoding, self._steps.last
        arrays = {"weights": self._weights, "decoded": redecoding.decoded_under, "listed": redecoding.listed_under}
        return State(self._steps.size, arrays | ({} if last is None else {"last": last}))

    def restore(self, state: State) -> None:
        self._steps.size, self._steps.last = state.plain, state.arrays.get("last")
        self._redecoding.move_to(state.arrays["decoded"], state.arrays["listed"])
        self._move(state.arrays["weights"])
