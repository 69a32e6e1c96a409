import numpy as np
import pytest

from smtfb.semantic.feedback.noise import Noise


def judged(slips, count=4000):
    """Of three kinds of statement, none, a tenth and half are wrong."""
    noise, random, truths = Noise(), np.random.default_rng(1), {}
    for wrong in (0, 0.1, 0.5):
        right = random.random(count) >= wrong
        verdicts = right != (random.random(count) < slips)
        truths[wrong] = 1 - right[~verdicts].mean() if not verdicts.all() else 1
        for verdict in verdicts.tolist():
            noise.count(wrong, verdict)
    return noise, truths


@pytest.mark.parametrize("slips", [0.03, 0.1])
def test_the_rate_of_slips_and_the_belief_in_a_no_are_recovered(slips):
    noise, truths = judged(slips)
    assert noise.rate() == pytest.approx(slips, abs=0.012)
    assert noise.beliefs() == pytest.approx(truths, abs=0.15)


@pytest.mark.parametrize(("slips", "count"), [(0, 4000), (0.1, 30)])
def test_every_no_is_believed_in_a_clean_or_short_log(slips, count):
    assert list(judged(slips, count)[0].beliefs().values()) == pytest.approx([1, 1, 1])
