import random

import numpy as np
import pytest
import sacrebleu

from smtfb.learning.metrics import METRICS

TRUTHS = {"bleu": sacrebleu.BLEU(tokenize="none"), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER()}


@pytest.mark.parametrize("references", [1, 3])
@pytest.mark.parametrize("name", TRUTHS)
def test_equal_to_sacrebleu(name, references):
    rng = random.Random(name)

    def sentence(least):
        return " ".join(
            rng.choices(["a", "b", "cä", "The", "the", "字", "ab"], k=rng.randint(least, rng.choice([2, 14])))
        )

    outputs = [sentence(0) for _ in range(200)]
    texts = [[sentence(1) for _ in outputs] for _ in range(references)]
    metric = METRICS[name]
    ours = np.concatenate([metric.statistics([output], lines) for output, *lines in zip(outputs, *texts, strict=True)])
    for rows in (slice(None), *(slice(start, start + 1) for start in range(len(outputs)))):
        expected = TRUTHS[name].corpus_score(outputs[rows], [text[rows] for text in texts]).score
        assert 100 * metric.score(ours[rows]) == pytest.approx(100 - expected if name == "ter" else expected, abs=1e-9)


@pytest.mark.parametrize("name", METRICS)
def test_a_perfect_short_output_earns_one(name):
    assert METRICS[name].sentence_scores(["a b", "c d"], ["x", "a b"]) == pytest.approx([1, -1 / 3 * (name == "ter")])
