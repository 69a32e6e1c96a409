import random

import numpy as np
import pytest

from smtfb.learning.metrics import METRICS
from smtfb.metrics.reported import metric_named


@pytest.mark.parametrize("references", [1, 3])
@pytest.mark.parametrize("name", METRICS)
def test_equal_to_the_reported_metric(name, references):
    rng = random.Random(name)

    def sentence(least):
        return " ".join(
            rng.choices(["a", "b", "cä", "The", "the", "字", "ab"], k=rng.randint(least, rng.choice([2, 14])))
        )

    outputs = [sentence(0) for _ in range(200)]
    texts = [[sentence(1) for _ in outputs] for _ in range(references)]
    reported, metric = metric_named(name, tokenized=True), METRICS[name]
    theirs = reported.statistics(outputs, texts)
    ours = np.concatenate([metric.statistics([output], lines) for output, *lines in zip(outputs, *texts, strict=True)])
    for rows in (slice(None), *(slice(start, start + 1) for start in range(len(outputs)))):
        expected = reported.score(theirs[rows].sum(axis=0))
        assert 100 * metric.score(ours[rows]) == pytest.approx(100 - expected if name == "ter" else expected, abs=1e-9)


@pytest.mark.parametrize("name", METRICS)
def test_a_perfect_short_output_earns_one(name):
    assert METRICS[name].sentence_scores(["a b", "c d"], ["x", "a b"]) == pytest.approx([1, -1 / 3 * (name == "ter")])
