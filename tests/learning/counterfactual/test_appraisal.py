"""Estimates on a problem that is small enough to enumerate."""

from itertools import product

import numpy as np
import pytest

from smtfb.learning.counterfactual.appraisal import appraise, full_value, intervals, resampled
from smtfb.learning.counterfactual.estimators import Evidence
from smtfb.learning.counterfactual.settings import ESTIMATORS

LOGGER = np.array([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3]])
TARGET = np.array([[0.3, 0.4, 0.3], [0.4, 0.2, 0.4]])
REWARDS = np.array([[0.2, 0.5, 0.9], [0.7, 0.1, 0.4]])
GUESSES = np.array([[0.3, 0.4, 0.6], [0.5, 0.3, 0.5]])
TRUTH = (TARGET * REWARDS).sum(axis=1).mean()


def evidence(sources, outputs):
    shown = np.asarray(sources), np.asarray(outputs)
    expected = (TARGET * GUESSES).sum(axis=1)[shown[0]]
    return Evidence(REWARDS[shown], np.log(TARGET[shown] / LOGGER[shown]), GUESSES[shown], expected)


def drawn(size, random):
    return evidence(*np.divmod(random.choice(6, size, p=LOGGER.ravel() / 2), 3))


def test_ips_is_unbiased_over_all_logs_of_three_entries():
    mean = 0
    for log in product(product(range(2), range(3)), repeat=3):
        chance = np.prod([LOGGER[entry] / 2 for entry in log])
        mean += chance * full_value(ESTIMATORS["ips"], evidence(*zip(*log, strict=True)))
    assert mean == pytest.approx(TRUTH, abs=1e-12)


def test_intervals_cover_the_truth_92_to_98_times_in_100():
    random, names, covered = np.random.default_rng(0), ("ips", "ips+r", "dr", "cdr"), []

    def values(sample):
        return [full_value(ESTIMATORS[name], sample) for name in names]

    for seed in range(250):
        found = intervals(values, drawn(200, random), np.arange(200), 160, seed)
        covered.append([interval.low <= TRUTH <= interval.high for interval in found])
    assert all(0.92 <= share <= 0.98 for share in np.mean(covered, axis=0))


def test_a_source_is_drawn_with_all_its_entries():
    sources = np.array([5, 9, 5, 7, 9, 5])
    for sample in resampled(sources, 20, 0):
        times = np.bincount(sample, minlength=6)
        assert times[0] == times[2] == times[5]
        assert times[0] + times[1] + times[3] == 3


def appraised(found, clip=None):
    return appraise(found, np.arange(len(found.rewards)), clip=clip, resamples=50, seed=0)


def test_equal_rewards_give_that_value_with_no_width():
    same = np.full(300, 0.4)
    found = appraised(drawn(300, np.random.default_rng(0))._replace(rewards=same, predicted=same, expected=same))
    assert {found.estimates[name] for name in ("ips+r", "dr", "cdr", "blend")} == {(0.4, 0.4, 0.4)}


def test_the_blend_asks_the_reward_model_about_what_the_logger_never_shows():
    """The logger never gives the last output, for which the guesses are right."""
    guesses = np.column_stack([GUESSES[:, :2], REWARDS[:, 2]])
    shown = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    expected = (TARGET * guesses).sum(axis=1)[shown[0]]
    found = appraised(Evidence(REWARDS[shown], np.log(TARGET[shown] / 0.5), guesses[shown], expected))
    assert found.estimates[found.preferred].value == pytest.approx(TRUTH)
    assert found.estimates["dr"].value != pytest.approx(TRUTH)


def test_weights_are_reported_and_clipped():
    found = appraised(evidence([0, 0, 0, 1], [0, 0, 2, 0]), clip=2.5)  # The weights are 0.5, 0.5, 3 and 2.
    assert (found.largest_weight, found.mean_weight, found.clipped_share) == pytest.approx((3, 1.5, 0.25))
    assert found.effective_sample_size == pytest.approx(5.5**2 / (0.25 + 0.25 + 2.5**2 + 4))
    assert found.estimates["ips"].value == pytest.approx((0.5 * 0.2 * 2 + 2.5 * 0.9 + 2 * 0.7) / 4)


@pytest.mark.parametrize(
    ("size", "shift", "doubt"),
    [(500, 0, None), (30, 0, "log more"), (500, -2, "does not show"), (500, 2, "propensities"), (500, -np.inf, "none")],
)
def test_it_says_when_the_log_cannot_support_a_conclusion(size, shift, doubt):
    found = drawn(size, np.random.default_rng(0))
    doubts = appraised(found._replace(log_weights=found.log_weights + shift)).doubts()
    assert [doubt in text for text in doubts] == [True] * (doubt is not None)
