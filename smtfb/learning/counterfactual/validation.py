"""What picks a translator's epoch: BLEU on a dev set, or else what held-out entries of the log say."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from smtfb._ext.weights import Weights
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.appraisal import full_value, resampled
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
    texts, references = [example.source for example in examples], [example.references for example in examples]
    sources = [Sources.of(model, texts[start : start + SHARD].copy) for start in range(0, len(texts), SHARD)]

    def score(weights: Mapping[str, float]) -> float:
        files, best = list(map(store().file, sources)), partial(_best_outputs, Weights(weights))
        outputs = store().workers.map(best, files, home=ForestFile.home, large=True)
        return METRICS["bleu"].corpus_score(chain.from_iterable(outputs), references)

    return Validation("held-out BLEU", score)


def _best_outputs(weights: Weights, file: ForestFile) -> list[str]:
    forests = file.open()
    found = (kbest(forests[place], weights, 1) for place in range(len(forests)))
    return [best.output(0) if best else "" for best in found]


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
