"""What picks a translator's epoch: BLEU on a dev set, or else what held-out entries of the log say."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.appraisal import full_value, resampled
from smtfb.learning.counterfactual.estimators import Evidence
from smtfb.learning.counterfactual.forest_store import SHARD, ForestStore
from smtfb.learning.counterfactual.learner import LoggedPolicy, evidence_of
from smtfb.learning.counterfactual.lesson import Lesson
from smtfb.learning.examples import Example
from smtfb.learning.loop import Validation
from smtfb.learning.metrics import METRICS
from smtfb.training.chart_model import ChartModel

STANDARD_ERRORS = 3
"""By which a gain must exceed chance. Many epochs are tried, and a step along noise can cost several points of BLEU."""
RESAMPLES = 100


def dev_bleu(
    model: ChartModel[Any], examples: Sequence[Example], decoded: Callable[[], tuple[ForestStore, Weights]]
) -> Validation:
    """On forests. `decoded` gives the store and the weights of those that are in use."""

    def score(values: Mapping[str, float]) -> float:
        (store, decoded_under), weights, rows = decoded(), Weights(values), []
        for start in range(0, len(examples), SHARD):
            shard = examples[start : start + SHARD]
            forests = store.forests(model, decoded_under, [example.source for example in shard])
            for place, example in enumerate(shard):
                if example.references:
                    outputs = kbest(forests[place], weights, 1).outputs() or [""]
                    rows.append(METRICS["bleu"].statistics(outputs, example.references))
        return 100 * METRICS["bleu"].score(np.concatenate(rows))

    return Validation("held-out BLEU", score)


def sure_gain(policy: LoggedPolicy, lesson: Lesson, weights_that_move: int) -> Validation:
    """The estimated gain in reward over the starting weights, in points, less a margin for chance.

    Call it before the policy has moved. If no entry is held out, the margin also covers what fitting alone would gain.
    """
    entries = lesson.held_out if len(lesson.held_out) else lesson.training
    margin = STANDARD_ERRORS + (0 if len(lesson.held_out) else math.sqrt(weights_that_move))
    estimator = lesson.settings.estimator
    estimator = estimator._replace(reweighted=True, control="fitted" if estimator.control else None)
    start = evidence_of(lesson.logbook, entries, policy.score(entries), estimator)

    def gain(now: Evidence, before: Evidence) -> float:
        return float(np.nan_to_num(full_value(estimator, now) - full_value(estimator, before)))

    def score(_weights: Mapping[str, float]) -> float:
        now = evidence_of(lesson.logbook, entries, policy.score(entries), estimator)
        samples = resampled(lesson.logbook.sources[entries], RESAMPLES, lesson.settings.seed)
        error = float(np.std([gain(now.at(sample), start.at(sample)) for sample in samples]))
        return round(100 * (gain(now, start) - margin * error), 9)

    return Validation("sure gain", score)
