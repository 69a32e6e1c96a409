"""What picks a translator's epoch: BLEU on a dev set, or else what held-out entries of the log say."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.appraisal import full_value, resampled
from smtfb.learning.counterfactual.estimators import Values
from smtfb.learning.counterfactual.forest_store import SHARD, ForestFile, ForestStore, Sources
from smtfb.learning.counterfactual.learner import LoggedPolicy, evidence_of
from smtfb.learning.counterfactual.lesson import Lesson
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.examples import Example
from smtfb.learning.loop import Validation
from smtfb.learning.metrics import METRICS
from smtfb.training.chart_model import ChartModel

STANDARD_ERRORS = 3
"""By which a gain must exceed chance. Many epochs are tried, and a step along noise can cost several points of BLEU."""
RESAMPLES, LEAST_TESTED = 60, 20


def dev_bleu(model: ChartModel[Any], examples: Sequence[Example], store: Callable[[], ForestStore]) -> Validation:
    """On forests. `store` gives the one that is in use."""
    examples = [example for example in examples if example.references]
    parts = [examples[start : start + SHARD] for start in range(0, len(examples), SHARD)]
    sources = [Sources.of(model, [example.source for example in part].copy) for part in parts]

    def score(weights: Mapping[str, float]) -> float:
        files, measure = map(store().file, sources), partial(_statistics, Weights(weights))
        pairs = list(zip(files, parts, strict=True))
        rows = store().workers.map(measure, pairs, home=lambda pair: pair[0].sources.name, large=True)
        return 100 * METRICS["bleu"].score(np.concatenate(list(rows)))

    return Validation("held-out BLEU", score)


def _statistics(weights: Weights, part: tuple[ForestFile, Sequence[Example]]) -> Values:
    forests, examples = part[0].open(), part[1]
    best = (kbest(forests[place], weights, 1).outputs() or [""] for place in range(len(examples)))
    return np.concatenate(list(map(METRICS["bleu"].statistics, best, (example.references for example in examples))))


def estimated_gain(policy: LoggedPolicy, lesson: Lesson, weights_that_move: float) -> Validation:
    """The gain in reward on held-out entries, in points; but at most 0 until some epoch's gain has been beyond chance.

    Call it before the policy has moved.
    """
    logbook, estimator = lesson.logbook, lesson.settings.estimator
    estimator = estimator._replace(reweighted=True, control="fitted" if estimator.control else None)
    everything = np.arange(len(logbook))
    held_out = lesson.held_out if len(lesson.held_out) else everything
    # The whole log is the stronger test for a few weights. Fitting n of them to noise gains a chi-distributed number
    # of standard errors: sqrt(n), give or take sqrt(1 / 2).
    fitted = math.sqrt(weights_that_move) + STANDARD_ERRORS / math.sqrt(2)
    proven = lesson.checkpoints / "beyond-chance"
    tests = [(lesson.held_out, STANDARD_ERRORS), (everything, fitted)]
    start = evidence_of(logbook, everything, policy.score(everything), lesson.settings)

    def score(_weights: Mapping[str, float]) -> float:
        now = evidence_of(logbook, everything, policy.score(everything), lesson.settings)

        def gain(entries: Numbers) -> float:
            return float(
                np.nan_to_num(full_value(estimator, now.at(entries)) - full_value(estimator, start.at(entries)))
            )

        def error(entries: Numbers) -> float:
            samples = resampled(logbook.sources[entries], RESAMPLES, lesson.settings.seed)
            return float(np.std([gain(entries[sample]) for sample in samples]))

        found = round(100 * gain(held_out), 9)
        if not proven.exists() and any(len(e) >= LEAST_TESTED and gain(e) > least * error(e) > 0 for e, least in tests):
            proven.touch()
        return found if proven.exists() else min(found, 0)

    return Validation("estimated gain", score)
