import math
import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.arpa import BEGIN, read_arpa, write_arpa
from smtfb.errors import InputError
from smtfb.text.corpus import Corpus
from smtfb.text.lines import TextFile
from smtfb.training.kneser_ney import estimate


def encode(lines, vocabulary=None):
    return Corpus.encode(map(str.split, lines), vocabulary or Vocabulary())


def synthetic_lines(seed, count):
    generator = random.Random(seed)
    return [
        " ".join(f"w{int(generator.paretovariate(0.7))}" for _ in range(generator.randrange(8))) for _ in range(count)
    ]


def slow_estimate(lines, order):
    """Every n-gram's log probability and back-off weight, from the definitions."""
    sentences = [("<s>", *line.split(), "</s>") for line in lines if line.split()]
    seen = Counter(s[i : i + n] for s in sentences for n in range(1, order + 1) for i in range(len(s) - n + 1))
    before = Counter(gram[1:] for gram in seen)
    counts = {gram: seen[gram] if len(gram) == order or gram[0] == "<s>" else before[gram] for gram in seen}
    counts["<s>",] = counts["<unk>",] = 0

    @cache
    def discount(n, count):
        t = Counter(c for gram, c in counts.items() if len(gram) == n)
        if t[1] and t[2] and t[3]:
            discounts = [k - (k + 1) * t[1] / (t[1] + 2 * t[2]) * t[k + 1] / t[k] for k in (1, 2, 3)]
            if min(discounts) > 0:
                return [0, *discounts][min(count, 3)]
        return min(count, 3) / 2

    totals, freed = Counter(), Counter()
    for gram, count in counts.items():
        totals[gram[:-1]] += count
        freed[gram[:-1]] += discount(len(gram), count)

    def backoff(context):
        return freed[context] / totals[context] if totals[context] else 1

    @cache
    def probability(gram):
        if not gram:
            return 1 / (sum(len(other) == 1 for other in counts) - 1)
        own = (counts[gram] - discount(len(gram), counts[gram])) / totals[gram[:-1]]
        return own + backoff(gram[:-1]) * probability(gram[1:])

    return {gram: (math.log10(probability(gram)) * (gram != ("<s>",)), math.log10(backoff(gram))) for gram in counts}


@pytest.mark.parametrize("order", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("lines", [["a"], ["a a a"] * 9, *(synthetic_lines(count, count) for count in (4, 40, 600))])
def test_equals_the_definition(lines, order):
    model, expected = estimate(encode(lines), order), slow_estimate(lines, order)
    assert model.order == order
    assert sum(map(len, model.grams)) == len(expected)
    for grams, log_probs, backoffs in zip(model.grams, model.log_probs, model.backoffs, strict=True):
        wanted = np.reshape([expected.pop(tuple(model.vocabulary[word] for word in gram)) for gram in grams], (-1, 2))
        np.testing.assert_allclose(np.column_stack((log_probs, backoffs)), wanted, atol=1e-5)


@pytest.mark.parametrize("count", [4, 300])
def test_distributions_sum_to_one_in_kenlm(tmp_path, count):
    kenlm = pytest.importorskip("kenlm")
    lines = synthetic_lines(3, count)
    model = estimate(encode(lines), 3)
    with (tmp_path / "lm.arpa").open("wb") as stream:
        write_arpa(model, stream)
    scorer = kenlm.Model(str(tmp_path / "lm.arpa"))
    for context in ["", "unheard", *lines[:4]]:
        following = [word for word in model.vocabulary if word != "<s>"]
        scores = [list(scorer.full_scores(f"{context} {word}", eos=False))[-1][0] for word in following]
        assert sum(10**score for score in scores) == pytest.approx(1, abs=1e-4)


def test_holds_only_words_that_occur_and_escapes_marks():
    vocabulary = Vocabulary()
    encode(["nur quelle"], vocabulary)
    model = estimate(encode(["<s> a </s>", "", r"<unk> \<s>"], vocabulary), 2)
    assert list(model.vocabulary) == ["<unk>", "<s>", "</s>", r"\<s>", "a", r"\</s>", r"\<unk>", r"\\<s>"]


@pytest.mark.parametrize(("lines", "order"), [([], 3), (["", " "], 3), (["a"], 0), (["a"], 9)])
def test_refuses(lines, order):
    with pytest.raises(InputError, match=r"no words|from 1 to 8"):
        estimate(encode(lines), order)


def test_equals_lmplz(data, reference):
    ours = estimate(encode(TextFile(data / "multi30k/train.en.gz")), 4)
    theirs = read_arpa(reference / "cdec/multi30k/lm.arpa.xz")
    theirs.log_probs[0][BEGIN] = 0
    assert list(ours.vocabulary) == list(theirs.vocabulary)
    for n in range(4):
        rows = np.lexsort(theirs.grams[n].T[::-1])
        np.testing.assert_array_equal(ours.grams[n], theirs.grams[n][rows])
        np.testing.assert_allclose(ours.log_probs[n], theirs.log_probs[n][rows], atol=1e-5)
        np.testing.assert_allclose(ours.backoffs[n], theirs.backoffs[n][rows], atol=1e-5)
