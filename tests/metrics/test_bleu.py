import random

import numpy as np
import pytest
from sacrebleu import BLEU

from smtfb.metrics.bleu import bleu_statistics, corpus_bleu, sentence_bleu


def sentences(generator, count):
    words = ["a", "b", "ab", "ü", "|||", "😀"]
    return [
        generator.choice([" ", "\u00a0", "  "]).join(generator.choices(words, k=generator.randrange(12)))
        for _ in range(count)
    ]


@pytest.mark.parametrize("reference_count", [1, 3])
def test_statistics_and_sentence_bleu_equal_sacrebleu(reference_count):
    generator = random.Random(reference_count)
    plain = BLEU(tokenize="none", effective_order=True)
    plus_one = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
    for _ in range(100):
        outputs, references = sentences(generator, 10), sentences(generator, reference_count)
        statistics = bleu_statistics(outputs, references)
        for output, row, score in zip(outputs, statistics, sentence_bleu(statistics), strict=True):
            truth = plain.sentence_score(output, references)
            assert row.tolist() == [*truth.counts, *truth.totals, truth.sys_len, truth.ref_len]
            assert 100 * score == pytest.approx(plus_one.sentence_score(output, references).score)


@pytest.mark.parametrize("size", [1, 3, 50])
def test_corpus_bleu_equals_sacrebleu(size):
    generator = random.Random(size)
    for _ in range(30):
        outputs, *references = (sentences(generator, size) for _ in range(3))
        summed = sum(bleu_statistics([output], rest)[0] for output, *rest in zip(outputs, *references, strict=True))
        assert 100 * corpus_bleu(summed) == pytest.approx(BLEU(tokenize="none").corpus_score(outputs, references).score)


def test_a_perfect_short_output_earns_one_and_an_empty_one_nothing():
    assert sentence_bleu(bleu_statistics(["a b", ""], ["a b"])).tolist() == [1, 0]
    assert sentence_bleu(bleu_statistics([], ["a"])).shape == (0,)


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="needs a reference"):
        bleu_statistics(["a"], [])
    with pytest.raises(TypeError):
        bleu_statistics(["a"], "a")
    with pytest.raises(ValueError, match="ten columns"):
        corpus_bleu(np.ones(9))
