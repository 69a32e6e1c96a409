"""Minimum risk training (Lawrence 2018, section 6.1.1), over distinct samples with renormalised probabilities."""

import numpy as np
from numpy.typing import NDArray

from smtfb.learning.objective import Trial
from smtfb.learning.policy import Kind, Term, softmax


def mrt(trial: Trial[Kind]) -> list[Term[Kind]]:
    """The gradient of the samples' expected reward, which is also the baseline."""
    samples, shares, rewards = _judged_samples(trial)
    if len(set(rewards)) < 2:
        return []
    return list(map(Term, samples, (shares * (rewards - shares @ rewards)).tolist()))


def mrt_negative(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Rewards from -1 to 1, and no baseline: with one, this would only be twice `mrt`."""
    samples, shares, rewards = _judged_samples(trial)
    return list(map(Term, samples, (shares * (2 * rewards - 1)).tolist()))


def _judged_samples(trial: Trial[Kind]) -> tuple[list[Kind], NDArray[np.float64], NDArray[np.float64]]:
    judged = [
        (sample, score, reward) for sample, score in trial.sample() if (reward := trial.reward(sample)) is not None
    ]
    samples, scores, rewards = zip(*judged, strict=True) if judged else ((), (), ())
    return list(samples), softmax(np.array(scores)), np.array(rewards)
