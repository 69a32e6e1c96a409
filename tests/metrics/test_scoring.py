import itertools
import random

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from smtfb.errors import InputError
from smtfb.metrics.reported import metric_named
from smtfb.metrics.scoring import mean_and_spread, score


def text(seed, size=30):
    generator = random.Random(seed)
    return [
        " ".join(generator.choices(["the", "The", "cat,", "sat", "it's"], k=generator.randrange(9)))
        for _ in range(size)
    ]


@pytest.mark.parametrize(
    ("metric", "settings", "truth"),
    [
        ("bleu", {}, sacrebleu.BLEU()),
        ("bleu", {"tokenized": True, "lowercase": True}, sacrebleu.BLEU(tokenize="none", lowercase=True)),
        ("chrf", {}, sacrebleu.CHRF()),
        ("ter", {}, sacrebleu.TER()),
    ],
)
def test_scores_and_signatures_equal_sacrebleu(metric, settings, truth):
    (result,) = score([text(1)], [text(2), text(3)], metric, **settings)
    assert result.score == pytest.approx(truth.corpus_score(text(1), [text(2), text(3)]).score)
    assert result.signature.endswith(str(truth.get_signature()))
    assert result.low < result.score < result.high


def test_tokenising_word_by_word_equals_sacrebleu():
    generator = random.Random(1)
    pieces = [*"a1.,-' \t\u2009é²(&", " ", "&amp;", "&quot;", "lt;", "<skipped>", "İ"]
    output, reference = (["".join(generator.choices(pieces, k=25)) for _ in range(1000)] for _ in range(2))
    (result,) = score([output], [reference], lowercase=True, resamples=1)
    truth = sacrebleu.BLEU(lowercase=True).corpus_score(output, [reference])
    assert (result.score, *result.details.values()) == pytest.approx((truth.score, truth.bp, truth.ratio), rel=1e-12)


@pytest.mark.parametrize(("words", "wanted"), [(0, 70), (70, 0), (1, 200), (3, 170), (90, 2), (40, 95), (95, 60)])
def test_ter_equals_sacrebleu_where_its_band_matters(words, wanted):
    reference = [str(number) for number in random.Random(words).choices(range(150), k=wanted)]
    output, reference = (
        [" ".join((["x"] * 30 * (words > 3) + reference + ["y"] * words)[:words])],
        [" ".join(reference)],
    )
    truth = sacrebleu.TER().corpus_score(output, [reference]).score
    assert score([output], [reference], "ter", resamples=1)[0].score == pytest.approx(truth)


def test_decomposed_accents_score_as_composed_ones():
    assert score([["un cafe\u0301 au\u00a0lait"]], [["un café au lait"]])[0].score == pytest.approx(100)


def test_exact_match_takes_any_reference_and_the_plain_form():
    outputs, references = [["it’s  so", "b", "C", "d"]], [["it's so", "x", "c", "x"], ["x", "b", "x", "x"]]
    assert score(outputs, references, "exact")[0].score == 50
    assert score(outputs, references, "exact", tokenized=True)[0].score == 25
    assert score(outputs, references, "exact", lowercase=True)[0].score == 75


def test_the_interval_of_a_proportion_is_the_binomial_one():
    (result,) = score([["a"] * 120 + ["b"] * 280], [["a"] * 400], "exact", resamples=4000)
    assert (result.low, result.high) == pytest.approx(np.array(stats.binom.interval(0.95, 400, 0.3)) / 4, abs=0.5)


@pytest.mark.parametrize("name", ["bleu", "chrf", "ter", "exact", "answer-f1"])
def test_p_values_approach_the_enumeration_of_all_swaps(name):
    reference = text(1, 8)
    first, second = reference[:5] + text(2, 3), text(3, 7) + reference[7:]
    metric = metric_named(name)

    def gap(pairs):
        one, other = metric.scores(np.sum(metric.statistics(list(zip(*pairs, strict=True)), [reference]), axis=1))
        return abs(one - other)

    pairs = list(zip(first, second, strict=True))
    gaps = np.array([gap(swapped) for swapped in itertools.product(*((pair, pair[::-1]) for pair in pairs))])
    results = score([first, second, first], [reference], name, resamples=1, trials=3000)
    assert results[1].p_value == pytest.approx(np.mean(gaps >= gap(pairs) - 1e-9), abs=0.03)
    assert (results[0].p_value, results[2].p_value) == (None, 1)


def test_mean_and_spread():
    assert mean_and_spread(score([["a", "b"], ["a", "x"], ["x", "x"]], [["a", "b"]], "exact", trials=1)) == (50, 50)


@pytest.mark.parametrize(
    ("outputs", "references", "metric", "message"),
    [
        ([["a"]], [["a", "b"]], "bleu", "has 2 lines but the output has 1"),
        ([[]], [[]], "bleu", "nothing to score"),
        ([["a"]], [], "bleu", "at least one reference"),
        ([["a"]], [["a"]], "meteor", "unknown metric"),
        ("-", "-", "exact", "only once"),
    ],
)
def test_bad_input(outputs, references, metric, message):
    with pytest.raises(InputError, match=message):
        score(outputs, references, metric)
