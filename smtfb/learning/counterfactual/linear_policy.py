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

SPARSE_PRIOR = 1000
"""A sparse feature takes half a step if its variances among candidates, summed over the log, come to this."""
LEAST_SAMPLE_SHARE = 0.2
"""Of the effective sample size at the start. Theorem 2's optimum has an effective size of one entry."""


class LinearPolicy:
    """A `LoggedPolicy`. The whole log is scored at once, since that takes a few products of mapped matrices."""

    def __init__(self, redecoding: Redecoding, lesson: Lesson) -> None:
        self._redecoding, self._lesson = redecoding, lesson
        self._weights = redecoding.start
        self._scores: Scores | None = None
        self._batch = lesson.training
        self._anchored = False
        """Whether the lists have proved to be as far as they can go."""
        spread = redecoding.listed_scorer.spread(self._weights)
        shrinkage = SPARSE_PRIOR * redecoding.definition.alpha**2 / len(lesson.training)
        self.steps = NaturalSteps(spread, shrinkage, lesson.settings.learning_rate or FIRST_STEP)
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
        aimed = self.steps.aim(before, gradient)
        while aimed and (moved := self.steps.taken(before)) is not None:
            if self._go(moved):
                return True
            self.steps.size /= 2
        self._weights, self._scores = before, scores
        return False

    def _go(self, weights: Values) -> bool:
        """Unless that leads beyond what the log can vouch for."""
        redecoding, length = self._redecoding, self.steps.length(weights)
        self._move(weights)
        covered = redecoding.covers(weights, length)
        if (self._anchored and not covered) or self._sample_size() < self._least_sample:
            return False
        if not covered:
            self._anchored, self._scores = not redecoding.renew(weights, length), None
        return covered or not self._anchored

    def _move(self, weights: Values) -> None:
        self._weights, self._scores = weights, None

    def _sample_size(self) -> float:
        lesson = self._lesson
        evidence = evidence_of(lesson.logbook, lesson.training, self.score(lesson.training), lesson.settings)
        return estimators.effective_sample_size(evidence.log_weights)

    def weights(self) -> dict[str, float]:
        return self._redecoding.named(self._weights)

    def state(self) -> State:
        redecoding, last = self._redecoding, self.steps.direction
        arrays = {"weights": self._weights, "decoded": redecoding.decoded_under, "listed": redecoding.listed_under}
        return State([self.steps.size, self._anchored], arrays | ({} if last is None else {"last": last}))

    def restore(self, state: State) -> None:
        (self.steps.size, self._anchored), self.steps.direction = state.plain, state.arrays.get("last")
        self._redecoding.move_to(state.arrays["decoded"], state.arrays["listed"])
        self._move(state.arrays["weights"])
